"""Make a scorecard shorter: join values with like points, and drop the terms that do little.

Both go by the loss near its least: moving the points by d raises it by d·H·d / 2, where H has the
sum of the curvatures of the cells that each two terms share. A step's price is in nats.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cuelearn._arrays import Bools, Floats, Ints, gather, totals
from cuelearn.data import NominalColumn, Value
from cuelearn.learners.scorecard._fitting import Cells, Term
from cuelearn.learners.scorecard._table import Body, Table
from cuelearn.models import among

_DROP_PRICE, _JOIN_PRICE = 0.02, 0.3
_RISE = 1.5  # of the price, from one card to the next smaller
_PRIOR = 0.05  # added to each curvature, which is near 0 for a term whose rows are all right
_OVERLAP = 0.05  # the share of a word's rows that may have another word of its line
_REDUNDANT = 1e-3  # the share of a term's curvature that the others leave unexplained
_MOST_COMPARED = 200  # terms of a class, the weakest first
_BLOCK = 1 << 14

_Family: TypeAlias = tuple[Body, str, int]
"""Terms that differ only in the values that they name: their other conditions, feature, class."""


class _Line(NamedTuple):
    """Values or words that get the same points."""

    points: float
    curvature: float
    penalty: float
    members: list[Any]


def of_sizes(table: Table, terms: list[Term], sizes: Sequence[int]) -> list[list[Term]]:
    """Return fitted terms for each size. A size gets the same ones whatever the others are."""
    price, found = _DROP_PRICE, {}
    terms = _shorter(table, _shorter(table, terms, price), price)
    n_starts = sum(not term.body for term in terms)
    for size in sorted(sizes, reverse=True):
        while len(terms) > size + n_starts:
            fewer = _shorter(table, terms, price * _RISE)
            if len(fewer) < size + n_starts:
                break
            terms, price = fewer, price * _RISE
        found[size] = terms
        while (excess := len(found[size]) - size - n_starts) > 0:
            found[size] = _thinned(table, found[size], math.inf, excess)
    return [found[size] for size in sizes]


def _shorter(table: Table, terms: list[Term], price: float) -> list[Term]:
    terms = _joined(Cells(table, terms), terms, max(price, _JOIN_PRICE))
    return _thinned(table, Cells(table, terms).fit(terms), price, len(terms))


def _joined(cells: Cells, terms: Sequence[Term], price: float) -> list[Term]:
    """Return the terms with one line for the values of a family that have like points."""
    table = cells.table

    def families(term: Term) -> Iterator[_Family]:
        for place, condition in enumerate(term.body):
            is_naming = condition.operator in ("=", "in", "has", "has any of")
            if is_naming and not table.schema.feature(condition.feature).ordered:
                yield term.body[:place] + term.body[place + 1 :], condition.feature, term.label

    sizes = Counter(family for term in terms for family in families(term))
    members = defaultdict[_Family | None, list[Term]](list)
    for term in terms:
        members[max(families(term), key=sizes.__getitem__, default=None)].append(term)
    found: dict[tuple[Body, int], Term] = {}
    for family, own in members.items():
        for term in _rejoined(cells, family, own, price) if family and len(own) > 1 else own:
            points = term.points + (found[term[:2]].points if term[:2] in found else 0)
            found[term[:2]] = term.with_points(points)
    return list(found.values())


def _rejoined(cells: Cells, family: _Family, terms: Sequence[Term], price: float) -> Iterator[Term]:
    (context, name, label), table = family, cells.table
    column = table.columns[name]
    named = [next(c for c in term.body if c not in context).operands for term in terms]
    if isinstance(column, NominalColumn):
        lines = _clusters(_value_lines(cells, family, column, terms, named), price)
    else:
        lines = []
        for term, words in zip(terms, named, strict=True):
            curvature = gather(cells.curvatures, cells.of(term.body, label)).sum() + _PRIOR
            line = _Line(term.points, curvature, term.penalty, list(words))
            lines.append(line._replace(members=[(line, table.rows(term.body))]))
        lines = [part for line in _clusters(lines, price) for part in _apart(line, len(table))]
    for line in lines:
        is_text = not isinstance(column, NominalColumn)
        order = sorted(set(line.members), key=str if is_text else column.feature.codes.__getitem__)
        body = table.body((*context, among(name, order, is_text=is_text)))
        yield Term(body, label, 0.0, line.penalty, 0).with_points(line.points)


def _value_lines(
    cells: Cells,
    family: _Family,
    column: NominalColumn,
    terms: Sequence[Term],
    named: Sequence[Sequence[Value]],
) -> list[_Line]:
    """Return a line for each value, with what all the terms that name it give it together."""
    points, penalties = defaultdict[Value, float](float), defaultdict[Value, float](float)
    for term, values in zip(terms, named, strict=True):
        for value in values:
            points[value] += term.points
            penalties[value] += term.penalty * term.sign / len(values)
    reached, feature = cells.of(family[0], family[2]), column.feature
    codes = gather(column.codes, gather(cells.row, reached)) + 1
    curvatures = totals(codes, gather(cells.curvatures, reached), len(feature.values) + 1) + _PRIOR
    return [
        _Line(points[value], curvatures[feature.codes[value] + 1], abs(penalties[value]), [value])
        for value in points
    ]


def _together(one: _Line, other: _Line) -> _Line:
    """Return the line of both. It takes over the longer list of members."""
    curvature = one.curvature + other.curvature
    points = (one.points * one.curvature + other.points * other.curvature) / curvature
    shorter, longer = sorted((one.members, other.members), key=len)
    longer += shorter
    return _Line(points, curvature, one.penalty + other.penalty, longer)


def _clusters(given: Sequence[_Line], price: float) -> list[_Line]:
    """Join neighbours in points, the cheapest first: that loses (a − b)² / (2/h_a + 2/h_b)."""
    lines = dict(enumerate(sorted(given, key=lambda line: line.points)))
    after, before = [place + 1 for place in lines] + [0], [place - 1 for place in lines] + [0]

    def loss(left: int) -> float:
        one, other = lines.get(left), lines.get(after[left])
        if one is None or other is None or one.points * other.points <= 0:
            return math.inf
        return (one.points - other.points) ** 2 / (2 / one.curvature + 2 / other.curvature)

    waiting = sorted((loss(left), left) for left in lines)
    while waiting and waiting[0][0] < price:
        lost, left = heapq.heappop(waiting)
        if lost == loss(left):
            lines[left] = _together(lines[left], lines.pop(after[left]))
            after[left] = after[after[left]]
            before[after[left]] = left
            for changed in (before[left], left):
                heapq.heappush(waiting, (loss(changed), changed))
    return [line for line in lines.values() if abs(line.points) > 1e-9]


def _apart(alike: _Line, n_rows: int) -> list[_Line]:
    """Split words with like points into lines whose words seldom meet: a line counts only once."""
    lines: list[_Line] = []
    taken: list[Bools] = []
    for line, rows in sorted(
        alike.members, key=lambda m: (-round(m[0].curvature, 6), m[0].members)
    ):
        place = next((n for n, own in enumerate(taken) if own[rows].mean() <= _OVERLAP), len(lines))
        if place < len(lines):
            lines[place] = _together(lines[place], line)
        else:
            lines.append(line)
            taken.append(np.zeros(n_rows, dtype=bool))
        taken[place][rows] = True
    return lines


def _thinned(table: Table, terms: Sequence[Term], price: float, most: int) -> list[Term]:
    """Drop at ``most`` so many terms, the cheapest first, and fit the rest."""
    cells, steps, states = Cells(table, terms), [], {}
    by_label = defaultdict[int, list[Term]](list)
    for term in terms:
        by_label[term.label].append(term)
    for label, own in by_label.items():
        reached = [cells.of(term.body, label) for term in own]
        # At the usual price only small terms go, for which the curvature is right.
        factors = [cells.steepness(t) if t.body and price > _DROP_PRICE else 1 for t in own]
        alone = [
            factor * term.points**2 * gather(cells.curvatures, its).sum() if term.body else -1
            for term, its, factor in zip(own, reached, factors, strict=True)
        ]
        weak = np.argsort(np.round(alone, 6), kind="stable")[:_MOST_COMPARED].tolist()
        hessian = _hessian([reached[n] for n in weak], cells.curvatures)
        if price > _DROP_PRICE and len(by_label) > 1:
            hessian[0, 0] *= 1000  # or several classes would each count on becoming the default
        effects = np.array([table.design_effect(own[n].body) / factors[n] for n in weak])
        history, highest = [np.array([own[n].points for n in weak])], 0.0
        for lost, points in _drops(hessian, history[0], effects, price):
            steps.append((highest := max(highest, lost), label))
            history.append(points)
        states[label] = weak, history
    taken = Counter(label for _, label in sorted(steps)[:most])
    for label, (weak, history) in states.items():
        for n, points in zip(weak, history[taken[label]].tolist(), strict=True):
            by_label[label][n] = by_label[label][n].with_points(points)
    left = [term for own in by_label.values() for term in own if term.points or not term.body]
    return Cells(table, left).fit(left)


def _hessian(reached: Sequence[Ints], curvatures: Floats) -> Floats:
    """Return the (terms, terms) matrix H. The first term reaches every cell of the others."""
    every, hessian = reached[0], np.zeros((len(reached), len(reached)))
    places = [every.searchsorted(own) for own in reached]
    for start in range(0, len(every), _BLOCK):
        roots = np.sqrt(gather(curvatures, every[start : start + _BLOCK]))
        unit = max(roots.max(), 1)  # weights may be too large for 32 bits
        block = np.zeros((len(reached), len(roots)), dtype=np.float32)
        for row, own in zip(block, places, strict=True):
            inside = own[slice(*own.searchsorted([start, start + _BLOCK]))] - start
            row[inside] = roots[inside] / unit
        hessian += unit**2 * (block @ block.T).astype(np.float64)
    return hessian


def _drops(
    hessian: Floats, points: Floats, effects: Floats, price: float
) -> Iterator[tuple[float, Floats]]:
    """Yield what each next drop loses, and the points after it. The first term always stays.

    With V the inverse of H, dropping term i loses x_i² / 2V_ii once the others have moved by
    −x_i · V_i / V_ii. A term that the others can stand in for exactly goes first, at no price.
    """
    is_left, own = np.arange(len(points)) > 0, hessian.diagonal()
    for prior in (1e-9, _PRIOR):
        kept = np.append(True, is_left[1:])
        inverse = np.linalg.inv(hessian * np.outer(kept, kept) + np.diag(prior + 1e-4 * own))
        while is_left.any():
            variances = np.maximum(inverse.diagonal(), 1e-300)
            is_open = is_left if prior == _PRIOR else is_left & (variances * own > 1 / _REDUNDANT)
            losses = np.where(is_open, points**2 / (2 * variances * effects), math.inf)
            least = int(losses.round(6).argmin())
            if not is_open[least] or (prior == _PRIOR and losses[least] >= price):
                break
            shifts = inverse[least] / inverse[least, least]
            points = points - shifts * points[least]
            inverse -= np.outer(shifts, inverse[least])
            is_left[least] = False
            points[1:] *= is_left[1:]
            yield float(losses[least]), points
