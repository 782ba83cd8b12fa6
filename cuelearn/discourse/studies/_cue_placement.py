"""Di Eugenio, Moore and Paolucci (1997), §4.3: all features, single ones, and subsets."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import Any

from cuelearn._arrays import TOLERANCE
from cuelearn.data import Dataset, count_units
from cuelearn.discourse._relations import (
    CUED,
    UNCUED,
    cue_occurrence_dataset,
    cue_placement_dataset,
)
from cuelearn.discourse._segments import LENGTHS, CorePosition, Segment, relations
from cuelearn.discourse._sources import Paths, given_or_read
from cuelearn.discourse.corpora._rst_segments import read_segments_and_joints
from cuelearn.discourse.studies._protocol import Procedure, Section, described, labels_of, table
from cuelearn.evaluation import Estimate, Table, crosstab

_SUBSETS: dict[CorePosition, str] = {"first": "Core1", "second": "Core2", "implicit": "Impl-core"}
_SYNTAX = "syntactic_relation"  # in a corpus, it is read from a parse with the cue in place
_POSITION = "contributor_position"
_STRUCTURE = (_POSITION, "intentional_structure", "informational_structure")
_C45 = "grouped c45"
_RATES = "estimated held_out_error held_out_margin"
_MOST_SHOWN = 10
_MOST_FEATURES = 4  # the paper builds its subsets from two to four features
_MOST_SEARCHED = 11  # as many as the paper has; a wider table is searched by pairs


def sections(source: Any, run: Procedure) -> Iterator[Section]:
    material = run.material(source)
    if isinstance(material, Dataset):
        yield from _task("Coded relations", material, run)
        return
    joints: list[bool] = []

    def read(files: Paths) -> list[Segment]:
        segments, joints[:] = read_segments_and_joints(files)
        return segments

    segments = given_or_read(material, Segment, read)
    found = [relation for segment in segments for relation in relations(segment)]
    pooled = cue_occurrence_dataset(segments, core="any", extra=True)
    run.resampling(pooled)  # refuses a corpus on which no task can run
    tasks = {
        f"{name} occurrence": cue_occurrence_dataset(segments, core=core, extra=True)
        for core, name in _SUBSETS.items()
        if any(relation.core == core for relation in found)
    }
    if joints:
        kinds = ["core:contributor"] * len(pooled) + ["joint"] * len(joints)
        cues = labels_of(pooled) + [CUED if is_cued else UNCUED for is_cued in joints]
        counts = {"relation": kinds, "cue": cues}
        note = "The paper's Table 1. A joint is a multinuclear group. RST has no clusters."
        yield "Cues by type of relation", [note, crosstab(counts, "relation", "cue")]
    if len(tasks) > 1:
        yield "Cues by position of the core", [crosstab(pooled, "core", "occurrence")]
        tasks = {"Pooled occurrence": pooled} | tasks
    if any(relation.has_choice_of_place for relation in found):
        tasks["Core2 placement"] = cue_placement_dataset(segments)
    for name, data in tasks.items():
        if count_units(data) > 1:
            yield from _task(name, data, run)
        else:
            yield name, [described(data, "relation"), "That is too few to hold a document out."]


def _task(name: str, data: Dataset, run: Procedure) -> Iterator[Section]:
    if _SYNTAX in data.feature_names and data.column(_SYNTAX).missing.all():  # there is no parse
        data = data.select(_without(data.feature_names, _SYNTAX))
    features = _without(data.feature_names, *LENGTHS)
    sets = {f"all {len(features)}": features}
    if _SYNTAX in features and len(features) > 1:
        sets["without syntax"] = _without(features, _SYNTAX)
    if data.feature_names != features:
        sets["with lengths"] = data.feature_names
    comparison = run.compare(run.learners(_C45, "c45", "tree", "rules"), data, feature_sets=sets)
    run.summary[name, "majority"] = comparison.baseline
    run.summarize(name, comparison, sets)
    yield name, [described(data, "relation"), comparison]

    c45 = run.learners(_C45)
    singles = run.compare(c45, data, feature_sets={each: [each] for each in features})
    yield f"{name}: single features", [singles]
    others = _without(features, *_STRUCTURE)
    mixed = {f"the other {len(others)}, {s}": (*others, s) for s in _STRUCTURE if s in features}
    if mixed:
        structures = run.compare(c45, data, feature_sets=mixed)
        yield f"{name}: one feature of segment structure", [structures]
    sizes = range(1, (_MOST_FEATURES if len(features) <= _MOST_SEARCHED else 2) + 1)
    subsets = [subset for size in sizes for subset in combinations(features, size)]
    search, tree = _best_tree(data, [*subsets, *mixed.values(), features], run)
    yield f"{name}: the best tree", [search, tree]

    estimates = {each: comparison[_C45, each] for each in sets}
    estimates["those of the best tree (optimistic)"] = search.estimate
    records = [{"features": each} | _errors(estimate) for each, estimate in estimates.items()]
    note = "The paper reports the estimated error, which C4.5 takes from the training rows."
    yield f"{name}: estimated and held-out error", [table(records, _RATES, note)]


def _best_tree(data: Dataset, subsets: list[tuple[str, ...]], run: Procedure) -> tuple[Table, Any]:
    """Choose as the paper does among the trees that are as good as the best.

    That is the simplest with the contributor's position at its root, or else the simplest.
    """
    c45 = run.learners(_C45)
    ordered = (tuple(name for name in data.feature_names if name in each) for each in subsets)
    sets = {str(number): each for number, each in enumerate(dict.fromkeys(ordered))}
    found = run.compare(c45, data, feature_sets=sets)
    estimates = {each: found[_C45, number] for number, each in sets.items()}
    bound = min(each.error + each.margin for each in estimates.values()) + TOLERANCE
    equivalent = [subset for subset, each in estimates.items() if each.error <= bound]
    equivalent.sort(key=lambda subset: (estimates[subset].size, estimates[subset].error))

    def tree_of(subset: tuple[str, ...]) -> Any:
        return c45[_C45].fit(data.select(subset)).model_

    rooted = (s for s in equivalent if _POSITION in s and tree_of(s).root.feature == _POSITION)
    best = next(rooted, equivalent[0])
    shown = list(dict.fromkeys([best, *equivalent]))[:_MOST_SHOWN]
    records = [{"features": ", ".join(subset)} | _errors(estimates[subset]) for subset in shown]
    note = (
        f"Of {len(sets):,} sets of features, {len(equivalent):,} have an error within the lowest "
        f"upper bound. Here is the simplest, with {_POSITION} at the root if any has it, and then "
        "the simplest others. These folds chose them, so their errors are optimistic."
    )
    return table(records, _RATES, note, best=best, estimate=estimates[best]), tree_of(best)


def _errors(estimate: Estimate) -> dict[str, float]:
    """Return the means over the folds' trees, whose size the paper gives in nodes."""
    return {
        "estimated": fmean(tree.estimated_error for tree in estimate.models),
        "held_out_error": estimate.error,
        "held_out_margin": estimate.margin,
        "nodes": fmean(tree.n_nodes for tree in estimate.models),
    }


def _without(features: tuple[str, ...], *unwanted: str) -> tuple[str, ...]:
    return tuple(feature for feature in features if feature not in unwanted)
