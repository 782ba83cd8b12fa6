"""Litman (1996), experiment sets 2 and 3: each feature set, with and without the token."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cuelearn.data import Dataset, count_units
from cuelearn.discourse._passages import Passage
from cuelearn.discourse.corpora._cue_corpora import read_cue_corpus
from cuelearn.discourse.corpora._sources import given_or_read
from cuelearn.discourse.cues._dataset import cue_phrase_dataset
from cuelearn.discourse.cues._feature_sets import CUE_FEATURE_SETS
from cuelearn.discourse.cues._hirschberg_litman import hirschberg_litman_model
from cuelearn.discourse.cues._lexicon import CONJUNCTS
from cuelearn.discourse.studies._protocol import Method, Section, Summary, census, small_tree
from cuelearn.evaluation import compare
from cuelearn.learners import C45Classifier, RuleClassifier


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    passages = given_or_read(source, Passage, read_cue_corpus)
    litman = cue_phrase_dataset(passages).feature_names
    data = cue_phrase_dataset(passages, features=[*litman, "extra"])
    yield from _task("All cue phrases", data, litman, method, summary)
    tokens = data._column("token").cells()
    others = data.take([token not in CONJUNCTS for token in tokens])
    if len(others) < len(data) and count_units(others) > 1:
        yield from _task("Non-conjuncts", others, litman, method, summary)


def _task(
    name: str, data: Dataset, litman: tuple[str, ...], method: Method, summary: Summary
) -> Iterator[Section]:
    options = method.on(data)
    manual = {"manual textual": hirschberg_litman_model("textual")}
    if "accent" in litman:
        manual["manual prosodic"] = hirschberg_litman_model("prosodic")
    by_hand = compare(manual, data, **options)
    summary.add(name, {"majority": by_hand.baseline} | {kind: by_hand[kind] for kind in manual})
    yield f"{name}: the manual models", [census(data, "cue phrase"), by_hand]

    rules = RuleClassifier(random_state=method.random_state)
    sets = _feature_sets(litman)
    learners = {"tree": C45Classifier(grouping=True), "rules": rules}
    learned = compare(
        learners, data, feature_sets=sets, baseline=manual["manual textual"], **options
    )
    for whole in ("text", "text+", "speech-text", "speech-text+"):
        if whole in sets:
            summary.add(name, {f"{kind}, {whole}": learned[kind, whole] for kind in learners})
    key = ", ".join(
        f"{short} is {features[0]}"
        for short, features in sets.items()
        if len(features) == 1 and short != "token"
    )
    note = f"The baseline is the manual textual model. {key}; a final + adds the token."
    yield f"{name}: Litman's feature sets", [note, learned]
    best, features = learned.best
    model = learners[best].fit(data.select(sets[features])).model_
    yield (
        f"{name}: the best model from those sets",
        [f"Learner: {best}. Features: {features}.", model],
    )

    learners = {"small tree": small_tree(), "rules": rules}
    extended = compare(learners, data, **options)
    summary.add(name, {f"{kind}, with extra": extended[kind] for kind in learners})
    yield f"{name}: with extra features", [extended, learners[extended.best[0]].fit(data).model_]


def _feature_sets(available: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Return what the corpus has of each set, unless that is nothing or an earlier set."""
    names: dict[tuple[str, ...], str] = {("token",): "token"}
    for name, features in CUE_FEATURE_SETS.items():
        if kept := tuple(feature for feature in features if feature in available):
            names.setdefault(kept, name)
    return {name: features for features, name in names.items()}
