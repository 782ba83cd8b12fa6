"""Di Eugenio, Moore and Paolucci (1997), §4.3: single features, all of them, and every subset."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cuelearn.data._dataset import Dataset
from cuelearn.discourse._corpora._rst_segments import read_rst
from cuelearn.discourse._corpora._sources import given_or_read
from cuelearn.discourse._relations._dataset import (
    cue_occurrence_dataset,
    cue_placement_dataset,
    has_choice_of_place,
)
from cuelearn.discourse._relations._features import EXTRA, CorePosition, relations
from cuelearn.discourse._segments import Segment
from cuelearn.discourse._studies._method import Method, Section, census, small_tree
from cuelearn.evaluation import compare, search_subsets, single_feature_sets
from cuelearn.learners.rules import RuleClassifier
from cuelearn.learners.tree import C45Classifier

_SUBSETS: dict[CorePosition, str] = {"first": "Core1", "second": "Core2", "implicit": "Impl-core"}
_SYNTAX = "syntactic_relation"  # in a corpus, it is read from a parse with the cue in place
_MOST_FEATURES = 4  # the paper builds its subsets from two to four features


def sections(source: Any, method: Method) -> Iterator[Section]:
    segments = given_or_read(source, Segment, read_rst)
    found = [relation for segment in segments for relation in relations(segment)]
    for core, name in _SUBSETS.items():
        if any(relation.core == core for relation in found):
            data = cue_occurrence_dataset(segments, core=core, extra=True)
            yield from _task(f"{name} occurrence", data, method)
    if not found or any(map(has_choice_of_place, found)):
        yield from _task("Core2 placement", cue_placement_dataset(segments), method)


def _task(name: str, data: Dataset, method: Method) -> Iterator[Section]:
    options = method.on(data)
    tree = C45Classifier(grouping=True)
    paper = data.select([feature for feature in data.feature_names if feature not in EXTRA])
    sets = {
        "all 11": paper.feature_names,
        "without syntax": [feature for feature in paper.feature_names if feature != _SYNTAX],
    }
    if data.feature_names != paper.feature_names:
        sets["with lengths"] = data.feature_names
    rules = RuleClassifier(random_state=method.random_state)
    learners = {"tree": tree, "small tree": small_tree(), "rules": rules}
    yield name, [census(data, "relation"), compare(learners, data, feature_sets=sets, **options)]

    singles = compare({"tree": tree}, paper, feature_sets=single_feature_sets(paper), **options)
    yield f"{name}: single features", [singles]
    search = search_subsets(
        tree, paper, prefer_root="contributor_position", max_features=_MOST_FEATURES, **options
    )
    yield f"{name}: the best tree", [search, search.model]
