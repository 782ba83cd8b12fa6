"""The learners by name, and their settings as flags."""

from __future__ import annotations

from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from cuelearn._errors import SettingError, quoted, suggestion
from cuelearn.cli._messages import flag
from cuelearn.cli._parsing import Arguments, Parser, add_choice, add_names, add_seed, given
from cuelearn.data import Dataset, spell, split_names
from cuelearn.learners import (
    BayesClassifier,
    C45Classifier,
    C45RulesClassifier,
    Learner,
    MajorityClassifier,
    MemoryClassifier,
    NetworkClassifier,
    PerKeyClassifier,
    RuleClassifier,
    ScorecardClassifier,
    StackedClassifier,
    TreeClassifier,
    check_settings,
)
from cuelearn.models import Model

Learners: TypeAlias = dict[str, Learner[Model]]

LEARNERS: dict[str, Callable[[], Learner[Model]]] = {
    "tree": TreeClassifier,
    "rules": RuleClassifier,
    "scorecard": ScorecardClassifier,
    "c45": C45Classifier,
    "c45rules": C45RulesClassifier,
    "memory": MemoryClassifier,
    "bayes": BayesClassifier,
    "network": NetworkClassifier,
    "stacked": StackedClassifier,
    "majority": MajorityClassifier,
}
_USUAL = ("tree", "rules")


def _class_weight(text: str) -> str | dict[str, float]:
    if text == "balanced":
        return text
    try:
        pairs = [item.rsplit("=", 1) for item in split_names(text)]
        return {label.strip(): float(weight) for label, weight in pairs}
    except ValueError:
        raise ArgumentTypeError(
            f"expected balanced, or weights such as yes=5,no=1, not {quoted(text)}"
        ) from None


_SETTINGS: dict[str, tuple[Callable[[str], object] | str, str]] = {  # a type, or the choices
    "confidence": (float, "of pruning, as a fraction; lower prunes more"),
    "min_cases": (float, "the rows that at least two branches of a test must have"),
    "criterion": ("gain_ratio gain", "what a test is chosen by"),
    "grouping": (bool, "let a test take a set of values; rules do where that pays"),
    "prune": (bool, "prune after growing"),
    "max_leaves": (int, "the most leaves"),
    "max_depth": (int, "the most tests on the way to a leaf"),
    "class_weight": (_class_weight, "balanced, or a weight for some classes, as in yes=5,no=1"),
    "conflict": ("most_accurate first", "which matching rule wins"),
    "default_class": (str, "the class when no rule matches"),
    "negation": (bool, "allow !=, not in, lacks and has none of"),
    "max_conditions": (int, "the most conditions in a rule"),
    "max_rules": (int, "the most rules"),
    "max_terms": (int, "the most terms"),
    "k": (int, "how many of the nearest distances vote"),
    "distance": ("overlap mvdm", "how nominal values are compared"),
    "weighting": ("gain_ratio gain none", "how features are weighted"),
    "voting": ("majority inverse_linear inverse_distance", "how neighbours vote"),
    "ngrams": (int, "the longest run of words"),
    "smoothing": (float, "how far probabilities are pulled from 0"),
    "split_labels": (str, "what joins the parts of a label, each to get a probability"),
    "hidden": (int, "the units of the hidden layer"),
    "max_epochs": (int, "the most passes over the rows"),
}
_RENAMED = {"distance": "metric"}  # --metric is what an experiment judges by
_METAVARS: dict[object, str] = {int: "N", float: "X", str: "NAME", _class_weight: "WEIGHTS"}


def add_learners(parser: Parser, default: str = "tree,rules") -> None:
    group = parser.add_argument_group("learners")
    add_names(group, "--learner", f"any of {', '.join(LEARNERS)} (default: {default})")
    add_seed(group)
    group.add_argument("--per-key", metavar="NAME", help="learn a model for each of its values")
    purpose = "with --per-key: the learner for other keys"
    group.add_argument("--fallback", choices=LEARNERS, metavar="LEARNER", help=purpose)
    for name, (kind, purpose) in _SETTINGS.items():
        owners = _owners(name)
        defaults = {LEARNERS[owner]().get_params()[_RENAMED.get(name, name)] for owner in owners}
        usual = defaults.pop() if len(defaults) == 1 else None
        usual = ("no", "yes")[usual] if isinstance(usual, bool) else usual
        shown = "" if usual is None else f" (default: {usual})"
        text = f"{', '.join(owners)}: {purpose}{shown}"
        if kind is bool:
            group.add_argument(flag(name), action=BooleanOptionalAction, help=text)
        elif isinstance(kind, str):
            add_choice(group, flag(name), kind.split(), text)
        else:
            group.add_argument(flag(name), type=kind, metavar=_METAVARS[kind], help=text)


def chosen_learners(arguments: Arguments, default: Sequence[str] = _USUAL) -> Learners:
    """Return the learners, each with those of the given settings that it has."""
    names = arguments.learner or default
    for name in names:
        if name not in LEARNERS:
            raise SettingError(f"There is no learner {quoted(name)}. {suggestion(name, LEARNERS)}")
    settings = given(arguments, *_SETTINGS)
    for setting in settings:
        if set(owners := _owners(setting)).isdisjoint(names):
            raise SettingError(
                f"{flag(setting)} is a setting of {' and '.join(owners)} only. "
                f"Pass --learner {owners[0]}."
            )
    settings = {_RENAMED.get(name, name): value for name, value in settings.items()}
    settings |= given(arguments, "random_state")
    learners = {name: LEARNERS[name]() for name in names}
    for learner in learners.values():
        learner.set_params(**{key: settings[key] for key in settings.keys() & learner.get_params()})
        check_settings(learner)  # before a large file is read
    if arguments.per_key is None:
        if arguments.fallback is not None:
            raise SettingError("--fallback needs --per-key.")
        return learners
    fallback = arguments.fallback and learners.get(
        arguments.fallback, LEARNERS[arguments.fallback]()
    )
    return {
        name: PerKeyClassifier(key=arguments.per_key, learner=learner, fallback=fallback)
        for name, learner in learners.items()
    }


def one_learner(arguments: Arguments, user: str) -> Learners:
    """Return the only learner: by default the tree."""
    if len(set(arguments.learner or ())) > 1:
        raise SettingError(f"{user} takes one learner, not {' and '.join(arguments.learner)}.")
    return chosen_learners(arguments, _USUAL[:1])


def match_default_class(learners: Mapping[str, Any], data: Dataset) -> None:
    """Give the classes that flags name, which are typed as text, the type of the data's."""
    classes = {spell(label): label for label in data.classes}
    for learner in learners.values():
        learner = learner.learner if isinstance(learner, PerKeyClassifier) else learner
        if (typed := getattr(learner, "default_class", None)) in classes:
            learner.set_params(default_class=classes[typed])
        if isinstance(weights := getattr(learner, "class_weight", None), dict):
            learner.set_params(class_weight={classes.get(k, k): w for k, w in weights.items()})


def _owners(setting: str) -> list[str]:
    setting = _RENAMED.get(setting, setting)
    return [name for name, make in LEARNERS.items() if setting in make().get_params(deep=False)]
