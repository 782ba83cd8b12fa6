"""Litman (1996), experiment sets 2 and 3: each feature set, with and without the token."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cuelearn.data._dataset import Dataset
from cuelearn.discourse._corpora._sources import given_or_read
from cuelearn.discourse._cues._dataset import CONJUNCTS, cue_phrase_dataset, read_cue_corpus
from cuelearn.discourse._cues._feature_sets import CUE_FEATURE_SETS
from cuelearn.discourse._cues._manual import hirschberg_litman_model
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._studies._method import Method, Section, census, small_tree
from cuelearn.evaluation import compare
from cuelearn.learners.rules import RuleClassifier
from cuelearn.learners.tree import C45Classifier


def sections(source: Any, method: Method) -> Iterator[Section]:
    passages = given_or_read(source, Passage, read_cue_corpus)
    litman = cue_phrase_dataset(passages).feature_names
    data = cue_phrase_dataset(passages, features=[*litman, "extra"])
    subsets = {"All cue phrases": data}
    rows = [
        row for row, token in enumerate(data._column("token").cells()) if token not in CONJUNCTS
    ]
    if 0 < len(rows) < len(data):
        subsets["Non-conjuncts"] = data.take(rows)

    manual = {"textual": hirschberg_litman_model("textual")}
    if "accent" in litman:
        manual["prosodic"] = hirschberg_litman_model("prosodic")
    rules = RuleClassifier(random_state=method.random_state)
    learners = {"tree": C45Classifier(grouping=True), "rules": rules}
    for name, subset in subsets.items():
        options = method.on(subset)
        yield (
            f"{name}: the manual models",
            [census(subset, "cue phrase"), compare(manual, subset, **options)],
        )
        options |= {"feature_sets": _feature_sets(litman), "baseline": manual["textual"]}
        yield (
            f"{name}: Litman's feature sets",
            [
                "The baseline is the manual textual model. A name that ends in + adds the token.",
                compare(learners, subset, **options),
            ],
        )
    yield from _with_extra_features(data, litman, rules, method)


def _with_extra_features(
    data: Dataset, litman: tuple[str, ...], rules: RuleClassifier, method: Method
) -> Iterator[Section]:
    learners = {"small tree": small_tree(), "rules": rules}
    sets = {"Litman's": litman, "with extra": data.feature_names}
    comparison = compare(learners, data, feature_sets=sets, **method.on(data))
    yield "Extra features", [comparison]
    for name, features in sets.items():
        best = min(learners, key=lambda learner: comparison[learner, name].error)
        model = learners[best].fit(data.select(features)).model_
        yield f"The best model: {name} features", [model]


def _feature_sets(available: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Return what the corpus has of each set, unless that is nothing or an earlier set."""
    names: dict[tuple[str, ...], str] = {("token",): "token"}
    for name, features in CUE_FEATURE_SETS.items():
        if kept := tuple(feature for feature in features if feature in available):
            names.setdefault(kept, name)
    return {name: features for features, name in names.items()}
