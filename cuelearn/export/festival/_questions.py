"""Put conditions as the yes-or-no questions that Festival can ask."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from cuelearn._arrays import Floats
from cuelearn._errors import ModelError, SettingError, quoted, suggestion
from cuelearn.data import Feature, Schema, Value
from cuelearn.models import (
    INEQUALITIES,
    Condition,
    RuleSet,
    Tree,
    literal,
    nominal_targets,
    operand,
)

Cart: TypeAlias = "Fork | str"
"""A question with its two subtrees, or the text of a leaf."""

MAX_NODES = 200_000

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"'})


@frozen(eq=False, repr=False)
class Fork:
    question: str
    yes: Cart
    no: Cart


@frozen
class Asker:
    """Knows the name under which Festival has each feature."""

    schema: Schema
    names: dict[str, str]

    @classmethod
    def of(cls, model: Tree | RuleSet, feature_names: Mapping[str, str]) -> Asker:
        if not isinstance(feature_names, Mapping):
            raise SettingError(f"feature_names must be a dict, not {quoted(feature_names)}.")
        known = model.schema.feature_names
        for name, path in feature_names.items():
            if name not in known:
                hint = suggestion(name, known)
                raise SettingError(f"feature_names: there is no feature {quoted(name)}. {hint}")
            if not isinstance(path, str):
                raise SettingError(f"feature_names: {quoted(path)} is not a string.")
        _check_distinct(model.schema.target)
        for feature in map(model.schema.feature, model.features_used):
            name = quoted(feature.name)
            if feature.kind == "text":
                raise ModelError(f"Festival cannot test the words of the text feature {name}.")
            if feature.name not in feature_names and re.search(r"(^|\.)lisp_", feature.name):
                raise ModelError(
                    f"Festival would call {name} as a function. If that is meant, say so in "
                    "feature_names."
                )
            _check_distinct(feature)
        names = {name: _string(feature_names.get(name, name)) for name in model.features_used}
        return cls(model.schema, names)

    def fork(self, condition: Condition, met: Cart, failed: Cart) -> Cart:
        """Return the questions that lead to one subtree if a condition holds, else to the other."""
        feature = self.schema.feature(condition.feature)
        if feature.kind == "nominal":
            return self.branching([(condition, met)], failed)
        if condition.operator in ("<=", ">=", "!=", "not in"):  # Festival has only their opposites
            condition, met, failed = condition._opposite(), failed, met
        if condition.operator in INEQUALITIES:
            question = (
                f"({self.names[feature.name]} {condition.operator} {operand(condition.value)})"
            )
            return Fork(question, met, failed)
        return self._any_of(feature, condition._operands, met, failed)

    def branching(self, branches: Sequence[tuple[Condition, Cart]], otherwise: Cart) -> Cart:
        """Return the questions that lead to the first subtree whose condition holds."""
        feature = self.schema.feature(branches[0][0].feature)
        if feature.kind == "numeric":
            if any(branches[-1][0]._opposite() == condition for condition, _ in branches):
                *branches, (_, otherwise) = branches
            for condition, subtree in reversed(branches):
                otherwise = self.fork(condition, subtree, otherwise)
            return otherwise
        subtrees = [*(subtree for _, subtree in branches), otherwise]
        numbered = [(condition, place) for place, (condition, _) in enumerate(branches)]
        *places, other = nominal_targets(feature, numbered, nowhere=len(branches))
        cart = rest = subtrees[other] if feature.open else otherwise
        groups: dict[int, list[Value]] = {}
        for value, place in zip(feature.values, places, strict=True):
            groups.setdefault(place, []).append(value)
        for place in sorted(groups, reverse=True):
            if subtrees[place] is not rest:
                cart = self._any_of(feature, groups[place], subtrees[place], cart)
        return cart

    def _any_of(self, feature: Feature, values: Sequence[Value], met: Cart, failed: Cart) -> Cart:
        name = self.names[feature.name]
        if not all(isinstance(value, int | float) for value in feature.values):
            texts = " ".join(map(_string, values))
            return Fork(
                f"({name} is {texts})" if len(values) == 1 else f"({name} in ({texts}))",
                met,
                failed,
            )
        for value in reversed(values):  # a number from Scheme matches =, but not is
            failed = Fork(f"({name} = {operand(float(value))})", met, failed)  # type: ignore[arg-type]
        return failed


def leaf(classes: Sequence[Value], shares: Floats, label: Value) -> str:
    codes = shares.nonzero()[0].tolist()
    pairs = [f"({_string(classes[code])} {shares[code]:.6g})" for code in codes]
    return f"(({' '.join(pairs)} {_string(label)}))"


def too_large() -> ModelError:
    return ModelError(
        f"As one plain tree this model has more than {MAX_NODES:,} nodes. For a rule set, name a "
        "variable to get Scheme code, which shares the repeated subtrees."
    )


def _string(value: Value) -> str:
    text = value if isinstance(value, str) else literal(value)
    if "\0" in text:
        raise ModelError(f"Festival cannot hold the null character in {quoted(text)}.")
    return f'"{text.translate(_ESCAPES)}"'


def _check_distinct(feature: Feature) -> None:
    strings = {value for value in feature.values if isinstance(value, str)}
    for value in feature.values:
        if not isinstance(value, str) and literal(value) in strings:
            raise ModelError(
                f"Festival cannot tell {quoted(value)} from {quoted(literal(value))} in "
                f"{quoted(feature.name)}."
            )
