"""Figures as Markdown, and their places in the manual."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

Table: TypeAlias = Sequence[Sequence[str]]
"""A header, and then the rows."""

ABSENT = "absent"


def figure(number: float, digits: int = 2) -> str:
    """Return a number with this many significant digits, or all those before the point."""
    decimals = digits - 1 - math.floor(math.log10(number)) if number > 0 else 0
    return f"{number:,.{max(decimals, 0)}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def ratio(numerator: float | None, denominator: float) -> str:
    return ABSENT if numerator is None else f"{figure(numerator / denominator)}×"


def megabytes(count: float | None) -> str:
    return ABSENT if count is None else f"{count / 1e6:,.0f} MB"


def tables_of(section: Callable[[Path], Iterable[Table]], shared: Path) -> list[Table]:
    return list(section(shared))


def markdown(table: Table) -> str:
    header, *rows = table
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def with_tables(page: str, name: str, tables: Iterable[Table]) -> str:
    """Return the page with the tables that follow its ``<!-- name -->`` lines replaced in turn."""
    fresh = list(map(markdown, tables))
    place = re.compile(rf"^(<!-- {re.escape(name)} -->\n)(?:\|.*\n)*", re.MULTILINE)
    if len(place.findall(page)) != len(fresh):
        raise ValueError(f"The page needs {len(fresh)} places marked <!-- {name} -->.")
    return place.sub(lambda match: f"{match[1]}{fresh.pop(0)}\n", page)
