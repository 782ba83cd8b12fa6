"""Word tests and classes for a figure, which is read by people and never parsed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, cached_property

from attrs import evolve

from cuelearn.data import Value
from cuelearn.evaluation import shortened
from cuelearn.models import Condition, Model, ReadableModel, literal, operand

_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_LONGEST_NUMBER, _LONGEST_CLASS, _LONGEST_FEATURE, _LONGEST_TEST = 7, 64, 32, 130
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_WORD = re.compile(r"['’]?\w[\w'’/+-]*")


class Labeller:
    """Rounds long thresholds, cuts long sets short, and drops the quotes that a word can spare."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model, ReadableModel)
        self.model = model
        self._digits, self._is_words = cache(self._find_digits), cache(self._find_is_words)

    def test(self, condition: Condition) -> str:
        name, cut = condition.feature, condition.value
        is_numeric = self.model.schema.feature(name).kind == "numeric"
        if is_numeric and isinstance(cut, float) and len(operand(cut)) > _LONGEST_NUMBER:
            condition = evolve(condition, value=_rounded(cut, self._digits(name)))
        sign, space, rest = str(condition).removeprefix(literal(name)).lstrip().partition(" ")
        test = _SIGNS.get(sign, sign) + space + (_bare(rest) if self._is_words(name) else rest)
        if len(test) > _LONGEST_TEST:
            kept = test[:_LONGEST_TEST]
            test = (kept.rpartition(", ")[0] or kept) + (", …}" if test.endswith("}") else "…")
        return f"{shortened(_bare(literal(name)), _LONGEST_FEATURE)} {test}"

    def label(self, label: Value) -> str:
        text = literal(label)
        return shortened(_bare(text) if self._has_word_classes else text, _LONGEST_CLASS)

    @cached_property
    def _has_word_classes(self) -> bool:
        return _are_strings(self.model.classes)

    def _find_is_words(self, name: str) -> bool:
        """Return whether no value of a feature could be taken for another without its quotes."""
        return _are_strings(self.model.schema.feature(name).values)

    def _find_digits(self, name: str) -> int:
        """Return how many digits, at least four, keep a feature's thresholds apart."""
        tests = (test for test in self.model._all_conditions() if test.feature == name)
        cuts = {float(cut) for test in tests for cut in test.operands}
        return next(n for n in range(4, 18) if len({_rounded(x, n) for x in cuts}) == len(cuts))


def _are_strings(values: Iterable[Value]) -> bool:
    return all(isinstance(value, str) for value in values)


def _bare(text: str) -> str:
    return _QUOTED.sub(lambda found: found[1] if _WORD.fullmatch(found[1]) else found[0], text)


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.0f}" if abs(number) >= 10**digits else f"{number:.{digits}g}")
