"""Split the rows of a data set into training and test rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen
from numpy.typing import ArrayLike

from cuelearn._arrays import Ints, run_starts, sum_by_key
from cuelearn._errors import DataError, Option, SettingError, caller, quoted
from cuelearn._settings import SEED, RandomState, integer, seed_of
from cuelearn.data._dataset import Dataset, row_numbers

FoldsLike: TypeAlias = (
    "int | Literal['leave_one_out'] | ArrayLike | Iterable[tuple[ArrayLike, ArrayLike]] | None"
)
DEFAULT_FOLDS = 10
LEAVE_ONE_OUT = "leave_one_out"


@frozen(eq=False)
class Folds:
    """A sequence of (training rows, test rows).

    Unless they were given, the training rows are all the others. They are listed only when asked
    for, so that leave-one-out does not take memory for rows × rows.
    """

    n_rows: int
    tests: tuple[Ints, ...]
    trains: tuple[Ints, ...] | None = None
    repeats: int = 1

    def __len__(self) -> int:
        return len(self.tests)

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        for number, test in enumerate(self.tests):
            given = self.trains
            yield np.delete(np.arange(self.n_rows), test) if given is None else given[number], test

    def take(self, numbers: Iterable[int]) -> Folds:
        """Return these folds only."""
        numbers = list(numbers)
        trains = None if self.trains is None else tuple(self.trains[n] for n in numbers)
        return evolve(self, tests=tuple(self.tests[n] for n in numbers), trains=trains)


def make_folds(
    data: Dataset,
    folds: FoldsLike = None,
    repeats: int = 1,
    random_state: RandomState = 0,
    owner: str = "cross_validate",
) -> Folds:
    """Return the folds that a count, fold numbers, (train, test) pairs or leave-one-out describe.

    A count gives stratified folds of whole groups. None is 10, or one fold for each group or row
    if there are fewer.
    """
    integer(at_least=1).check(repeats, "repeats", owner)
    SEED.check(random_state, "random_state", owner)
    if folds is None or isinstance(folds, Integral):
        count = _checked_count(data, folds, owner)
        rng = np.random.default_rng(seed_of(random_state))
        dealt = [_deal(data, count, rng) for _ in range(repeats)]
        tests = tuple(test for numbers in dealt for test in _rows_by_number(numbers))
        return Folds(len(data), tests, repeats=int(repeats))
    if repeats != 1:
        raise SettingError(
            caller(owner), Option("repeats"), " needs a count of folds; these folds cannot vary."
        )
    if isinstance(folds, str) and folds == LEAVE_ONE_OUT:
        _checked_count(data, None, owner)
        return Folds(len(data), _rows_by_number(_units(data)))
    if isinstance(folds, str | bytes | Mapping | set) or not isinstance(folds, Iterable):
        hint = " Pass what its split method returns." if hasattr(folds, "get_n_splits") else ""
        raise SettingError(
            caller(owner),
            f"folds must be a count, {LEAVE_ONE_OUT!r}, one fold number for each row, "
            f"or (train, test) pairs of row numbers, not {quoted(folds)}.{hint}",
        )
    given: list[Any] = list(folds)
    if given and isinstance(given[0], tuple | list | np.ndarray):
        return _from_pairs(given, len(data), owner)
    return _from_numbers(given, len(data), owner)


def count_units(data: Dataset) -> int:
    """Return the most folds that the data allow: their groups, or else their rows."""
    return len(data) if data.grouping is None else len(np.unique(data.grouping.codes))


def stratified_order(classes: Ints, rng: np.random.Generator) -> Ints:
    """Return the rows sorted by class, and in random order within each."""
    shuffled = rng.permutation(len(classes))
    return shuffled[classes[shuffled].argsort(kind="stable")]


def _checked_count(data: Dataset, count: Any, owner: str) -> int:
    available = count_units(data)
    unit = "row" if data.grouping is None else "group"
    if available < 2:
        advice = "" if unit == "row" else " Give fold numbers, or leave the group out."
        raise DataError(
            caller(owner), f"the data have one {unit}, so none can be held out.{advice}"
        )
    if count is None:
        return min(DEFAULT_FOLDS, available)
    integer(at_least=2).check(count, "folds", owner)
    if count > available:
        raise SettingError(
            caller(owner), f"{count:,} folds need as many {unit}s, but the data have {available:,}."
        )
    return int(count)


def _units(data: Dataset) -> Ints:
    return np.arange(len(data)) if data.grouping is None else data.grouping.codes


def _rows_by_number(numbers: Ints) -> tuple[Ints, ...]:
    rows = numbers.argsort(kind="stable")
    return tuple(np.split(rows, run_starts(numbers[rows])[1:]))


def _deal(data: Dataset, count: int, rng: np.random.Generator) -> Ints:
    """Return each row's fold. No fold is empty."""
    if count_units(data) < len(data):
        return _deal_groups(_units(data), data.class_codes, count, rng)
    numbers = np.empty(len(data), dtype=np.intp)
    numbers[stratified_order(data.class_codes, rng)] = np.arange(len(data)) % count
    return numbers


def _deal_groups(groups: Ints, classes: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Give each group in turn to the fold that most lacks its classes.

    That minimises the growth of Σ held[class, fold]² / total[class], which is least when every
    class is spread evenly. Large groups go first, so that small ones can fill the gaps; the sizes
    are blurred so that another seed gives other folds.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes, totals = np.bincount(groups), np.bincount(classes)
    keys, amounts = sum_by_key(groups * len(totals) + classes, None, len(sizes) * len(totals))
    owners, kinds = np.divmod(keys, len(totals))
    bounds = np.append(run_starts(owners), len(keys))
    held = np.zeros((len(totals), count))
    filled = np.zeros(count)
    fold_of = np.empty(len(sizes), dtype=np.intp)
    for group in np.argsort(-sizes * rng.uniform(1, 4, len(sizes))).tolist():
        own = slice(bounds[group], bounds[group + 1])
        shares = amounts[own] / totals[kinds[own]]
        crowding = (shares[:, np.newaxis] * held[kinds[own]]).sum(axis=0)
        fold = np.lexsort((filled, crowding))[0]
        held[kinds[own], fold] += amounts[own]
        filled[fold] += sizes[group]
        fold_of[group] = fold
    return fold_of[groups]


def _from_numbers(given: list[Any], n_rows: int, owner: str) -> Folds:
    if len(given) != n_rows:
        raise SettingError(f"{owner}: there are {n_rows} rows but {len(given)} fold numbers.")
    for row, number in enumerate(given):
        is_whole = isinstance(number, Integral) or (isinstance(number, float) and number % 1 == 0)
        if not is_whole or number < 0:
            raise SettingError(
                f"{owner}: the fold of row {row} is {quoted(number)}, "
                "but it must be a whole number of at least 0."
            )
    tests = _rows_by_number(np.array(given))
    if len(tests) < 2:
        raise SettingError(f"{owner}: every row is in the same fold, so none is left to train on.")
    return Folds(n_rows, tests)


def _from_pairs(pairs: list[Any], n_rows: int, owner: str) -> Folds:
    trains, tests = [], []
    for number, pair in enumerate(pairs):
        subject = f"{owner}: fold {number}"
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise SettingError(f"{subject} is {quoted(pair)}, not a (train, test) pair.")
        try:
            train, test = (row_numbers(rows, n_rows) for rows in pair)
        except DataError as error:
            raise SettingError(f"{subject}: ", error) from None
        if not len(train) or not len(test):
            raise SettingError(f"{subject} has no {'test' if len(train) else 'training'} rows.")
        if len(both := np.intersect1d(train, test)):
            raise SettingError(f"{subject} has row {both[0]} among its training and its test rows.")
        if len(np.unique(test)) < len(test):
            raise SettingError(f"{subject} tests a row more than once.")
        trains.append(train)
        tests.append(test)
    # A repeated or shuffling splitter tests rows several times, which is no more evidence.
    tested = np.concatenate(tests)
    return Folds(n_rows, tuple(tests), tuple(trains), round(len(tested) / len(np.unique(tested))))
