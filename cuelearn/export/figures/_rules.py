"""List a model as rules or terms, one to a row: in a table, or in a chart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve

from cuelearn._settings import integer
from cuelearn.evaluation import Grid, Table, amount, percent
from cuelearn.export._common import exportable, share_interval
from cuelearn.export.figures._axes import PLAIN_TEXT, axes, rates_along
from cuelearn.export.figures._outline import Labeller
from cuelearn.export.figures._tree import on_lines
from cuelearn.models import (
    Condition,
    Leaf,
    Part,
    Rule,
    Split,
    Sum,
    conditions_text,
    literal,
    parts_in,
    points_text,
    simplified,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINE_LENGTH, _MOST_LINES = 58, 4
_DARK, _LIGHT = "#14456e", "#f6c667"


class _Row(NamedTuple):
    rule: Rule
    bare: str = ""  # what stands for a rule without conditions
    coverage: float | None = None

    @property
    def share(self) -> tuple[float, float, float] | None:
        """The share of its cases that has its class, and the ends of the interval."""
        if not (covered := self.rule.covered):
            return None
        share = 1 - (self.rule.errors or 0) / covered
        return share, *share_interval(share, covered)


def to_table(model: Any) -> Table:
    """List a model's terms, rules or leaves as a table, for Markdown, LaTeX or CSV.

    Args:
        model: A readable model, or a learner that has fitted one.

    Returns:
        A table whose records have ``if`` and ``class``. A term's also have ``points``, and
        ``coverage``, the share of the training rows that meet it. A rule's or a leaf's have
        ``cases``, ``correct``, and the ``low`` and ``high`` ends of that share's 95% interval.

    Example:
        >>> from cuelearn import export, parse_model
        >>> card = parse_model("start with b 0\\nif x > 1 then a +2")
        >>> print(export.to_table(card))
        if     class  points
        start  a           0
        start  b           0
        x > 1  a          +2
    """
    rows = list(_rows(exportable(model).view))
    records: list[dict[str, Any]] = []
    cells: list[dict[str, str]] = []
    for row in rows:
        rule, (share, low, high) = row.rule, row.share or (None, None, None)
        test = conditions_text(rule.conditions) if rule.conditions else row.bare
        records.append({"if": test, "class": rule.label})
        cells.append(
            {"if": test, "class": rule.label if type(rule.label) is str else literal(rule.label)}
        )
        if rule.points is not None:
            records[-1] |= {"points": rule.points, "coverage": row.coverage}
            cells[-1]["points"] = points_text(rule.points)
        else:
            records[-1] |= {"cases": rule.covered, "correct": share, "low": low, "high": high}
        if row.coverage is not None and rule.conditions:
            cells[-1]["of all cases"] = percent(row.coverage)
        if row.share:
            interval = "{:.1%} to {:.1%}".format(*row.share[1:])
            shown = {"cases": amount(rule.covered), "correct": percent(row.share[0])}
            cells[-1] |= shown | {"95% interval": interval}
    header, keys = (list(dict.fromkeys(k for row in own for k in row)) for own in (cells, records))
    grid = Grid(header, [[row.get(name, "") for name in header] for row in cells], n_labels=2)
    return Table([{key: record.get(key) for key in keys} for record in records], [grid])


def plot_rules(model: Any, *, max_rules: int = 30, ax: Any = None) -> Figure:
    """Draw a scorecard's terms as bars of points, or rules with the share that each gets right.

    Args:
        model: A readable model, or a learner that has fitted one.
        max_rules: The most rows. Of more terms, those that move the totals most are drawn; of
            more rules, those with the most cases.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib figure.

    Example:
        >>> from cuelearn import export, parse_model
        >>> figure = export.plot_rules(parse_model("start with b 0\\nif x > 1 then a +2"))
    """
    model = exportable(model)
    integer(at_least=1).check(max_rules, "max_rules", "plot_rules")
    every = [row for row in _rows(model.view) if row.rule.points != 0] or [*_rows(model.view)]
    kept = sorted(range(len(every)), key=lambda place: -_strength(every[place]))[:max_rules]
    rows, labeller = [every[place] for place in sorted(kept)], Labeller(model)
    tests = [" and ".join(map(labeller.test, row.rule.conditions)) or row.bare for row in rows]
    tests = [on_lines(test, min(1 + len(test) // _LINE_LENGTH, _MOST_LINES)) for test in tests]
    heights = [1.6 + test.count("\n") for test in tests]
    places = [sum(heights[:n]) + height / 2 for n, height in enumerate(heights)]
    figure, ax = axes(ax, 7.5, 0.9 + 0.145 * sum(heights), layout="constrained")
    is_sum = any(row.rule.points is not None for row in rows)
    names = [labeller.label(row.rule.label) for row in rows]
    for place, row in zip(places, rows, strict=True):
        if points := row.rule.points:
            ax.barh(place, points, 1.1, color=_DARK if points > 0 else _LIGHT, ec="0.1", lw=0.5)
        elif row.share and not is_sum:
            ax.plot(row.share[1:], [place] * 2, color=_DARK, lw=1.2, clip_on=False)
            ax.plot(row.share[0], place, "o", color=_DARK, markersize=4.5, clip_on=False)
    ax.set_yticks(places, tests, fontsize=8, **PLAIN_TEXT)
    ax.set_ylim(sum(heights), 0)
    ax.grid(axis="y", color="0.9", lw=0.5)
    ax.set_axisbelow(True)
    right = ax.secondary_yaxis("right")
    notes = [f"{name} {_figure(row.rule)}".strip() for name, row in zip(names, rows, strict=True)]
    right.set_yticks(places, notes, fontsize=8, **PLAIN_TEXT)
    for side in (ax, right):
        side.tick_params(axis="y", length=0, pad=7)
        side.spines[["left", "right"]].set_visible(False)
    if is_sum:
        ax.axvline(0, color="0.1", lw=0.7)
        ax.set_xlabel("points (log odds)")
    else:
        ax.set_xlim(0, 1)
        rates_along(ax.xaxis, "correct, with its 95% interval")
    if len(rows) < len(every):
        ax.set_title(f"{len(rows):,} of {len(every):,} lines", loc="right", fontsize="small")
    return figure


def _figure(rule: Rule) -> str:
    if rule.points is not None:
        return points_text(rule.points)
    return "" if rule.covered is None else f"({amount(rule.covered)} cases)"


def _strength(row: _Row) -> float:
    if row.rule.points is None:
        return row.rule.covered or 0
    share = 0.5 if row.coverage is None or not row.rule.conditions else row.coverage
    return abs(row.rule.points) * float((share * (1 - share)) ** 0.5)


def _rows(view: Part) -> Iterator[_Row]:
    """Yield each term, rule and leaf in its order, after the tests that lead to it."""
    pending: list[tuple[Part, tuple[Condition, ...], str]] = [(view, (), "always")]
    while pending:
        part, path, bare = pending.pop()
        if isinstance(part, Leaf):
            yield _Row(Rule(path, part.label, part.counts), bare)
        elif isinstance(part, Split):
            tests = [condition for condition, _ in part.branches]
            steps = [*([test] for test in tests), [test.opposite() for test in tests]]
            below = zip(parts_in(part), steps, strict=False)
            pending += reversed([(each, simplified((*path, *own)), bare) for each, own in below])
        elif isinstance(part, Sum):
            shares: Any = part.coverage or [None] * len(part.terms)
            for term, share in zip(part.terms, shares, strict=True):
                yield _Row(evolve(term, conditions=(*path, *term.conditions)), "start", share)
        else:
            yield from (_Row(evolve(r, conditions=(*path, *r.conditions))) for r in part.rules)
            pending.append((part.otherwise, path, "otherwise"))
