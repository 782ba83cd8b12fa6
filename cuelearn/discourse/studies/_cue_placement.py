"""Di Eugenio, Moore and Paolucci (1997), §4.3: all features, single ones, and subsets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from cuelearn._errors import DataError
from cuelearn.data import Dataset, count_units
from cuelearn.discourse._relations import (
    CUED,
    UNCUED,
    cue_occurrence_dataset,
    cue_placement_dataset,
    has_choice_of_place,
)
from cuelearn.discourse._segments import LENGTHS, CorePosition, Segment, relations
from cuelearn.discourse._sources import Paths, given_or_read
from cuelearn.discourse.corpora._rst_segments import read_segments_and_joints
from cuelearn.discourse.studies._protocol import (
    Figures,
    Method,
    Section,
    Summary,
    census,
    readable_learners,
    table_or_corpus,
)
from cuelearn.evaluation import Estimate, compare, crosstab, search_subsets, single_feature_sets
from cuelearn.learners import C45Classifier

_SUBSETS: dict[CorePosition, str] = {"first": "Core1", "second": "Core2", "implicit": "Impl-core"}
_SYNTAX = "syntactic_relation"  # in a corpus, it is read from a parse with the cue in place
_POSITION = "contributor_position"
_STRUCTURE = (_POSITION, "intentional_structure", "informational_structure")
_MOST_FEATURES = 4  # the paper builds its subsets from two to four features
_MOST_SEARCHED = 11  # as many as the paper has; a wider table is searched by pairs


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    material = table_or_corpus(source, method)
    if isinstance(material, Dataset):
        yield from _task("Coded relations", material, method, summary)
        return
    method.refuse("lexicon", "labels")
    joints: list[bool] = []

    def read(files: Paths) -> list[Segment]:
        segments, joints[:] = read_segments_and_joints(files)
        return segments

    segments = given_or_read(material, Segment, read)
    found = [relation for segment in segments for relation in relations(segment)]
    if not found:
        raise DataError("The corpus has no relation between a core and a contributor.")
    pooled = cue_occurrence_dataset(segments, core="any", extra=True)
    method.on(pooled)  # refuses a corpus on which no task can run
    tasks = {
        f"{name} occurrence": cue_occurrence_dataset(segments, core=core, extra=True)
        for core, name in _SUBSETS.items()
        if any(relation.core == core for relation in found)
    }
    if joints:
        kinds = ["core:contributor"] * len(pooled) + ["joint"] * len(joints)
        cues = [UNCUED if each.contributor.cue == "none" else CUED for each in found]
        table = {"relation": kinds, "cue": cues + [CUED if cued else UNCUED for cued in joints]}
        note = "The paper's Table 1. A joint is a multinuclear group. RST has no clusters."
        yield "Cues by type of relation", [note, crosstab(table, "relation", "cue")]
    if len(tasks) > 1:
        yield "Cues by position of the core", [crosstab(pooled, "core", "occurrence")]
        tasks = {"Pooled occurrence": pooled} | tasks
    if any(map(has_choice_of_place, found)):
        tasks["Core2 placement"] = cue_placement_dataset(segments)
    for name, data in tasks.items():
        if count_units(data) > 1:
            yield from _task(name, data, method, summary)
        else:
            yield name, [census(data, "relation"), "That is too few to hold a document out."]


def _task(name: str, data: Dataset, method: Method, summary: Summary) -> Iterator[Section]:
    options = method.on(data)
    if _SYNTAX in data.feature_names and data.column(_SYNTAX).missing.all():  # there is no parse
        data = data.select(_without(data.feature_names, _SYNTAX))
    paper = data.select(_without(data.feature_names, *LENGTHS))
    features = paper.feature_names
    sets = {f"all {len(features)}": features}
    if _SYNTAX in features and len(features) > 1:
        sets["without syntax"] = _without(features, _SYNTAX)
    if data.feature_names != features:
        sets["with lengths"] = data.feature_names
    tree = C45Classifier(grouping=True)
    trees = {"tree": tree, "ungrouped tree": C45Classifier()}
    comparison = compare(trees | readable_learners(method), data, feature_sets=sets, **options)
    summary.add(name, {"majority": comparison.baseline})
    summary.add(name, {", ".join(cell): each for cell, each in comparison.estimates.items()})
    yield name, [census(data, "relation"), comparison]

    singles = compare({"tree": tree}, paper, feature_sets=single_feature_sets(paper), **options)
    yield f"{name}: single features", [singles]
    others = _without(features, *_STRUCTURE)
    if structure := [feature for feature in _STRUCTURE if feature in features]:
        mixed = {f"the other {len(others)}, {each}": (*others, each) for each in structure}
        structures = compare({"tree": tree}, paper, feature_sets=mixed, **options)
        yield f"{name}: one feature of segment structure", [structures]
    search = search_subsets(
        tree,
        paper,
        prefer_root=_POSITION if _POSITION in features else None,
        max_features=_MOST_FEATURES if len(features) <= _MOST_SEARCHED else 2,
        **options,
    )
    yield f"{name}: the best tree", [search, search.model]
    estimates = {each: comparison["tree", each] for each in sets}
    best = {"those of the best tree (optimistic)": search.estimate}
    yield f"{name}: estimated and held-out error", [_both_errors(estimates | best)]


def _both_errors(estimates: Mapping[str, Estimate]) -> Figures:
    records = [
        {
            "features": name,
            "estimated": fmean(model.estimated_error for model in estimate.models),
            "held_out": estimate,
        }
        for name, estimate in estimates.items()
    ]
    note = (
        "The paper reports the estimated error: C4.5's own pessimistic estimate from the training "
        "rows, here the mean over the folds' trees."
    )
    return Figures(records, note, rates=("estimated",))


def _without(features: tuple[str, ...], *unwanted: str) -> tuple[str, ...]:
    return tuple(feature for feature in features if feature not in unwanted)
