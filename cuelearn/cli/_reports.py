"""Print one or more results as text, CSV, Markdown or LaTeX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from cuelearn.cli._parsing import Arguments, Parser, add_output, print_output
from cuelearn.evaluation import Block, Tabular

_FORMATS: dict[str, Callable[[Tabular], str]] = {
    "text": str,
    "csv": Tabular.to_csv,
    "markdown": Tabular.to_markdown,
    "latex": Tabular.to_latex,
}
_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}


@frozen(repr=False)
class Report(Tabular):
    """The paragraphs, tables and records of several results, one after another."""

    blocks: Sequence[Block]
    records: Sequence[dict[str, Any]] = ()

    def to_records(self) -> list[dict[str, Any]]:
        return list(self.records)

    def _blocks(self) -> list[Block]:
        return list(self.blocks)


def add_report(parser: Parser) -> None:
    add_output(parser)
    parser.add_argument(
        "--format", choices=_FORMATS, help="default: by the output's extension, or else text"
    )


def print_report(arguments: Arguments, result: Tabular) -> None:
    implied = _SUFFIXES.get(Path(arguments.output or "").suffix.lower(), "text")
    print_output(arguments, _FORMATS[arguments.format or implied](result))
