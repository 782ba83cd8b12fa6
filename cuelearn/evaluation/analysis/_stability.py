"""How much the models of the folds have in common."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from attrs import evolve, frozen

from cuelearn.evaluation._tables import Block, Grid, Tabular, amount, counted, percent
from cuelearn.evaluation.estimates._fold_models import beneath
from cuelearn.models import Condition, PatchedModel, PerKeyModel, PipelineModel, Rule, RuleSet, Tree

_KINDS = ("feature", "test", "rule")
_MOST_SHOWN = 15


def stability(models: Iterable[Any]) -> Stability:
    counts: Counter[tuple[str, Hashable]] = Counter()
    names: dict[tuple[str, Hashable], str] = {}
    n_models = 0
    for model in map(beneath, models):
        n_models += 1
        found = {(kind, key): name for kind, key, name in reversed(list(_pieces(model)))}
        for piece in reversed(found):
            names.setdefault(piece, found[piece])
            counts[piece] += 1
    ranked = sorted(counts, key=lambda piece: (_KINDS.index(piece[0]), -counts[piece]))
    return Stability(n_models, tuple((piece[0], names[piece], counts[piece]) for piece in ranked))


@frozen(eq=False, repr=False)
class Stability(Tabular):
    """How many of the folds' models have each feature, test and rule.

    :meth:`Estimate.stability` makes it. A test and its opposite count as one. Only a model that
    can be read has tests, and only a rule set has rules. Those of a :class:`PerKeyModel` are
    counted for each key apart.

    Attributes:
        n_models: The number of models.
    """

    n_models: int
    _pieces: tuple[tuple[str, str, int], ...]

    def to_records(self) -> list[dict[str, Any]]:
        """Return each piece's ``kind`` and ``name``, and the ``models`` and ``share`` with it."""
        return [
            {"kind": kind, "name": name, "models": count, "share": count / self.n_models}
            for kind, name, count in self._pieces
        ]

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for kind in _KINDS:
            if found := [(name, count) for own, name, count in self._pieces if own == kind]:
                always = sum(count == self.n_models for _, count in found)
                once = sum(count == 1 for _, count in found)
                title = f"{counted(len(found), kind)} in {counted(self.n_models, 'model')}"
                spread = f": {always:,} in all, {once:,} in only one" * (self.n_models > 1)
                rows = [[amount(n), percent(n / self.n_models), name] for name, n in found]
                table = Grid(["models", "share", kind], rows, 0, _MOST_SHOWN, n_notes=1)
                blocks += [f"{title}{spread}.", table]
        return blocks or ["The models name no features."]


def _pieces(model: Any) -> Iterator[tuple[str, Hashable, str]]:
    """Yield the kind, the identity and the text of each part of a model, perhaps repeatedly."""
    for name in getattr(model, "features_used", ()):
        yield "feature", name, name
    yield from _tests_and_rules(model)


def _tests_and_rules(model: Any) -> Iterator[tuple[str, Hashable, str]]:
    if isinstance(model, PipelineModel):
        yield from _tests_and_rules(beneath(model.final))
    elif isinstance(model, PerKeyModel):
        parts = {str(Condition(model.key, "=", key)): part for key, part in model.models.items()}
        for where, part in (parts | {f"other {model.key}": model.fallback}).items():
            for kind, identity, text in _tests_and_rules(beneath(part)):
                yield kind, (where, identity), f"{where}: {text}"
    elif isinstance(model, PatchedModel):
        yield from _of_rules(model.patches)
        yield from _tests_and_rules(model.model)
    elif isinstance(model, RuleSet):
        yield from _of_rules(model.rules)
    elif isinstance(model, Tree):
        yield from map(_test, model._all_conditions())


def _of_rules(rules: Iterable[Rule]) -> Iterator[tuple[str, Hashable, str]]:
    for rule in rules:
        yield from map(_test, rule.conditions)
        conditions = frozenset(map(_identity, rule.conditions))
        yield "rule", (conditions, rule.label), str(evolve(rule, counts=None))


def _test(condition: Condition) -> tuple[str, Hashable, str]:
    return "test", frozenset(map(_identity, (condition, condition.opposite()))), str(condition)


def _identity(condition: Condition) -> Hashable:
    return condition.feature, condition.operator, frozenset(condition.operands)
