"""Di Eugenio, Moore and Paolucci (1997), §4.3: all features, single ones, and subsets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cuelearn._errors import DataError
from cuelearn.data import Dataset, count_units
from cuelearn.discourse._segments import Segment
from cuelearn.discourse.corpora._rst_segments import read_rst
from cuelearn.discourse.corpora._sources import given_or_read
from cuelearn.discourse.relations._dataset import (
    cue_occurrence_dataset,
    cue_placement_dataset,
    has_choice_of_place,
)
from cuelearn.discourse.relations._features import EXTRA, CorePosition, relations
from cuelearn.discourse.studies._protocol import Method, Section, Summary, census, small_tree
from cuelearn.evaluation import compare, search_subsets, single_feature_sets
from cuelearn.learners import C45Classifier, RuleClassifier

_SUBSETS: dict[CorePosition, str] = {"first": "Core1", "second": "Core2", "implicit": "Impl-core"}
_SYNTAX = "syntactic_relation"  # in a corpus, it is read from a parse with the cue in place
_STRUCTURE = ("contributor_position", "intentional_structure", "informational_structure")
_MOST_FEATURES = 4  # the paper builds its subsets from two to four features


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    segments = given_or_read(source, Segment, read_rst)
    found = [relation for segment in segments for relation in relations(segment)]
    if not found:
        raise DataError("The corpus has no relation between a core and a contributor.")
    tasks = {
        f"{name} occurrence": cue_occurrence_dataset(segments, core=core, extra=True)
        for core, name in _SUBSETS.items()
        if any(relation.core == core for relation in found)
    }
    if any(map(has_choice_of_place, found)):
        tasks["Core2 placement"] = cue_placement_dataset(segments)
    method.on(max(tasks.values(), key=count_units))  # refuses a corpus on which no task can run
    for name, data in tasks.items():
        if count_units(data) > 1:
            yield from _task(name, data, method, summary)
        else:
            yield name, [census(data, "relation"), "That is too few to hold a document out."]


def _task(name: str, data: Dataset, method: Method, summary: Summary) -> Iterator[Section]:
    options = method.on(data)
    paper = data.select(_without(data.feature_names, *EXTRA))
    sets = {
        "all 11": paper.feature_names,
        "without syntax": _without(paper.feature_names, _SYNTAX),
    }
    if data.feature_names != paper.feature_names:
        sets["with lengths"] = data.feature_names
    tree = C45Classifier(grouping=True)
    learners = {
        "tree": tree,
        "ungrouped tree": C45Classifier(),
        "small tree": small_tree(),
        "rules": RuleClassifier(random_state=method.random_state),
    }
    comparison = compare(learners, data, feature_sets=sets, **options)
    summary.add(name, {"majority": comparison.baseline})
    summary.add(name, {", ".join(cell): each for cell, each in comparison.estimates.items()})
    yield name, [census(data, "relation"), comparison]

    singles = compare({"tree": tree}, paper, feature_sets=single_feature_sets(paper), **options)
    yield f"{name}: single features", [singles]
    others = _without(paper.feature_names, *_STRUCTURE)
    sets = {f"the other 8, {feature}": (*others, feature) for feature in _STRUCTURE}
    structures = compare({"tree": tree}, paper, feature_sets=sets, **options)
    yield f"{name}: one feature of segment structure", [structures]
    search = search_subsets(
        tree, paper, prefer_root="contributor_position", max_features=_MOST_FEATURES, **options
    )
    yield f"{name}: the best tree", [search, search.model]


def _without(features: tuple[str, ...], *unwanted: str) -> tuple[str, ...]:
    return tuple(feature for feature in features if feature not in unwanted)
