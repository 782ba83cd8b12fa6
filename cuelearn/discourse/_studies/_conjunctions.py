"""Jørgensen (2007), §3: cumulative feature sets, forward search and learning curves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

from attrs import evolve

from cuelearn.data._dataset import Dataset
from cuelearn.discourse._conjunctions._dataset import conjunction_dataset
from cuelearn.discourse._conjunctions._features import CONJUNCTION_FEATURE_SETS
from cuelearn.discourse._conjunctions._frequencies import RelativeFrequencies
from cuelearn.discourse._corpora._sources import given_or_read
from cuelearn.discourse._corpora._treebank import read_treebank
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._studies._method import Method, Section, census
from cuelearn.evaluation import (
    Comparison,
    ForwardSearchClassifier,
    compare,
    forward_search,
    learning_curve,
)
from cuelearn.learners import MemoryClassifier, PipelineClassifier
from cuelearn.learners.rules import RuleClassifier

_INNER_FOLDS = 4
_RANK_BY: Final = "gain_ratio"  # TiMBL's own measure; plain gain would put the rarest words first


def sections(source: Any, method: Method) -> Iterator[Section]:
    passages = given_or_read(source, Passage, read_treebank)
    data = conjunction_dataset(passages, extra=True)
    options = method.on(data)
    memory = MemoryClassifier(k=3, metric="mvdm")
    yield (
        "Feature sets",
        [
            census(data, "conjunction"),
            "The learner is memory-based, with the modified value difference and k = 3. Relative "
            "frequencies are counted, and features are searched for, in the training folds alone.",
            _feature_sets(memory, data, passages, method),
        ],
    )
    paper = data.select(CONJUNCTION_FEATURE_SETS["+filter"])
    search = forward_search(memory, paper, rank_by=_RANK_BY, **options)
    yield "Forward search without nesting, as in the paper", [search]
    sets = {"basic": CONJUNCTION_FEATURE_SETS["basic"], "selected": search.best}
    yield "Learning curves", [learning_curve(memory, paper, feature_sets=sets, **options)]
    rules = RuleClassifier(random_state=method.random_state)
    steadier = _searching(MemoryClassifier(k=11, metric="mvdm"), method)
    learners = {"memory": memory, "memory, k = 11, nested search": steadier, "rules": rules}
    yield "Extra features", [compare(learners, data, **options), rules.fit(data).model_]


def _searching(learner: MemoryClassifier, method: Method) -> ForwardSearchClassifier:
    return ForwardSearchClassifier(
        learner=learner, folds=_INNER_FOLDS, rank_by=_RANK_BY, random_state=method.random_state
    )


def _feature_sets(
    memory: MemoryClassifier, data: Dataset, passages: Sequence[Passage], method: Method
) -> Comparison:
    """Return the paper's Table 2. Its last set comes from a step, so each is compared alone."""
    plain = {"all features": memory, "nested forward search": _searching(memory, method)}
    steps = [RelativeFrequencies(passages=passages)]
    counting = {name: PipelineClassifier(steps=steps, final=each) for name, each in plain.items()}
    rows: list[tuple[str, Sequence[str], Any]] = [
        *((name, features, plain) for name, features in CONJUNCTION_FEATURE_SETS.items()),
        ("+relfreq", CONJUNCTION_FEATURE_SETS["+filter"], counting),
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
