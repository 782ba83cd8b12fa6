"""The four parts of which every readable model is made, and what they mean."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import Factory, evolve, field, frozen

from cuelearn._arrays import Bools, Floats, Ints, first_maximum
from cuelearn._errors import DataError, ModelError, quoted, suggestion
from cuelearn.data import Dataset, Schema, Value, cell_reader, conform
from cuelearn.models._condition import Condition, compile_step
from cuelearn.models._literals import Counts
from cuelearn.models._rule import Rule
from cuelearn.models._shares import LEAD, LEAST, lifted, softmax

Part: TypeAlias = "Leaf | Split | FirstMatch | Sum"
Reason: TypeAlias = Literal["first", "most_accurate", "patch"]

_BLOCK_ROWS = 1 << 17  # for which a sum keeps a bit for each of its conditions


@frozen(eq=False, repr=False)
class Leaf:
    """An answer: a class, and the counts from which its probabilities come.

    Args:
        label: The class. It is always a most probable one.
        counts: Pairs of a class and its training rows. Without them, ``label`` has probability 1.
        class_weights: What the counts of a class are multiplied by, if not by 1.
        smoothing: So many rows with the shares of ``prior`` are added to the counts.
        prior: The leaf whose shares smoothing pulls towards.
    """

    label: Value
    counts: Counts | None = None
    class_weights: Mapping[Value, float] = field(factory=dict, kw_only=True)
    smoothing: float = field(default=0.0, kw_only=True)
    prior: Leaf | None = field(default=None, kw_only=True)
    _smoothed: dict[Value, float] = field(factory=dict, init=False)

    @property
    def covered(self) -> float | None:
        """The number of its training rows, or None without counts."""
        return Rule((), self.label, self.counts).covered

    @property
    def weights(self) -> dict[Value, float]:
        """The counts above 0, each times its class weight."""
        factors = self.class_weights
        weights = ((label, n * factors.get(label, 1.0)) for label, n in self.counts or ())
        return {label: weight for label, weight in weights if weight > 0}

    def shares(self, smoothed: bool = True) -> dict[Value, float]:
        """Return the probability of each class that has any.

        Args:
            smoothed: False leaves the smoothing out.
        """
        is_smoothed = smoothed and self.prior is not None
        shares = dict(self._smoothed_shares()) if is_smoothed else self.weights
        others = max((share for label, share in shares.items() if label != self.label), default=0)
        lead = others * LEAD if is_smoothed else others
        shares[self.label] = max(shares.get(self.label, 0.0), lead) or 1.0
        total = math.fsum(shares.values())
        return {label: share / total for label, share in shares.items()}

    def _smoothed_shares(self) -> dict[Value, float]:
        """(weights + smoothing · the prior's shares) / (Σ weights + smoothing), from the top."""
        chain: list[Leaf] = [self]
        while not chain[-1]._smoothed and chain[-1].prior is not None:
            chain.append(chain[-1].prior)
        for leaf in reversed(chain):
            if not leaf._smoothed:
                sums = leaf.weights
                for label, share in leaf.prior._smoothed.items() if leaf.prior else ():
                    sums[label] = sums.get(label, 0.0) + leaf.smoothing * share
                total = math.fsum(sums.values())
                leaf._smoothed.update({label: max(n / total, LEAST) for label, n in sums.items()})
        return self._smoothed

    def __repr__(self) -> str:
        return f"<Leaf: {self.label!r}>"


@frozen(eq=False, repr=False)
class Split:
    """A test on one feature. A row takes the first branch whose condition it meets.

    A row that meets none takes ``otherwise``. Without that, it takes every branch in proportion
    to ``shares``. Without those too, it is an error.

    Args:
        schema: The features that the conditions test, and the classes.
        branches: Pairs of a condition and the part that it leads to.
        otherwise: The part for all other rows, unknown values included.
        shares: A number for each branch. They add up to 1.
        summary: The training rows that came here, as the leaf that could stand in its place.
        is_key: Each branch is a model of its own, as in a :class:`~cuelearn.PerKeyModel`.
    """

    schema: Schema
    branches: Sequence[tuple[Condition, Part]]
    otherwise: Part | None = None
    shares: Sequence[float] | None = field(default=None, kw_only=True)
    summary: Leaf | None = field(default=None, kw_only=True)
    is_key: bool = field(default=False, kw_only=True)

    @property
    def feature(self) -> str:
        """The name of the feature that it tests."""
        return self.branches[0][0].feature

    @cached_property
    def _place_of(self) -> Callable[[Any], int | None]:
        """The place of the branch that a cell takes, or None."""
        places = [(condition, place) for place, (condition, _) in enumerate(self.branches)]
        return compile_step(self.schema, places)

    def __repr__(self) -> str:
        return f"<Split on {self.feature!r}>"


@frozen(eq=False, repr=False)
class FirstMatch:
    """Rules, of which the first that a row meets gives its class.

    Args:
        schema: The features that the conditions test, and the classes.
        rules: The rules, in the order in which they win.
        otherwise: The part for rows that meet no rule.
        reason: Why they are in this order: ``"first"``, ``"most_accurate"``, or ``"patch"`` for
            exceptions in front of a model.
        leaves: The answer of each rule. By default it has the rule's class and counts.
    """

    schema: Schema
    rules: Sequence[Rule]
    otherwise: Part
    reason: Reason = field(default="first", kw_only=True)
    leaves: Sequence[Leaf] = field(
        default=Factory(lambda self: [Leaf(r.label, r.counts) for r in self.rules], True),
        kw_only=True,
    )

    @cached_property
    def _tests(self) -> list[list[tuple[str, Callable[[Any], bool]]]]:
        return [[(c.feature, c._test(self.schema)) for c in rule.conditions] for rule in self.rules]

    def __repr__(self) -> str:
        return f"<FirstMatch of {len(self.rules):,} rules>"


@frozen(eq=False, repr=False)
class Sum:
    """Rules with points. Each that a row meets adds its points to its class.

    The highest total wins, and the first of the schema's classes wins a tie. The probabilities
    are in proportion to e to the power of the totals.

    Args:
        schema: The features that the conditions test, and the classes.
        terms: Rules that have ``points``. One without conditions always counts.
        coverage: The share of the training rows that meet each term, if it is known.
    """

    schema: Schema
    terms: Sequence[Rule]
    coverage: Sequence[float] | None = field(default=None, kw_only=True)

    def _fired(self, record: Mapping[str, Any]) -> list[Rule]:
        """Return the terms that a record meets, in their order."""
        readers, places_of, tests = self._index
        cells = {name: read(record[name]) for name, read in readers.items()}
        places = set(places_of.get(None, ()))
        for name, cell in cells.items():
            for value in cell if isinstance(cell, list) else [cell]:
                places.update(places_of.get((name, value), ()))
        is_met = (all(test(cells[name]) for name, test in tests[p]) for p in sorted(places))
        return [self.terms[p] for p, holds in zip(sorted(places), is_met, strict=True) if holds]

    @cached_property
    def _index(self) -> tuple[dict[str, Any], dict[Any, list[int]], list[Any]]:
        """Readers, the terms that need a (feature, value), and each term's remaining tests."""
        places_of: dict[Any, list[int]] = {}
        tests, schema = [], self.schema
        for place, term in enumerate(self.terms):
            naming = (c for c in term.conditions if schema.feature(c.feature).kind != "numeric")
            first = next((c for c in naming if c.operands and not c.is_negative), None)
            for key in [(first.feature, value) for value in first.operands] if first else [None]:
                places_of.setdefault(key, []).append(place)
            tests.append([(c.feature, c._test(schema)) for c in term.conditions if c is not first])
        names = dict.fromkeys(c.feature for term in self.terms for c in term.conditions)
        return {name: cell_reader(schema.feature(name)) for name in names}, places_of, tests

    def _totals_of(self, terms: Sequence[Rule]) -> Floats:
        totals, codes = np.zeros(len(self.schema.classes)), self.schema.target.codes
        for term in terms:
            totals[codes[term.label]] += term.points or 0.0
        return totals

    def _totals(self, data: Dataset, rows: Ints) -> Floats:
        """Return the (rows, classes) sums of points."""
        totals = np.zeros((len(self.schema.classes), len(rows)))
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            matcher = Matcher(self.schema, data, rows[block])
            for term in self.terms:
                own = totals[self.schema.target.codes[term.label], block]
                own[matcher.meets(term.conditions).nonzero()[0]] += term.points or 0.0
        return totals.T.copy()

    def __repr__(self) -> str:
        return f"<Sum of {len(self.terms):,} terms>"


class Matcher:
    """Finds which of some rows meet conditions. It tests each condition only once."""

    def __init__(self, schema: Schema, data: Dataset, rows: Ints) -> None:
        self._schema, self._data, self._rows = schema, data, rows
        self._columns: dict[str, Any] = {}
        self._bits: dict[Condition, Any] = {}

    def meets(self, conditions: Sequence[Condition]) -> Bools:
        bits = np.full(-(-len(self._rows) // 8), 255, dtype=np.uint8)
        for condition in conditions:
            if (name := condition.feature) not in self._columns:
                column = self._data.column(name).take(self._rows)
                self._columns[name] = conform(column, self._schema.feature(name))
            if condition not in self._bits:
                self._bits[condition] = np.packbits(condition.mask(self._columns[name]))
            bits &= self._bits[condition]
        return np.unpackbits(bits, count=len(self._rows)).view(bool)


def parts_in(part: Part) -> list[Part]:
    """Return the parts directly below this one. The answers of rules come before ``otherwise``."""
    if isinstance(part, Leaf | Sum):
        return []
    own = [below for _, below in part.branches] if isinstance(part, Split) else part.leaves
    return list(own) if part.otherwise is None else [*own, part.otherwise]


def walk(part: Part) -> Iterator[Part]:
    """Yield a part and all that lie below it, each before its own. Depth has no limit.

    Args:
        part: Where to start, such as ``model.view``.
    """
    pending = [part]
    while pending:
        yield (part := pending.pop())
        pending += reversed(parts_in(part))


def rules_in(part: Part) -> Sequence[Rule]:
    return (
        part.rules if isinstance(part, FirstMatch) else part.terms if isinstance(part, Sum) else ()
    )


def conditions_in(part: Part) -> list[Condition]:
    """Return the conditions of this part alone."""
    if isinstance(part, Split):
        return [condition for condition, _ in part.branches]
    return [condition for rule in rules_in(part) for condition in rule.conditions]


def chained(split: Split) -> tuple[list[tuple[Condition, Part]], Part | None]:
    """Return a split's branches and else, with two-way tests inside the else as more branches."""
    branches, rest = list(split.branches), split.otherwise
    while _is_two_way(split) and isinstance(rest, Split) and _is_two_way(split := rest):
        branches += rest.branches
        rest = rest.otherwise
    return branches, rest


def _is_two_way(split: Split) -> bool:
    return len(split.branches) == 1 and split.otherwise is not None and not split.is_key


def check_view(view: Part, schema: Schema) -> None:
    """Refuse parts that do not fit a schema or each other, as a user's own model may have."""
    for part in walk(view):
        if not isinstance(part, Leaf | Split | FirstMatch | Sum):
            raise ModelError(f"A view is made of the parts in cuelearn.view, not {quoted(part)}.")
        for condition in conditions_in(part):
            condition._check(schema.feature(condition.feature))
        for answer in [part] if isinstance(part, Leaf) else rules_in(part):
            for label in (answer.label, *dict(answer.counts or ())):
                if label not in schema.target.codes:
                    hint = suggestion(label, schema.classes)
                    raise ModelError(f"There is no class {quoted(label)}. {hint}")
        if isinstance(part, Sum) and any(term.points is None for term in part.terms):
            raise ModelError("Each term of a Sum needs points.")
        if isinstance(part, Split):
            _check_split(part)


def _check_split(split: Split) -> None:
    if len({condition.feature for condition, _ in split.branches}) != 1:
        raise ModelError("A Split has branches, and they all test one feature.")
    if split.shares is None or split.otherwise is not None:
        return
    if len(split.shares) != len(split.branches) or not math.isclose(sum(split.shares), 1):
        raise ModelError("A Split has a share for each branch, and they add up to 1.")
    for part in parts_in(split):
        while isinstance(part, FirstMatch):
            part = part.otherwise
        if isinstance(part, Split) and (part.otherwise is not None or part.shares is None):
            if part.otherwise is None:
                raise ModelError("Below a Split with shares, every Split needs an answer.")
            _check_split(
                evolve(split, branches=[(split.branches[0][0], part.otherwise)], shares=[1])
            )
        if isinstance(part, Sum):
            raise ModelError("A Sum cannot lie below a Split with shares.")


def decisions(view: Part, schema: Schema, data: Dataset) -> tuple[Floats, Ints]:
    """Return the (rows, classes) probabilities and the winners that a view gives aligned rows.

    A row that takes several branches gets the class that their unsmoothed shares favour.
    """
    plain, smoothed = np.zeros((2, len(data), len(schema.classes)))
    codes, winners = schema.target.codes, np.full(len(data), -1)
    pending: list[tuple[Part, Ints, Floats]] = [(view, np.arange(len(data)), np.ones(len(data)))]
    while pending:
        part, rows, weights = pending.pop()
        if isinstance(part, Leaf):
            winners[rows[weights == 1]] = codes[part.label]
            for sums, is_smoothed in ((plain, False), (smoothed, True)):
                for label, share in part.shares(is_smoothed).items():
                    sums[rows, codes[label]] += weights * share
        elif isinstance(part, Sum):
            totals, own = part._totals(data, rows), np.array([*map(codes.get, part.schema.classes)])
            winners[rows] = own[first_maximum(totals)]
            smoothed[np.ix_(rows, own)] = softmax(totals)
        else:
            pending += [step for step in _steps(part, data, rows, weights) if len(step[1])]
    if len(forked := (winners < 0).nonzero()[0]):
        winners[forked] = first_maximum(plain[forked])
        moved = forked[(plain[forked] != smoothed[forked]).any(axis=1)]
        smoothed[moved] = lifted(smoothed[moved], winners[moved])
    return smoothed, winners


def _steps(
    part: Split | FirstMatch, data: Dataset, rows: Ints, weights: Floats
) -> Iterator[tuple[Part, Ints, Floats]]:
    """Yield each part directly below, with the rows that come to it and their weights there."""
    matcher, is_left = Matcher(part.schema, data, rows), np.ones(len(rows), dtype=bool)
    tests: list[Sequence[Condition]] = [rule.conditions for rule in rules_in(part)]
    if isinstance(part, Split):
        tests = [[condition] for condition, _ in part.branches]
    for conditions, below in zip(tests, parts_in(part), strict=False):
        takes = matcher.meets(conditions) & is_left
        is_left &= ~takes
        yield below, rows[takes], weights[takes]
    if part.otherwise is not None:
        yield part.otherwise, rows[is_left], weights[is_left]
    elif isinstance(part, Split) and part.shares is not None:
        for (_, below), share in zip(part.branches, part.shares, strict=True):
            if share > 0:
                yield below, rows[is_left], weights[is_left] * share
    elif isinstance(part, Split) and is_left.any():
        problem = f"No branch takes the {quoted(part.feature)} of {is_left.sum():,} of the rows."
        raise DataError(problem, column=part.feature)
