"""Warn of numbers, dates and times that would be learned as categories or classes."""

from __future__ import annotations

import re
from itertools import islice

from cuelearn._errors import Option, Wording, listed, quoted, warn
from cuelearn.data._columns import NominalColumn
from cuelearn.data._schema import Feature

FEW_VALUES = 10

_NUMERAL = r"[-+−]?[$€£¥]?(?!0[0-9])([0-9][0-9,.]*|[.,][0-9]+)([eE][-+]?[0-9]+)?( ?[%$€£¥])?"
_TIME = r"[0-9]{1,2}(:[0-9]{2}){1,2}([.,][0-9]+)? ?([AaPp][Mm]|Z|[-+][0-9:]{2,5})?"
_DATE = r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}|[12][0-9]{3}-[01][0-9]"
_QUANTITIES = {
    "dates or times": re.compile(rf"({_DATE})([ T]{_TIME})?|{_TIME}"),
    "numbers": re.compile(_NUMERAL),
    "measurements": re.compile(r"[-+−]?[0-9]+([.,][0-9]+)? ?(m?s|k?Hz|dB|[ckm]?m|[km]?g|min|h)"),
}
_FRACTION = re.compile(r"-?[0-9]*\.[0-9]+")
_UNKNOWN = frozenset(["", "?", "-", "na", "n/a", "nan", "none", "null", "<na>", "nat"])
_MOST_CLASSES = 100
_MOST_STRAYS = 3  # a word such as Praat's --undefined-- is often why the numbers are strings


def check_for_quantities(feature: Feature, file: object = None) -> None:
    """Warn of a feature whose values are strings, though they have an order."""
    values = feature.values
    allowed = min(_MOST_STRAYS, len(values) // FEW_VALUES)
    for what, pattern in _QUANTITIES.items():
        strays = set(islice((v for v in values if not _is_one_of(pattern, v)), allowed + 1))
        if not values or len(strays) > allowed:
            continue
        known = [
            str(v) for v in values if v not in strays and str(v).strip().lower() not in _UNKNOWN
        ]
        if len(known) > FEW_VALUES or (len(known) > 2 and any(map(_FRACTION.fullmatch, known))):
            warn(
                f"{quoted(feature.name)} holds {what} as strings, such as {quoted(known[0])}, so "
                "they are categories without an order. Convert them to plain numbers, or pass ",
                Option("nominal", [feature.name]),
                Wording("" if file else " to Dataset.from_table"),
                ".",
                file=file,
                column=feature.name,
            )
        return


def _is_one_of(pattern: re.Pattern[str], value: object) -> bool:
    if not isinstance(value, str):
        return False
    return bool(pattern.fullmatch(value.strip())) or value.strip().lower() in _UNKNOWN


def check_for_regression(labels: NominalColumn, file: object = None) -> bool:
    """Warn of labels that are so many numbers that they seem to be amounts. Say if they are."""
    name, classes = labels.feature.name, labels.feature.values
    if len(classes) < _MOST_CLASSES and len(classes) <= max(2 * FEW_VALUES, len(labels) / 2):
        return False
    if not all(_QUANTITIES["numbers"].fullmatch(str(label)) for label in classes):
        return False
    warn(
        f"The labels are {len(classes):,} different numbers ({listed(classes[:3])}, ...), and each "
        "becomes a class: cuelearn does no regression. Cut amounts into a few ranges or, if these "
        "are classes, ",
        Wording("" if file else "name their column as the target and "),
        "pass ",
        Option("nominal", [name]),
        ".",
        file=file,
        column=name,
    )
    return True
