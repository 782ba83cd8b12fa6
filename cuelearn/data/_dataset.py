"""The one container that learners and evaluation work on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from attrs import evolve, frozen
from numpy.typing import ArrayLike, NDArray

from cuelearn._arrays import Floats, Ints
from cuelearn._errors import DataError, quoted, suggestion, warn
from cuelearn._pickling import Pickled
from cuelearn._settings import one_of
from cuelearn.data._columns import Column, NominalColumn
from cuelearn.data._encoding import encode_nominal
from cuelearn.data._frames import (
    Roles,
    check_complete,
    check_pairing,
    encode_weights,
    encode_y,
    with_own_groups,
)
from cuelearn.data._schema import DEFAULT_TARGET, Feature, Schema
from cuelearn.data._spelling import find_name
from cuelearn.data._values import Value, name_list, value_array

UNLABELLED = one_of("error", "skip")
HEAVIEST = 1e100  # of a row, so that products of sums of weights stay finite


@frozen(eq=False, repr=False, init=False)
class Dataset(Pickled):
    """Encoded feature columns and, optionally, each row's label, group, weight and metadata.

    Make one with :meth:`from_table` or :func:`read_dataset`. It never changes.

    Example:
        >>> import cuelearn as cl
        >>> table = {"word": ["so", "now"], "pause": [0.3, None], "cue": [True, False]}
        >>> data = cl.Dataset.from_table(table, target="cue")
        >>> data.records()
        [{'word': 'so', 'pause': 0.3}, {'word': 'now', 'pause': None}]
    """

    _columns: tuple[Column, ...]
    _n_rows: int
    _target: NominalColumn | None = None
    _grouping: NominalColumn | None = None
    _weights: Floats | None = None
    _metadata: tuple[Column, ...] = ()
    _file_rows: Ints | None = None

    def __init__(
        self,
        columns: tuple[Column, ...] = (),
        n_rows: int = -1,
        target: NominalColumn | None = None,
        grouping: NominalColumn | None = None,
        weights: Floats | None = None,
        metadata: tuple[Column, ...] = (),
        file_rows: Ints | None = None,
        **_: object,
    ) -> None:
        is_counted = isinstance(n_rows, int | np.integer) and n_rows >= 0
        if not is_counted or not isinstance(columns, tuple):
            raise DataError(
                "To make a Dataset, call Dataset.from_table(X, y) or read_dataset(path)."
            )
        self.__attrs_init__(columns, n_rows, target, grouping, weights, metadata, file_rows)

    @classmethod
    def from_table(
        cls,
        X: Any,
        y: Any = None,
        *,
        target: str | int | None = None,
        group: Any = None,
        nominal: Iterable[str] = (),
        text: Iterable[str] = (),
        ignore: Iterable[str] = (),
        sample_weight: ArrayLike | None = None,
        metadata: Iterable[str] | Mapping[str, Any] = (),
        unlabelled: Literal["error", "skip"] = "error",
    ) -> Dataset:
        """Encode a table that is in memory.

        Strings that are numbers, dates or sentences are read as such, as they are in a file. A bin
        of ``pd.cut`` becomes a string such as ``"(0, 2.5]"``. Columns that are labelled with
        integers are named by those, as in ``target=2``. A float32 or float16 is compared with a
        threshold at its own width.

        Args:
            X: A dict of columns, a list of dicts or of rows, a 2-D array, or a pandas, polars or
                pyarrow table.
            y: One label for each row.
            target: The column of labels, in place of ``y``.
            group: A column, or one id for each row. Folds never split a group.
            nominal: Columns to read as categories, whatever they hold.
            text: Columns of running text.
            ignore: Columns to leave out.
            sample_weight: One weight for each row.
            metadata: Columns to keep for grouping and error analysis, but not as features; or a
                dict of further columns to keep so.
            unlabelled: ``"skip"`` leaves out the rows without a label, and warns of how many.

        Returns:
            A data set whose features are all the other columns.
        """
        UNLABELLED.check(unlabelled, "unlabelled", "Dataset.from_table")
        roles = Roles(X, nominal, text, ignore)
        check_pairing(X, metadata, y=y, group=group, sample_weight=sample_weight)
        n_rows, labels, kept = roles.table.n_rows, roles.labels(y, target), roles.metadata(metadata)
        grouping = roles.groups(group, kept)
        is_used = labels is None or ~labels.missing
        if grouping is not None and (grouping.missing & is_used).any():
            grouping = with_own_groups(grouping)
        if unlabelled == "error":
            check_complete(labels, "label")
        check_complete(grouping, "group", among=is_used)
        weights = encode_weights(sample_weight, n_rows)
        features, ids = roles.features()
        data = cls(features, n_rows, labels, grouping, weights, (*kept, *ids))
        if labels is None or not labels.missing.any():
            return data
        warn(f"Skipped {labels.missing.sum():,} of {n_rows:,} rows, which have no label.")
        return data.take(~labels.missing)

    def __len__(self) -> int:
        return self._n_rows

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self):,} rows, {len(self._columns):,} features, "
            f"{len(self.classes):,} classes>"
        )

    @cached_property
    def schema(self) -> Schema:
        """The features and the target."""
        target = (
            Feature(DEFAULT_TARGET, "nominal") if self._target is None else self._target.feature
        )
        return Schema(tuple(column.feature for column in self._columns), target)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the features, in column order."""
        return self.schema.feature_names

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes in declared order or, if they are inferred, those that occur, sorted."""
        return self.schema.classes

    @property
    def labels(self) -> NDArray[Any] | None:
        """Each row's label, or None if the data have none."""
        return _decode(self._target)

    @property
    def groups(self) -> NDArray[Any] | None:
        """Each row's group id, or None if the data have none."""
        return _decode(self._grouping)

    @property
    def weights(self) -> Floats | None:
        """Each row's weight, or None if they all weigh 1."""
        return None if self._weights is None else self._weights.copy()

    @property
    def metadata(self) -> dict[str, NDArray[Any]]:
        """The columns that are kept but are not features, with None for a missing value."""
        return {column.feature.name: value_array(column.cells()) for column in self._metadata}

    @property
    def encoded(self) -> tuple[Column, ...]:
        """The features' encoded columns, as :meth:`column` describes them."""
        return self._columns

    @property
    def grouping(self) -> NominalColumn | None:
        """The encoded column of group ids, or None if the data have none."""
        return self._grouping

    @property
    def file_rows(self) -> Ints | None:
        """Each row's place among its file's rows, or None if none of those was skipped."""
        return self._file_rows

    def take(self, rows: ArrayLike) -> Dataset:
        """Choose rows.

        Args:
            rows: Row numbers, counted from 0, or one boolean for each row.

        Returns:
            A data set of these rows, in this order.
        """
        numbers = row_numbers(rows, len(self))
        return Dataset(
            tuple(column.take(numbers) for column in self._columns),
            len(numbers),
            None if self._target is None else self._target.take(numbers),
            None if self._grouping is None else self._grouping.take(numbers),
            None if self._weights is None else self._weights[numbers],
            tuple(column.take(numbers) for column in self._metadata),
        )

    def select(self, names: Iterable[str]) -> Dataset:
        """Choose features.

        Args:
            names: The features to keep.

        Returns:
            A data set with these features, in this order, and all else as it was.
        """
        known = self.feature_names
        given = (
            name if isinstance(name, str) else _named(name, known) for name in name_list(names)
        )
        chosen = dict.fromkeys(map(self.schema.position, given))
        return evolve(self, columns=tuple(self._columns[position] for position in chosen))

    def grouped_by(self, name: str) -> Dataset:
        """Choose the groups that folds never split.

        Args:
            name: A column of metadata, or a feature, which stays what it is.

        Returns:
            A data set whose groups are that column's values.
        """
        column = self.column(name)
        grouping = with_own_groups(encode_nominal(column.feature.name, column.cells()))
        check_complete(grouping, "group")
        return evolve(self, grouping=grouping)

    def records(self) -> list[dict[str, Any]]:
        """List the rows.

        Returns:
            Each row's features as a plain dict, with None for a missing value. A date is a
            ``datetime`` in UTC, without a zone.
        """
        names = self.feature_names
        cells = [column.cells() for column in self._columns]
        rows = zip(*cells, strict=True) if cells else [()] * len(self)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def column(self, name: str) -> Column:
        """Return an encoded column, for a learner. Do not change its arrays.

        A nominal column has ``codes``, which index ``feature.values`` and are -1 where a value is
        missing. A numeric one has ``numbers``, with NaN. Every column has ``missing``.

        Args:
            name: A feature, or else a column of metadata, the groups or the labels.
        """
        if isinstance(name, str) and name in self.schema.positions:
            return self._columns[self.schema.positions[name]]
        columns = (self._target, self._grouping, *self._metadata, *self._columns)
        by_name = {column.feature.name: column for column in columns if column is not None}
        name = _named(name, list(by_name))
        if not isinstance(name, str) or name not in by_name:
            hint = suggestion(name, by_name, "The columns are")
            raise DataError(f"There is no column {quoted(name)}. {hint}")
        return by_name[name]

    @property
    def class_codes(self) -> Ints:
        """Each row's place in ``classes``."""
        if self._target is None:
            raise DataError(
                "This requires y to be passed, but the target y is None: give the labels as y, "
                "or name their column as the target."
            )
        return self._target.codes


def labelled_dataset(X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Dataset:
    """Return what ``fit`` and the evaluation functions accept as a data set with labelled rows."""
    if not isinstance(X, Dataset):
        data = Dataset.from_table(X, y, sample_weight=sample_weight)
    else:
        data = X
        check_pairing(X, y=y, sample_weight=sample_weight)
        if y is not None:
            data = evolve(data, target=encode_y(data.schema.target.name, y, len(data)))
            check_complete(data._target, "label")
        if sample_weight is not None:
            data = evolve(data, weights=encode_weights(sample_weight, len(data)))
    if len(data) == 0 or len(data.class_codes) == 0:
        raise DataError("The data have no rows.")
    return data


def row_numbers(rows: ArrayLike, n_rows: int) -> Ints:
    """Return row numbers, a range, a slice or a mask as checked, non-negative row numbers."""
    if isinstance(rows, slice):
        return np.arange(n_rows)[rows]
    try:
        given = np.asarray(rows)
    except ValueError:  # ragged
        given = np.asarray(None)
    if given.dtype == bool and given.shape == (n_rows,):
        return given.nonzero()[0]
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise DataError(f"Rows must be given as whole numbers, or as a mask of {n_rows} booleans.")
    if given.size == 0:
        return np.empty(0, dtype=np.intp)
    outside = given[(given < -n_rows) | (given >= n_rows)]
    if len(outside):
        raise DataError(f"There is no row {outside[0]}: the data have {n_rows} rows.")
    return given.astype(np.intp) % n_rows


def _named(name: Any, names: Sequence[str]) -> Any:
    """Return the name that a column labelled with a number has got, or else ``name`` itself."""
    return name if (at := find_name(name, names)) is None else names[at]


def _decode(column: NominalColumn | None) -> NDArray[Any] | None:
    return None if column is None else value_array(column.feature.values).take(column.codes)


def as_row_counts(weights: Floats) -> Floats:
    """Return weights as numbers of rows. Whole numbers are that, and others get a mean of 1."""
    if weights.max(initial=0) > HEAVIEST:
        raise DataError(
            f"A row has a weight of {weights.max():g}, but the most is {HEAVIEST:g}. "
            "A whole weight counts as that many rows."
        )
    if (weights == np.rint(weights)).all():
        return weights
    relative: Floats = weights / weights.max()  # equal weights become exactly 1
    relative *= np.count_nonzero(relative) / relative.sum()
    return relative
