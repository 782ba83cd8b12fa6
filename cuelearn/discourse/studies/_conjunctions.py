"""Jørgensen (2007), §3: cumulative feature sets, forward search and learning curves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final, TypeAlias

from attrs import evolve

from cuelearn.data import Dataset
from cuelearn.discourse._clause_boundaries import (
    CONJUNCTION_FEATURE_SETS,
    CONJUNCTIONS,
    PAPER_FEATURES,
    PAPER_SETS,
    RelativeFrequencies,
    conjunction_dataset,
)
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._sources import given_or_read
from cuelearn.discourse.corpora._speech import read_treebank
from cuelearn.discourse.studies._protocol import (
    Figures,
    Method,
    Section,
    Summary,
    census,
    readable_learners,
    small_tree,
    table_or_corpus,
)
from cuelearn.evaluation import (
    Comparison,
    ForwardSearchClassifier,
    compare,
    forward_search,
    learning_curve,
)
from cuelearn.learners import C45Classifier, MemoryClassifier, PipelineClassifier, Step

_INNER_FOLDS = 4
_RANK_BY: Final = "gain_ratio"  # TiMBL's own measure; plain gain would put the rarest words first

_Row: TypeAlias = tuple[Dataset, Sequence[Step]]
"""A feature set: its columns, and the steps that add more."""


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    material = table_or_corpus(source, method)
    rows: dict[str, _Row]
    if isinstance(material, Dataset):
        data = paper = compact = material
        rows, last = {"all": (data, [])}, "all"
    else:
        method.refuse("labels")
        passages = given_or_read(material, Passage, read_treebank)
        lexicon = CONJUNCTIONS if method.lexicon is None else method.lexicon
        data = conjunction_dataset(passages, extra=True, lexicon=lexicon)
        paper, compact = map(data.select, (PAPER_FEATURES, CONJUNCTION_FEATURE_SETS["compact"]))
        rows, last = {name: (data.select(each), []) for name, each in PAPER_SETS.items()}, "+filter"
        if data.groups is not None:
            rows["+relfreq"] = paper, [RelativeFrequencies(passages=passages)]
    options = method.on(data)
    memory = MemoryClassifier(k=3, metric="mvdm")
    table = _table_2(memory, rows, method)
    summary.add("baseline", {"majority": table.baseline})
    for (learner, features), estimate in table.estimates.items():
        summary.add(features, {learner: estimate})
    note = (
        "The learner is memory-based, with the modified value difference and k = 3. Relative "
        "frequencies are counted, and features are searched for, in the training folds alone."
    )
    yield "Feature sets", [census(data, "conjunction"), note, table]
    yield "Features that each search keeps", [_features_kept(memory, rows, method)]

    search = forward_search(memory, paper, rank_by=_RANK_BY, **options)
    summary.add(last, {"memory, search not nested (optimistic)": search.estimate})
    yield "Forward search without nesting, as in the paper", [search]
    first = next(iter(rows))
    sets = {first: rows[first][0].feature_names, "selected": search.best}
    yield "Learning curves", [learning_curve(memory, paper, feature_sets=sets, **options)]

    learners = {
        "memory": memory,
        "memory, nested search": _searching(memory, method),
        "tree, nested search": _searching(C45Classifier(), method),
        **readable_learners(method),
    }
    comparison = compare(learners, compact, **options)
    is_coded = compact is data
    summary.add("all" if is_coded else "compact", {name: comparison[name] for name in learners})
    heading = "Other learners" if is_coded else "The compact set, with extra features"
    yield heading, [comparison, small_tree().fit(compact).model_]


def _searching(learner: Any, method: Method) -> ForwardSearchClassifier:
    return ForwardSearchClassifier(
        learner=learner, folds=_INNER_FOLDS, rank_by=_RANK_BY, random_state=method.random_state
    )


def _features_kept(memory: MemoryClassifier, rows: Mapping[str, _Row], method: Method) -> Figures:
    records = []
    for name, (data, steps) in rows.items():
        for step in steps:
            _, data = step.learn(data)
        kept = _searching(memory, method).fit(data).features_
        records.append({"set": name, "features": len(data.feature_names), "kept": len(kept)})
    return Figures(records, "Here each search has all the rows. Within a fold it may keep others.")


def _table_2(memory: MemoryClassifier, rows: Mapping[str, _Row], method: Method) -> Comparison:
    """Return the paper's Table 2. Its last set comes from a step, so each is compared alone."""
    plain = {"memory": memory, "memory, nested search": _searching(memory, method)}
    parts = []
    for name, (data, steps) in rows.items():
        learners = {
            kind: PipelineClassifier(steps=steps, final=each) if steps else each
            for kind, each in plain.items()
        }
        sets = {name: data.feature_names}
        parts.append(compare(learners, data, feature_sets=sets, **method.on(data)))
    return evolve(
        parts[0],
        estimates={cell: each for part in parts for cell, each in part.estimates.items()},
        feature_sets={name: each for part in parts for name, each in part.feature_sets.items()},
    )
