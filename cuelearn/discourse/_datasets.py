"""Put extracted features together as a data set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cuelearn._errors import DataError
from cuelearn.data import Dataset


def as_dataset(
    columns: Mapping[str, Any],
    *,
    target: str,
    labels: Sequence[str | None],
    documents: Sequence[str | None],
    describe: Callable[[int], str],
) -> Dataset:
    """Return the rows with their labels and documents, of which all rows have one or none does.

    ``describe`` names a row, by its number, in a message.
    """
    table = dict(columns)
    for name, cells in ((target, labels), ("document", documents)):
        if any(cell is not None for cell in cells):
            if None in cells:
                row = cells.index(None)
                what = "label" if name == target else name
                raise DataError(f"{describe(row)} has no {what}, though others have.")
            table[name] = cells
    return Dataset.from_table(
        table,
        target=target if target in table else None,
        group="document" if "document" in table else None,
    )
