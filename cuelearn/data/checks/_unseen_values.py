"""Warn of a file to predict from whose values the model does not know."""

from __future__ import annotations

from collections import Counter

import numpy as np

from cuelearn._errors import listed, quoted, warn
from cuelearn._files import PathLike
from cuelearn.data._columns import NominalColumn
from cuelearn.data._dataset import Dataset
from cuelearn.data._schema import Schema
from cuelearn.data.checks._columns import MOST_VALUES_COMPARED, twins
from cuelearn.data.formats._spelling import spell


class UnseenValues:
    """Counts, over the chunks of a file, the nominal values that a model does not know."""

    def __init__(self, schema: Schema, path: PathLike) -> None:
        self._schema, self._path = schema, path
        self._n_known = Counter[str]()
        self._n_unseen = Counter[str]()
        self._examples: dict[str, str] = {}
        self._twins: dict[str, tuple[str, str]] = {}

    def add(self, data: Dataset) -> None:
        for column in data.encoded:
            name = column.feature.name
            feature = self._schema.feature(name)
            if not isinstance(column, NominalColumn):
                continue
            values = column.feature.values
            is_unseen = np.array([*(value not in feature.codes for value in values), False])
            unseen = [spell(values[code]) for code in is_unseen.nonzero()[0]]
            self._n_known[name] += len(column) - int(column.missing.sum())
            if unseen and not feature.open:
                self._n_unseen[name] += int(is_unseen.take(column.codes).sum())
                self._examples.setdefault(name, unseen[0])
            if unseen and len(feature.values) <= MOST_VALUES_COMPARED:
                known = list(map(spell, feature.values))
                if (pair := twins(unseen, known)) and pair[0] in known:
                    self._twins.setdefault(name, pair)

    def report(self) -> None:
        for name, n_known in self._n_known.items():
            if name in self._twins:
                known, unseen = map(quoted, self._twins[name])
                problem = f"{unseen}, an unseen value, where the model knows {known}."
            elif 2 * self._n_unseen[name] > n_known:
                problem = (
                    f"mostly unseen values ({self._n_unseen[name]:,} of {n_known:,}), such as "
                    f"{quoted(self._examples[name])}, which count as unknown. The model knows "
                    f"{listed(self._schema.feature(name).values)}."
                )
            else:
                continue
            warn(f"{quoted(name)} has {problem}", file=self._path, column=name)
