"""Litman (1996): her four sets of experiments, on each feature set that the material has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from cuelearn.data import Dataset, count_units, make_folds, name_list
from cuelearn.discourse._datasets import TIMING, has_times, tokens_of
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN, Passage
from cuelearn.discourse._sources import given_or_read
from cuelearn.discourse.cues._contexts import CONJUNCTS
from cuelearn.discourse.cues._dataset import available_features, cue_phrase_dataset, read_cue_corpus
from cuelearn.discourse.cues._english import EXTRA, is_english
from cuelearn.discourse.cues._features import (
    CUE_FEATURE_SETS,
    LITMAN_FEATURES,
    NEIGHBOURS,
    hirschberg_litman_model,
)
from cuelearn.discourse.studies._protocol import Procedure, Section, described, labels_of, table
from cuelearn.evaluation import Comparison, Table, significance
from cuelearn.learners import MajorityClassifier
from cuelearn.models import Model

Sets: TypeAlias = Mapping[str, tuple[str, ...]]

_TOKEN = "token"
_NOW = ("now", "maintenant")
_HER_LEARNERS = ("c45", "grouped c45", "rules")  # she groups values only in her appendix
_WHOLE_SETS = ("prosody", "text", "speech-text", "timing", "all")
_SUMMARIZED = (_TOKEN, "P-P", *_WHOLE_SETS, *(f"{name}+" for name in _WHOLE_SETS))


def sections(source: Any, run: Procedure) -> Iterator[Section]:
    material = run.material(source, "lexicon", "labels", "features")
    everything = material if isinstance(material, Dataset) else _rows(material, run)
    run.resampling(everything)  # refuses a corpus on which no task can run
    sets = _feature_sets(everything, is_coded=everything is material)
    is_known = np.array([label != UNKNOWN for label in labels_of(everything)])
    tasks = {"All cue phrases": is_known}
    if _TOKEN in everything.feature_names:
        others = is_known & ~np.isin(_tokens(everything), CONJUNCTS)
        if others.sum() < is_known.sum() and count_units(everything.take(others)) > 1:
            tasks["Non-conjuncts"] = others
    for name, rows in tasks.items():
        yield from _task(name, everything.take(rows), sets, run)
    if not is_known.all():
        yield _with_unknown(everything, sets, run)
        tasks["All, with the class unknown"] = np.ones_like(is_known)
    if _TOKEN in everything.feature_names:
        yield from _trained_on_one_cue(everything, tasks, sets, run)


def _rows(source: Any, run: Procedure) -> Dataset:
    passages = given_or_read(source, Passage, partial(read_cue_corpus, unknown=True))
    features = [*available_features(passages), *name_list(run.features)]
    features.append("extra" if is_english(t.text for t in tokens_of(passages)) else "neighbours")
    if has_times(passages):
        features.append("timing")
    return cue_phrase_dataset(passages, features=features, lexicon=run.lexicon, labels=run.labels)


def _task(name: str, data: Dataset, sets: Sets, run: Procedure) -> Iterator[Section]:
    """Run experiment sets 2 and 3, and then our own learners on all the features."""
    manual = _manual_models(data)
    rivals = {"majority": MajorityClassifier(), **manual}
    by_hand = run.compare(rivals, data)
    run.summarize(name, by_hand)
    parts = [described(data, "cue phrase"), *_remarks(data)]
    yield (f"{name}: the manual models", [*parts, by_hand]) if manual else (name, parts)

    learners = run.learners(*_HER_LEARNERS)
    baseline, _ = by_hand.best
    learned = run.compare(learners, data, feature_sets=sets, baseline=rivals[baseline])
    run.summarize(name, learned, _SUMMARIZED)
    key = "".join(f"{k} is {v[0]}. " for k, v in sets.items() if len(v) == 1 and k != v[0])
    note = f"The baseline is the {baseline} model. {key}A final + adds the token."
    yield f"{name}: Litman's feature sets", [note, learned]
    if pairs := [plain for plain in sets if f"{plain}+" in sets]:
        yield f"{name}: without and with the token", [_effect_of_token(learned, pairs)]
    best, features = learned.best
    model = learners[best].fit(data.select(sets[features])).model_
    yield f"{name}: the best model from those sets", [f"{best}, on {features}:", model]

    learners = run.learners("tree", "rules")
    extended = run.compare(learners, data)
    what = "extra" if len(data.feature_names) > max(map(len, sets.values())) else "all"
    run.summary.update({(name, f"{kind}, with {what}"): extended[kind] for kind in learners})
    best, _ = extended.best
    yield f"{name}: with {what} features", [extended, learners[best].fit(data).model_]
    for column in (_TOKEN, "speaker"):
        if found := [n for n in (*data.feature_names, *data.metadata) if n.lower() == column]:
            errors = extended[best].errors_by(found[0])
            yield f"{name}: errors by {column}", [f"Learner: {best}.", errors]


def _trained_on_one_cue(
    data: Dataset, tasks: Mapping[str, Any], sets: Sets, run: Procedure
) -> Iterator[Section]:
    """Run experiment set 1: train on *now*, or the commonest ambiguous cue, and test on all cues.

    Her *now* came from a corpus of its own. Here it comes from the training folds.
    """
    is_known, tokens = tasks["All cue phrases"], _tokens(data)
    known = tokens[is_known].tolist()
    n_classes = Counter(t for t, _ in set(zip(known, labels_of(data.take(is_known)), strict=True)))
    ambiguous = [token for token, _ in Counter(known).most_common() if n_classes[token] > 1]
    plain = {name: features for name, features in sets.items() if _TOKEN not in features}
    if not ambiguous or not plain:
        return
    cue = next((now for now in _NOW if now in ambiguous), ambiguous[0])
    is_cue, manual = is_known & (tokens == cue), _manual_models(data)
    baseline = max(manual, default="majority", key=lambda kind: "prosodic" in kind)
    folds = make_folds(data, run.resampling(data)["folds"], random_state=run.random_state)
    for name, is_tested in tasks.items():
        splits = [(train[is_cue[train]], test[is_tested[test]]) for train, test in folds]
        if splits := [(train, test) for train, test in splits if len(train) and len(test)]:
            options = {"feature_sets": plain, "folds": splits, "baseline": manual.get(baseline)}
            found = run.compare(run.learners(*_HER_LEARNERS), data, **options)
            task = f"Trained on {cue}, tested on {name.lower()}"
            run.summary[task, baseline] = found.baseline
            run.summarize(task, found, _SUMMARIZED)
            note = (
                f"Training: {described(data.take(is_cue), 'cue phrase')} Each fold leaves out "
                f"those of its test documents. The baseline is the {baseline} model."
            )
            yield task, [note, found]


def _with_unknown(data: Dataset, sets: Sets, run: Procedure) -> Section:
    """Run experiment set 4."""
    name = "With the class unknown"
    learned = run.compare(run.learners(*_HER_LEARNERS), data, feature_sets=sets)
    run.summary[name, "majority"] = learned.baseline
    run.summarize(name, learned, _SUMMARIZED)
    recalls = {cell: estimate.recall[UNKNOWN] for cell, estimate in learned.estimates.items()}
    note = (
        f"{np.count_nonzero(list(recalls.values()))} of these {len(recalls)} models find any "
        f"unknown cue. The best, {', '.join(learned.best)}, finds {recalls[learned.best]:.0%}."
    )
    return name, [described(data, "cue phrase"), learned, note]


def _tokens(data: Dataset) -> Any:
    return np.array([str(cell).lower() for cell in data.column(_TOKEN).cells()], dtype=object)


def _manual_models(data: Dataset) -> dict[str, Model]:
    """Return those of Hirschberg and Litman's models whose classes and features the data have."""
    models = hirschberg_litman_model("textual"), hirschberg_litman_model("prosodic")
    return {
        name: model
        for name, model in zip(("manual textual", "manual prosodic"), models, strict=True)
        if _has_her_classes(data) and set(model.features_used) <= set(data.feature_names)
    }


def _has_her_classes(data: Dataset) -> bool:
    return set(data.classes) <= {DISCOURSE, SENTENTIAL, UNKNOWN}


def _remarks(data: Dataset) -> Iterator[str]:
    if not _has_her_classes(data):
        yield (
            "Hirschberg and Litman's models are left out. To test them too, rename the labels "
            f"{DISCOURSE} and {SENTENTIAL} with the labels option."
        )
    hers = [name for name in data.feature_names if name in LITMAN_FEATURES]
    if constant := [name for name in hers if len(set(data.column(name).cells())) == 1]:
        yield f"These features have one value here, and so tell nothing: {', '.join(constant)}."


def _effect_of_token(learned: Comparison, names: list[str]) -> Table:
    """Return the paper's Tables 9, 11 and 13 to 15 as one."""
    records = []
    for learner in learned.learners:
        for name in names:
            plain, tokenized = learned[learner, name], learned[learner, f"{name}+"]
            records.append(
                {"learner": learner, "features": name}
                | {"without_error": plain.error, "without_margin": plain.margin}
                | {"with_error": tokenized.error, "with_margin": tokenized.margin}
                | {"with_is": significance(tokenized, plain, method="intervals").verdict}
            )
    rates = "without_error without_margin with_error with_margin"
    return table(records, rates, "Verdicts are by non-overlapping 95% intervals.")


def _feature_sets(data: Dataset, *, is_coded: bool) -> Sets:
    """Return what the data have of each set, unless that is nothing or an earlier set.

    A coded table may give a feature its short name. Each column that is not hers is a set too.
    """
    available = [name for name in data.feature_names if is_coded or name not in EXTRA | NEIGHBOURS]
    long_names = {name: each[0] for name, each in CUE_FEATURE_SETS.items() if len(each) == 1}
    sets = {
        name: [own for own in available if long_names.get(own, own) in features]
        for name, features in CUE_FEATURE_SETS.items()
    }
    others = [name for name in available if name != _TOKEN]
    plain = {name: [name] for name in others} | {"timing": [n for n in others if n in TIMING]}
    plain["all"] = others
    sets |= plain | {f"{name}+": [*features, _TOKEN] for name, features in plain.items()}
    names: dict[tuple[str, ...], str] = {(_TOKEN,): _TOKEN} if _TOKEN in available else {}
    for name, features in sets.items():
        if present := tuple(own for own in available if own in features):
            names.setdefault(present, name)
    return {name: features for features, name in names.items()}
