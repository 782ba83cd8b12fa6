"""Put conditions as the yes-or-no questions that Festival can ask."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from cuelearn._arrays import Floats
from cuelearn._errors import ModelError, Option, SettingError, quoted, suggestion
from cuelearn.data import Feature, Value
from cuelearn.export._branches import routes, verdicts
from cuelearn.export._common import check_distinct, text_of
from cuelearn.models import Condition, Model, operand

Cart: TypeAlias = "Fork | str"
"""A question with its two subtrees, or the text of a leaf. Subtrees may be shared."""

_Group: TypeAlias = tuple[Cart, list[Value]]

_LONGEST_CHAIN = 64
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"'})


@frozen(eq=False, repr=False)
class Fork:
    question: str
    yes: Cart
    no: Cart


@frozen
class Asker:
    """Knows the name under which Festival has each feature, and which hold only numbers."""

    names: dict[str, str]
    numbered: set[str]

    @classmethod
    def of(cls, model: Model, feature_names: Mapping[str, str]) -> Asker:
        option = Option("feature_names")
        if not isinstance(feature_names, Mapping):
            raise SettingError(option, f" must be a dict, not {quoted(feature_names)}.")
        known = model.schema.feature_names
        for name, path in feature_names.items():
            if name not in known:
                hint = suggestion(name, known)
                raise SettingError(option, f": there is no feature {quoted(name)}. {hint}")
            if not isinstance(path, str):
                raise SettingError(option, f": {quoted(path)} is not a string.")
        check_distinct(model.schema.target, "Festival")
        features = list(map(model.schema.feature, model.features_used))
        for feature in features:
            name = quoted(feature.name)
            if feature.kind == "text":
                raise ModelError(f"Festival cannot test the words of the text feature {name}.")
            if feature.name not in feature_names and re.search(r"(^|\.)lisp_", feature.name):
                raise ModelError(
                    f"Festival would call {name} as a function. If that is meant, say so in ",
                    option,
                    ".",
                )
            check_distinct(feature, "Festival")
        return cls(
            {name: _string(feature_names.get(name, name)) for name in model.features_used},
            {f.name for f in features if all(isinstance(value, int | float) for value in f.values)},
        )

    def branching(
        self, feature: Feature, branches: Sequence[tuple[Condition, Cart]], otherwise: Cart
    ) -> Cart:
        """Return the questions that lead to the first subtree whose condition holds."""
        if feature.kind == "nominal":
            to = routes(feature, branches, otherwise)
            unnamed = {} if to.other == to.unseen else dict.fromkeys(feature.values, to.other)
            return self.switch(feature.name, unnamed | to.named, to.unseen)
        if branches[-1][0].opposite() in (condition for condition, _ in branches):
            *branches, (_, otherwise) = branches
        for condition, met in reversed(branches):
            at, above, below, *_ = (
                met if holds else otherwise for holds in verdicts(condition, feature)
            )
            if below == above:
                otherwise = self.switch(feature.name, dict.fromkeys(condition.operands, at), above)
            else:  # Festival has no <= or >=
                sign, beyond = (">", above) if at == below else ("<", below)
                question = f"({self.names[feature.name]} {sign} {operand(condition.value)})"
                otherwise = Fork(question, beyond, at)
        return otherwise

    def switch(self, name: str, subtrees: Mapping[Value, Cart], otherwise: Cart) -> Cart:
        """Return the questions that lead each of these values to its subtree."""
        groups: dict[Cart, list[Value]] = {}
        for value, subtree in subtrees.items():
            if subtree != otherwise:
                groups.setdefault(subtree, []).append(value)
        return self._choice(name, list(groups.items()), otherwise)

    def refusal(self, name: str) -> Cart:
        """Return a question that stops Festival with an error, which quotes its operator."""
        return Fork(f"({self.names[name]} no-model-for-this-key 0)", "((0))", "((0))")

    def _choice(self, name: str, groups: list[_Group], otherwise: Cart) -> Cart:
        if len(groups) > _LONGEST_CHAIN and name not in self.numbered:
            first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
            return self._any_of(
                name,
                [value for _, values in first for value in values],
                self._choice(name, first[:-1], first[-1][0]),
                self._choice(name, second, otherwise),
            )
        for subtree, values in reversed(groups):
            otherwise = self._any_of(name, values, subtree, otherwise)
        return otherwise

    def _any_of(self, name: str, values: Sequence[Value], met: Cart, failed: Cart) -> Cart:
        path = self.names[name]
        if name not in self.numbered:
            texts = " ".join(map(_string, values))
            test = f"is {texts}" if len(values) == 1 else f"in ({texts})"
            return Fork(f"({path} {test})", met, failed)
        for value in reversed(values):  # a number from Scheme matches =, but not is
            failed = Fork(f"({path} = {operand(float(value))})", met, failed)  # type: ignore[arg-type]
        return failed


def leaf(classes: Sequence[Value], shares: Floats, label: Value) -> str:
    codes = shares.nonzero()[0].tolist()
    pairs = [f"({_string(classes[code])} {shares[code]:.6g})" for code in codes]
    return f"(({' '.join(pairs)} {_string(label)}))"


def _string(value: Value) -> str:
    if "\0" in (text := text_of(value)):
        raise ModelError(f"Festival cannot hold the null character in {quoted(text)}.")
    return f'"{text.translate(_ESCAPES)}"'
