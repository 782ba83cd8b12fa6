"""Write paragraphs and grids as text, HTML, Markdown or LaTeX. Users' text stays as it is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from attrs import frozen

from cuelearn._errors import one_line

_WIDEST_LABEL = 60
_LOST_SPACE = r"(?<!\S) | $"  # both Markdown and TeX drop these
_MARKDOWN_SIGNS = re.compile(
    r"""[\\`*\[\]<>|&~$#@^"']|(?<![^\W_])_|_(?![^\W_])"""
    r"|(?<=-)-|(?<=\.)\."  # dashes and an ellipsis
    r"|:(?=//|[\w+-]+:)|(?<=www)\."  # links and emoji
)
_MARKDOWN_OPENING = re.compile(r"^(\(?\w+(?=[.)] )|[Tt]able(?=:)|(?=[-+:%]))(.)")

_LATEX_SIGNS = (
    {sign: "\\" + sign for sign in "&%$#_{} "}
    | {sign: f"{{{sign}}}" for sign in "[]*-,"}  # they would belong to \\, or form a ligature
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",  # the usual text font has only curly ones
        "±": r"$\pm$",
        "×": r"$\times$",
    }
)
_LATEX_PIECES = re.compile(
    rf"[^ -~][\u0300-\u036f]*|.[\u0300-\u036f]+|(?<=-)-|(?<=,),|{_LOST_SPACE}"
    r"""|[][&%$#_{}*\\~^<>|'`"]"""
)
_NEEDS_A_FONT = re.compile(r"[^\n -\u017f\u2013\u2014\u2018\u2019\u201c\u201d\u2026€]")
# \cueipa{letter}{the same in the tipa font} takes the first where the document's font has an esh.
_IPA_MACROS = r"""\DeclareFontFamily{U}{cueipa}{}\DeclareFontShape{U}{cueipa}{m}{n}{<->tipa10}{}
\protected\def\cueipa#1#2{\ifnum0\ifdefined\Umathcode\iffontchar\font643 1\fi\fi>0 #1\else
  {\usefont{U}{cueipa}{m}{n}#2}\fi}
\def\cuebelow#1#2{\oalign{#2\crcr\hidewidth\vbox to.2ex{\hbox{\char#1}\vss}\hidewidth}}"""
_IPA_LETTER = re.compile(r"\\cueipa\{(.+?)\}")


def _slots(runs: dict[int, str]) -> dict[str, int]:
    """Return each character's place in the tipa font, from runs of them. A space is a gap."""
    places = ((sign, first + n) for first, run in runs.items() for n, sign in enumerate(run))
    return {sign: place for sign, place in places if sign != " "}


_IPA_LETTERS = _slots(
    {
        33: "ǃˈ    ʼ",
        48: "ʉɨʌɜɥɐɒɤɵɘːˑ‿",
        64: "əɑβɕðɛɸɣɦɪʝʁʎɱŋɔʔʕɾʃθʊʋɯχʏʒ",
        94: "\u031a",
        97: "abcdefɡhijklmnopqrstuvwxyzǁǀǂ˞ˌ",
        147: "‖↓↑↗↘",
        161: "đ",
        179: "ƫ ʦ",
        195: "ʤɚ ɞɝ ʛɧʜɩ  ʟɮɷ   ɺ ɶ ʧ  ʡʢ",
        224: "ʙɓɗɖɠɢæçħɟʄɫɬɭɰɳɴɲʘɽɹɻʀœøʂʈʍʐʑþ",
    }
) | {"g": 165}
_IPA_ABOVE = _slots(
    {0: "\u0300\u0301\u0302\u0303\u0308\u030b\u030a\u030c\u0306\u0304\u0307\u0327\u0328\u030f"}
)
_IPA_BELOW = _slots(
    {
        3: "\u0330\u0324 \u0325\u032c\u032e\u0320\u0323",
        16: "\u032f\u032a\u033a\u033b\u0339\u031c \u033c",
        27: "\u031f\u031d\u031e\u0318\u0319",
        34: "\u0329",
    }
) | {"\u0331": 9}
_IPA_TIES = {"\u0361": r"\raise1.1ex\hbox{\char62}", "\u035c": r"\lower1ex\hbox{\char60}"}
_IPA_TONES = "˩˨˧˦˥"


@frozen
class Grid:
    """Cells that are ready to show. The first ``n_labels`` columns are words, the rest figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    most_on_screen: int | None = None
    """A terminal or a notebook shows only this many rows; a document gets them all."""
    n_notes: int = 0
    """So many last columns are words again. They may wrap, and the very last is never cut."""

    def is_words(self, column: int) -> bool:
        return not self.n_labels <= column < len(self.header) - self.n_notes

    @classmethod
    def of_columns(
        cls, columns: Iterable[tuple[str, Iterable[str]]], n_labels: int = 1, n_notes: int = 0
    ) -> Grid:
        """Return the table with these (heading, cells) columns."""
        header, cells = zip(*columns, strict=True)
        return cls(header, list(zip(*cells, strict=True)), n_labels, n_notes=n_notes)


Block: TypeAlias = Grid | str
"""A table, or a paragraph."""


def shortened(text: str, longest: int = _WIDEST_LABEL) -> str:
    """Return text without its middle if it is long, as similar names differ at either end."""
    if len(text) <= longest:
        return text
    kept = (longest - 3) // 2
    return f"{text[:kept]}...{text[-kept:]}"


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(one_line(b) if isinstance(b, str) else _text_table(b) for b in blocks)


def as_html(blocks: Iterable[Block]) -> str:
    return "\n\n".join(
        f"<p>{_html(b)}</p>" if isinstance(b, str) else _html_table(b) for b in blocks
    )


def as_markdown(blocks: Iterable[Block], caption: str | None) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, str):  # it must not begin like a list or a caption
            parts.append(_MARKDOWN_OPENING.sub(r"\1\\\2", _markdown(block.strip())))
            continue
        if caption is not None:
            parts.append(f"Table: {_markdown(caption)}")
            caption = None
        parts.append(_markdown_table(block))
    return "\n\n".join(parts)


def as_latex(blocks: Iterable[Block], caption: str | None, label: str | None) -> str:
    parts = [_latex(b) if isinstance(b, str) else _latex_table(b) for b in blocks]
    text = "\n\n".join(parts)
    if caption is not None:
        title = rf"\caption{{{_latex(caption)}}}" + (rf"\label{{{label}}}" if label else "")
        if _IPA_LETTER.search(title):  # a list of tables comes before the macros
            title = title.replace("{", f"[{_latex(ascii(caption)[1:-1])}]{{", 1)
        body = "\n\n\\smallskip\n".join(parts)
        text = "\n".join([r"\begin{table}", r"\centering", title, body, r"\end{table}"])
    if _NEEDS_A_FONT.search(_IPA_LETTER.sub("", text)):
        # Without this setting, XeLaTeX leaves out what its font lacks.
        note = "% This needs XeLaTeX or LuaLaTeX, and a font that has all of its letters."
        text = "\n".join([note, r"{\tracinglostchars=3", text, "}"])
    return f"{_IPA_MACROS}\n{text}" if _IPA_LETTER.search(text) else text


def _width(text: str) -> int:
    """Return the number of terminal cells that text takes."""
    if text.isascii():
        return len(text)
    visible = [c for c in text if unicodedata.category(c) not in ("Mn", "Me")]
    return len(visible) + sum(unicodedata.east_asian_width(c) in "WF" for c in visible)


def _aligned(table: Grid, rows: list[list[str]]) -> list[list[str]]:
    """Return a table's written header and rows, with each column padded to one width."""
    for column in range(len(table.header)):
        width = max(_width(row[column]) for row in rows)
        for row in rows:
            gap = " " * (width - _width(row[column]))
            row[column] = row[column] + gap if table.is_words(column) else gap + row[column]
    return rows


def _escaped(table: Grid, escape: Callable[[str], str]) -> list[list[str]]:
    """Return the header and the rows for a document, where figures need no spaces to line up."""
    rows = [
        [
            escape(cell if table.is_words(n) else " ".join(cell.split()))
            for n, cell in enumerate(row)
        ]
        for row in table.rows
    ]
    return _aligned(table, [list(map(escape, table.header)), *rows])


def _text_table(table: Grid) -> str:
    cut = len(table.header) - (table.n_notes > 0)
    rows = [list(map(one_line, row)) for row in (table.header, *table.rows)]
    rows = [[*map(shortened, row[:cut]), *row[cut:]] for row in rows]
    return "\n".join("  ".join(row).rstrip() for row in _aligned(table, rows))


def _html(text: str) -> str:
    from html import escape

    return escape(one_line(text))


def _html_table(table: Grid) -> str:
    styles = [
        f"text-align: {'left' if table.is_words(column) else 'right'}; white-space: "
        + ("pre" if column < len(table.header) - table.n_notes else "pre-wrap")
        for column in range(len(table.header))
    ]

    def line(row: Sequence[str], tag: str) -> str:
        cells = (
            f'<{tag} style="{style}">{_html(cell)}</{tag}>'
            for cell, style in zip(row, styles, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "\n".join(line(row, "td") for row in table.rows)
    return (
        f"<table>\n<thead>{line(table.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    )


def _markdown(text: str) -> str:
    return re.sub(_LOST_SPACE, "&#32;", _MARKDOWN_SIGNS.sub(r"\\\g<0>", one_line(text)))


def _markdown_table(table: Grid) -> str:
    header, *rows = _escaped(table, _markdown)
    dashes = ["-" * max(_width(cell) - 1, 2) for cell in header]
    rule = [":" + d if table.is_words(column) else d + ":" for column, d in enumerate(dashes)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _latex_table(table: Grid) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _escaped(table, _latex))
    columns = "".join("l" if table.is_words(n) else "r" for n in range(len(table.header)))
    lines = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])


def _latex(text: str) -> str:
    composed = unicodedata.normalize("NFC", one_line(text))
    return _LATEX_PIECES.sub(lambda piece: _latex_letter(piece[0]), composed)


def _latex_letter(letter: str) -> str:
    """Return a sign, or a letter with its diacritics, as LaTeX."""
    base, *marks = list(unicodedata.normalize("NFD", letter))
    is_usual = len(letter) == 1 and letter < "\u0180" and "\u0328" not in marks  # an ogonek is not
    if (is_usual and base not in "ðþŋħđ") or (drawn := _in_tipa(base, marks)) is None:
        return _LATEX_SIGNS.get(letter[0], letter[0]) + letter[1:]
    return rf"\cueipa{{{letter}}}{{{drawn}}}"


def _in_tipa(base: str, marks: list[str]) -> str | None:
    """Return TeX that draws a letter of the IPA in the tipa font; None for any other letter."""
    if base in _IPA_TONES:
        return rf"\rule[{0.37 * _IPA_TONES.index(base):g}ex]{{.3em}}{{.4pt}}\rule{{.4pt}}{{1.57ex}}"
    is_raised = unicodedata.decomposition(base).startswith("<super>")
    if (slot := _IPA_LETTERS.get(unicodedata.normalize("NFKC", base))) is None:
        return None
    above = [_IPA_ABOVE[mark] for mark in marks if mark in _IPA_ABOVE]
    drawn = rf"\char{slot}"
    if above:
        drawn = rf"\accent{above[0]}" + (r"\char25" if base == "i" else drawn)  # without its dot
        drawn += "".join(rf"\llap{{\raise.45ex\hbox{{\char{each}}}}}" for each in above[1:])
    for mark in marks:
        if mark in _IPA_BELOW:
            drawn = rf"\cuebelow{{{_IPA_BELOW[mark]}}}{{{drawn}}}"
        elif mark in _IPA_TIES:
            drawn += rf"\makebox[0pt]{{{_IPA_TIES[mark]}}}"
        elif mark in _IPA_LETTERS:
            drawn += rf"\char{_IPA_LETTERS[mark]}"
        elif mark not in _IPA_ABOVE:
            return None
    return rf"\textsuperscript{{{drawn}}}" if is_raised else drawn
