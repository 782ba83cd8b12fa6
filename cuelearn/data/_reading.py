"""Read a data set from a file."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from cuelearn._files import PathLike, reading
from cuelearn.data._arff import open_arff
from cuelearn.data._columns import Column, NominalColumn, NumericColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Feature


def read_dataset(
    path: PathLike,
    *,
    target: str | None = None,
    ignore: Iterable[str] = (),
    encoding: str = "utf-8-sig",
) -> Dataset:
    """Read an ARFF file of nominal and numeric attributes."""
    with reading(path, encoding) as file:
        source = open_arff(file, path)
        cells = [cell for batch in source.batches for cell in batch.cells]
    columns: dict[str, Column] = {}
    for position, field in enumerate(source.fields):
        own = cells[position :: len(source.fields)]
        if field.values is None:
            numbers = np.array(own, dtype=np.float64)
            columns[field.name] = NumericColumn(Feature(field.name, "numeric"), numbers)
        else:
            feature = Feature(field.name, "nominal", field.values, declared=True)
            codes = [-1 if cell is None else feature._codes[cell] for cell in own]
            columns[field.name] = NominalColumn(feature, np.array(codes, dtype=np.int32))
    labels = columns.pop(target or source.fields[-1].name)
    assert isinstance(labels, NominalColumn)
    kept = tuple(column for name, column in columns.items() if name not in ignore)
    return Dataset(kept, len(labels), labels)
