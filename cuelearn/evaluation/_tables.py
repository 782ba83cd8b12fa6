"""What every result can do, the one class for plain results, and the words for figures."""

from __future__ import annotations

import io
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import Factory, evolve, frozen

from cuelearn._errors import Option, SettingError, quoted, suggestion
from cuelearn._files import PathLike, write_text
from cuelearn._settings import NONE, STRING, Allowed
from cuelearn.data import write_columns, write_header
from cuelearn.evaluation._markup import Block, as_html, as_latex, as_markdown, as_text

_LABEL = Allowed(
    "letters, digits and :._-",
    lambda value: isinstance(value, str) and bool(re.fullmatch(r"[\w:.-]+", value)),
)


class Tabular(ABC):
    """A result that prints as a table, shows in Jupyter, and converts to other forms."""

    __iter__ = None  # or Python would loop over a result's named items by number

    @abstractmethod
    def to_records(self) -> list[dict[str, Any]]:
        """Return one plain dict for each row, with rates as unrounded fractions."""

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """Return the paragraphs and tables that a reader sees."""

    def to_csv(self, path: PathLike | None = None) -> str:
        """Return the records as CSV, whose text stays text in a spreadsheet.

        Args:
            path: A file to write it to as well.
        """
        records, text = self.to_records(), io.StringIO()
        names = dict.fromkeys(key for record in records for key in record) or self._keys()
        write_header(text, names)
        write_columns(text, [[_csv_cell(record.get(key)) for record in records] for key in names])
        return _saved(text.getvalue(), path)

    def to_markdown(self, path: PathLike | None = None, *, caption: str | None = None) -> str:
        """Return what is printed, as Markdown.

        Args:
            path: A file to write it to as well.
            caption: Plain text to put above the first table, as ``Table: ...``, which Pandoc reads.
        """
        (STRING | NONE).check(caption, "caption", "to_markdown")
        return _saved(as_markdown(self._blocks(), caption) + "\n", path)

    def to_latex(
        self, path: PathLike | None = None, *, caption: str | None = None, label: str | None = None
    ) -> str:
        r"""Return what is printed, as LaTeX that loads no package. IPA uses the tipa font.

        Args:
            path: A file to write it to as well.
            caption: Plain text. With it, the whole is a floating ``table`` with this caption.
            label: The name by which ``\ref`` finds that table.
        """
        (STRING | NONE).check(caption, "caption", "to_latex")
        (_LABEL | NONE).check(label, "label", "to_latex")
        if caption is None and label is not None:
            raise SettingError(Option("label"), " needs a ", Option("caption"), " to refer to.")
        return _saved(as_latex(self._blocks(), caption, label) + "\n", path)

    def __str__(self) -> str:
        return as_text(on_screen(self._blocks()))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        body = as_html(on_screen(self._blocks()))
        # Without these classes, a notebook would typeset what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'

    def _keys(self) -> Iterable[str]:
        """Return the header of a CSV file without records."""
        return ()


@frozen(eq=False, repr=False)
class Table(Tabular):
    """A plain result. It prints as a table, shows in Jupyter, and converts to other forms.

    The function that returns one names its further attributes, and the keys of its records.
    ``len`` counts the records.
    """

    _records: Sequence[Mapping[str, Any]]
    _shown: Sequence[Block]
    _facts: Mapping[str, Any] = Factory(dict)
    _header: Sequence[str] = ()
    """The keys of the records, for a result that may have none."""

    def to_records(self) -> list[dict[str, Any]]:
        return [dict(record) for record in self._records]

    def __len__(self) -> int:
        return len(self._records)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._facts:
            raise AttributeError(f"This table has no attribute {name!r}.")
        return self._facts[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._facts]

    def _blocks(self) -> list[Block]:
        return list(self._shown)

    def _keys(self) -> Iterable[str]:
        return self._header


class UnknownName(SettingError, KeyError):
    """A result has nothing under this name."""

    __str__ = SettingError.__str__  # KeyError would put the message in quotes


def check_known(name: object, known: Sequence[object], noun: str) -> None:
    if name not in known:
        raise UnknownName(f"There is no {noun} {quoted(name)}. {suggestion(name, known)}")


def blocks_of(result: Tabular) -> list[Block]:
    """Return the paragraphs and grids that a reader sees of a result."""
    return result._blocks()


def on_screen(blocks: Iterable[Block], rest: str = "to_records() has") -> Iterator[Block]:
    """Yield what a terminal or a notebook shows: long tables are cut short."""
    for block in blocks:
        if isinstance(block, str) or len(block.rows) <= (block.most_on_screen or math.inf):
            yield block
        else:
            shown = block.rows[: block.most_on_screen]
            yield evolve(block, rows=shown)
            yield f"... and {len(block.rows) - len(shown):,} more; {rest} them all."


def percent(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{100 * rate:.1f}%"


def defined(number: float) -> float | None:
    """Return a number for a record, where None stands for NaN."""
    return None if math.isnan(number) else number


def cell_text(value: object) -> str:
    """Return a user's value for a table: ``?`` if it is missing."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "?" if value is None else str(value)


def probability(p: float | None) -> str:
    return "-" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p_value: float) -> str:
    shown = probability(p_value)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"


def amount(number: float | None) -> str:
    """Return a count, a weight or a mean size, with a decimal only if it has one."""
    return "-" if number is None else f"{number:,.1f}".removesuffix(".0")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def _saved(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_text(path, text)
    return text


def _csv_cell(value: object) -> str:
    if isinstance(value, list):  # a sequence's labels
        return " ".join(map(str, value))
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
