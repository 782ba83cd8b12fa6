"""Litman (1996): her four sets of experiments, on each feature set that the material has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from cuelearn.data import Dataset, count_units
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN
from cuelearn.discourse.cues._contexts import CONJUNCTS
from cuelearn.discourse.cues._english import EXTRA
from cuelearn.discourse.cues._features import (
    CUE_FEATURE_SETS,
    LITMAN_FEATURES,
    NEIGHBOURS,
    hirschberg_litman_model,
)
from cuelearn.discourse.studies._protocol import (
    Figures,
    Method,
    Part,
    Section,
    Summary,
    census,
    cue_phrase_rows,
    readable_learners,
)
from cuelearn.evaluation import Comparison, compare, significance
from cuelearn.learners import C45Classifier, MajorityClassifier
from cuelearn.models import Model

Sets: TypeAlias = Mapping[str, tuple[str, ...]]

_TOKEN = "token"
_NOW = ("now", "maintenant")
_WHOLE_SETS = ("prosody", "text", "speech-text", "all")


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    everything, is_coded = cue_phrase_rows(source, method)
    method.on(everything)
    sets = _feature_sets(everything, is_coded)
    data = everything.take([label != UNKNOWN for label in _labels(everything)])
    yield from _task("All cue phrases", data, sets, method, summary)
    if _TOKEN in data.feature_names:
        others = data.take([token not in CONJUNCTS for token in _tokens(data)])
        if len(others) < len(data) and count_units(others) > 1:
            yield from _task("Non-conjuncts", others, sets, method, summary)
        yield from _trained_on_one_cue(data, everything, sets, method)
    if len(data) < len(everything):
        yield _with_unknown(everything, sets, method, summary)


def _task(
    name: str, data: Dataset, sets: Sets, method: Method, summary: Summary
) -> Iterator[Section]:
    """Run experiment sets 2 and 3, and then our own learners on all the features."""
    options = _options(data, method)
    manual = _manual_models(data)
    rivals = {**manual, "majority": MajorityClassifier()}
    by_hand = compare(manual or rivals, data, **options)
    scores = {"majority": by_hand.baseline} | {kind: by_hand[kind] for kind in manual}
    summary.add(name, scores)
    parts = [census(data, "cue phrase"), *_caveats(data)]
    yield (f"{name}: the manual models", [*parts, by_hand]) if manual else (name, parts)

    learners = _learners(method)
    baseline = min(scores, key=lambda kind: scores[kind].error)
    learned = compare(learners, data, feature_sets=sets, baseline=rivals[baseline], **options)
    _summarize(name, learned, summary)
    note = f"The baseline is the {baseline} model, the best of those above. " * bool(manual)
    yield f"{name}: Litman's feature sets", [note + _key(sets), learned]
    if pairs := [plain for plain in sets if f"{plain}+" in sets]:
        yield f"{name}: without and with the token", [_effect_of_token(learned, pairs)]
    best, features = learned.best
    model = learners[best].fit(data.select(sets[features])).model_
    note = f"Learner: {best}. Features: {features}."
    yield f"{name}: the best model from those sets", [note, model]

    learners = readable_learners(method)
    extended = compare(learners, data, **options)
    has_extra = len(data.feature_names) > max(map(len, sets.values()))
    what = "extra" if has_extra else "all"
    summary.add(name, {f"{kind}, with {what}": extended[kind] for kind in learners})
    best = extended.best[0]
    yield f"{name}: with {what} features", [extended, learners[best].fit(data).model_]
    for column in (_TOKEN, "speaker"):
        if found := [n for n in (*data.feature_names, *data.metadata) if n.lower() == column]:
            errors = extended[best].errors_by(found[0])
            yield f"{name}: errors by {column}", [f"Learner: {best}.", errors]


def _trained_on_one_cue(
    data: Dataset, everything: Dataset, sets: Sets, method: Method
) -> Iterator[Section]:
    """Run experiment set 1: train on *now* or the commonest ambiguous cue, test on the rest."""
    tokens = _tokens(data)
    n_classes = Counter(token for token, _ in set(zip(tokens, _labels(data), strict=True)))
    ambiguous = [token for token, _ in Counter(tokens).most_common() if n_classes[token] > 1]
    if not ambiguous:
        return
    cue = next((now for now in _NOW if now in ambiguous), ambiguous[0])
    training = data.take([token == cue for token in tokens])
    plain = {name: features for name, features in sets.items() if _TOKEN not in features}
    tests = {"the other cue phrases": data.take([token != cue for token in tokens])}
    others = data.take([token not in (cue, *CONJUNCTS) for token in tokens])
    if len(others) < len(data) - len(training):
        tests["the other non-conjuncts"] = others
    if len(everything) > len(data):
        tests["the others, with the class unknown"] = everything.take(
            [token != cue for token in _tokens(everything)]
        )
    manual = _manual_models(data)
    baseline = max(manual, default="majority", key=lambda kind: "prosodic" in kind)
    options = _options(data, method)
    options.update(folds=None, baseline=manual.get(baseline))
    for name, test in tests.items():
        if plain and not set(_labels(test)).isdisjoint(_labels(training)):
            found = compare(_learners(method), training, feature_sets=plain, test=test, **options)
            note = (
                f"Training: {census(training, 'cue phrase')} Test: {census(test, 'cue phrase')} "
                f"The baseline is the {baseline} model."
            )
            yield f"Trained on {cue}, tested on {name}", [note, found]


def _with_unknown(data: Dataset, sets: Sets, method: Method, summary: Summary) -> Section:
    """Run experiment set 4."""
    name = "With the class unknown"
    learned = compare(_learners(method), data, feature_sets=sets, **_options(data, method))
    summary.add(name, {"majority": learned.baseline})
    _summarize(name, learned, summary)
    finders = sum(estimate.recall[UNKNOWN] > 0 for estimate in learned.estimates.values())
    note = (
        f"{finders} of these {len(learned.estimates)} models find any unknown cue. "
        f"The best is {', '.join(learned.best)}:"
    )
    records = learned[learned.best].to_records()
    by_class = Figures(records, rates=("precision", "recall", "f1"))
    return name, [census(data, "cue phrase"), learned, note, by_class]


def _options(data: Dataset, method: Method) -> dict[str, Any]:
    return method.on(data) | {"interval": "normal"}  # the paper's margins


def _learners(method: Method) -> dict[str, Any]:
    """Return the counterparts of the paper's C4.5 and CGRENDEL."""
    return {"tree": C45Classifier(grouping=True), "rules": readable_learners(method)["rules"]}


def _labels(data: Dataset) -> list[Any]:
    return list(np.asarray(data.labels).tolist())


def _tokens(data: Dataset) -> list[str]:
    return [str(record[_TOKEN]).lower() for record in data.select([_TOKEN]).records()]


def _manual_models(data: Dataset) -> dict[str, Model]:
    """Return those of Hirschberg and Litman's models whose classes and features the data have."""
    models = {
        "manual textual": hirschberg_litman_model("textual"),
        "manual prosodic": hirschberg_litman_model("prosodic"),
    }
    return {
        name: model
        for name, model in models.items()
        if _has_her_classes(data) and set(model.features_used) <= set(data.feature_names)
    }


def _has_her_classes(data: Dataset) -> bool:
    return set(data.classes) <= {DISCOURSE, SENTENTIAL, UNKNOWN}


def _caveats(data: Dataset) -> Iterator[Part]:
    if not _has_her_classes(data):
        yield (
            "Hirschberg and Litman's models are left out. To test them too, rename the labels "
            f"{DISCOURSE} and {SENTENTIAL} with the labels option."
        )
    hers = [name for name in data.feature_names if name in LITMAN_FEATURES]
    if constant := [name for name in hers if len(set(data.column(name).cells())) == 1]:
        yield f"These features have one value here, and so tell nothing: {', '.join(constant)}."


def _summarize(task: str, learned: Comparison, summary: Summary) -> None:
    for name in (_TOKEN, *(whole + plus for whole in _WHOLE_SETS for plus in ("", "+"))):
        if name in learned.feature_sets:
            summary.add(task, {f"{kind}, {name}": learned[kind, name] for kind in learned.learners})


def _effect_of_token(learned: Comparison, names: list[str]) -> Figures:
    """Return the paper's Tables 9, 11 and 13 to 15 as one."""
    records = [
        {
            "learner": learner,
            "features": name,
            "without": (plain := learned[learner, name]),
            "with": (tokenized := learned[learner, f"{name}+"]),
            "with_is": significance(tokenized, plain).verdict,
        }
        for learner in learned.learners
        for name in names
    ]
    return Figures(records, "Error in percent. Verdicts are by non-overlapping 95% intervals.")


def _key(sets: Sets) -> str:
    meanings = [f"{k} is {v[0]}" for k, v in sets.items() if len(v) == 1 and k != v[0]]
    return "".join([", ".join(meanings), ". " * bool(meanings), "A final + adds the token."])


def _feature_sets(data: Dataset, is_coded: bool) -> Sets:
    """Return what the data have of each set, unless that is nothing or an earlier set.

    A coded table may give a feature its short name. Each of its other columns is a set too.
    """
    available = [name for name in data.feature_names if is_coded or name not in EXTRA | NEIGHBOURS]
    long_names = {name: each[0] for name, each in CUE_FEATURE_SETS.items() if len(each) == 1}
    sets = {
        name: tuple(own for own in available if long_names.get(own, own) in features)
        for name, features in CUE_FEATURE_SETS.items()
    }
    if is_coded:
        others = tuple(name for name in available if name != _TOKEN)
        plain = {name: (name,) for name in others} | {"all": others}
        token = (_TOKEN,) * (_TOKEN in available)
        sets |= plain | {f"{name}+": (*features, *token) for name, features in plain.items()}
    names: dict[tuple[str, ...], str] = {(_TOKEN,): _TOKEN} if _TOKEN in available else {}
    for name, features in sets.items():
        if features:
            names.setdefault(tuple(own for own in available if own in features), name)
    return {name: features for features, name in names.items()}
