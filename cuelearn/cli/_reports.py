"""Print one or more results as text, CSV, Markdown or LaTeX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen

from cuelearn._errors import SettingError, warn
from cuelearn._files import suffix_of
from cuelearn.cli._parsing import Arguments, Parser, add_output, given, print_output
from cuelearn.evaluation import Block, Tabular

_FORMATS: dict[str, Callable[..., str]] = {
    "text": str,
    "csv": Tabular.to_csv,
    "markdown": Tabular.to_markdown,
    "latex": Tabular.to_latex,
}
_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_MISLEADING = (".html", ".htm", ".tsv", ".json")


@frozen(repr=False)
class Report(Tabular):
    """The paragraphs, tables and records of several results, one after another."""

    blocks: Sequence[Block]
    records: Sequence[dict[str, Any]] = ()

    def to_records(self) -> list[dict[str, Any]]:
        return list(self.records)

    def _blocks(self) -> list[Block]:
        return list(self.blocks)

    def _and_more(self, hidden: int) -> str:
        return f"... and {hidden:,} more; --format markdown shows them all."


def add_report(parser: Parser) -> None:
    add_output(parser)
    parser.add_argument(
        "--format", choices=_FORMATS, help="default: by the output's extension, or else text"
    )
    parser.add_argument("--caption", metavar="TEXT", help="for a Markdown or LaTeX table")
    parser.add_argument("--label", metavar="NAME", help="the label of a LaTeX table with a caption")


def chosen_format(arguments: Arguments, usual: str = "text") -> str:
    """Return the format that was asked for, if it can take the other flags."""
    name = arguments.format or _SUFFIXES.get(suffix_of(arguments.output or ""), usual)
    if arguments.caption is not None and name not in ("markdown", "latex"):
        raise SettingError("--caption needs --format markdown or latex.")
    if arguments.label is not None and (name != "latex" or arguments.caption is None):
        raise SettingError("--label needs --format latex and a --caption.")
    return name


def print_report(arguments: Arguments, result: Tabular) -> None:
    name, suffix = chosen_format(arguments), suffix_of(arguments.output or "")
    if arguments.format is None and suffix in _MISLEADING:
        page = " For a web page, pass --report." * ("report" in arguments and "htm" in suffix)
        warn(
            f"this gets plain text, whatever its name. Tables go to {', '.join(_SUFFIXES)}.{page}",
            file=arguments.output,
        )
    write = _FORMATS[name]
    print_output(arguments, write(result, **given(arguments, "caption", "label")))
