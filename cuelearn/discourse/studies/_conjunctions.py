"""Jørgensen (2007), §3: cumulative feature sets, forward search and learning curves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

from attrs import evolve

from cuelearn.data import Dataset
from cuelearn.discourse._passages import Passage
from cuelearn.discourse.conjunctions._dataset import conjunction_dataset
from cuelearn.discourse.conjunctions._features import (
    CONJUNCTION_FEATURE_SETS,
    PAPER_FEATURES,
    PAPER_SETS,
)
from cuelearn.discourse.conjunctions._frequencies import RelativeFrequencies
from cuelearn.discourse.corpora._sources import given_or_read
from cuelearn.discourse.corpora._treebank import read_treebank
from cuelearn.discourse.studies._protocol import Method, Section, Summary, census, small_tree
from cuelearn.evaluation import (
    Comparison,
    ForwardSearchClassifier,
    compare,
    forward_search,
    learning_curve,
)
from cuelearn.learners import C45Classifier, MemoryClassifier, PipelineClassifier, RuleClassifier

_INNER_FOLDS = 4
_RANK_BY: Final = "gain_ratio"  # TiMBL's own measure; plain gain would put the rarest words first


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    passages = given_or_read(source, Passage, read_treebank)
    data = conjunction_dataset(passages, extra=True)
    options = method.on(data)
    memory = MemoryClassifier(k=3, metric="mvdm")
    table = _table_2(memory, data, passages, method)
    summary.add("baseline", {"majority": table.baseline})
    for (learner, features), estimate in table.estimates.items():
        summary.add(features, {learner: estimate})
    note = (
        "The learner is memory-based, with the modified value difference and k = 3. Relative "
        "frequencies are counted, and features are searched for, in the training folds alone."
    )
    yield "Feature sets", [census(data, "conjunction"), note, table]

    paper = data.select(PAPER_FEATURES)
    search = forward_search(memory, paper, rank_by=_RANK_BY, **options)
    summary.add("+filter", {"memory, search not nested (optimistic)": search.estimate})
    yield "Forward search without nesting, as in the paper", [search]
    sets = {"basic": PAPER_SETS["basic"], "selected": search.best}
    yield "Learning curves", [learning_curve(memory, paper, feature_sets=sets, **options)]

    compact = data.select(CONJUNCTION_FEATURE_SETS["compact"])
    learners = {
        "memory": memory,
        "memory, nested search": _searching(memory, method),
        "tree, nested search": _searching(C45Classifier(), method),
        "small tree": small_tree(),
        "rules": RuleClassifier(random_state=method.random_state),
    }
    comparison = compare(learners, compact, **options)
    summary.add("compact", {name: comparison[name] for name in learners})
    yield "The compact set, with extra features", [comparison, small_tree().fit(compact).model_]


def _searching(learner: Any, method: Method) -> ForwardSearchClassifier:
    return ForwardSearchClassifier(
        learner=learner, folds=_INNER_FOLDS, rank_by=_RANK_BY, random_state=method.random_state
    )


def _table_2(
    memory: MemoryClassifier, data: Dataset, passages: Sequence[Passage], method: Method
) -> Comparison:
    """Return the paper's Table 2. Its last set comes from a step, so each is compared alone."""
    plain = {"memory": memory, "memory, nested search": _searching(memory, method)}
    steps = [RelativeFrequencies(passages=passages)]
    counting = {name: PipelineClassifier(steps=steps, final=each) for name, each in plain.items()}
    rows: list[tuple[str, Sequence[str], Any]] = [
        *((name, features, plain) for name, features in PAPER_SETS.items()),
        ("+relfreq", PAPER_FEATURES, counting),
    ]
    parts = [
        compare(learners, data, feature_sets={name: features}, **method.on(data))
        for name, features, learners in rows
    ]
    return evolve(
        parts[0],
        estimates={cell: each for part in parts for cell, each in part.estimates.items()},
        feature_sets={name: each for part in parts for name, each in part.feature_sets.items()},
    )
