"""Keep users' text from running as a formula when a spreadsheet opens our CSV."""

from __future__ import annotations

import re

_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@＋－＝＠]")
# A number is no formula, and neither are signs with nothing that they could call or refer to.
_HARMLESS = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?%?|=|[-+@][-+@:;,.~^*/\\`_?]*")


def as_text_cell(cell: object) -> str:
    """Return a cell for CSV, with an apostrophe before what a spreadsheet would run.

    None is an empty cell. A number such as ``-1.5`` and a sign such as ``@`` are kept.
    """
    text = "" if cell is None else str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
