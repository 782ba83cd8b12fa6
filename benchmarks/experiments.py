"""Many small fits: the papers' experiments against a loop over scikit-learn's tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import cuelearn as cl
from benchmarks import peers, workloads
from benchmarks.measuring import Work, peak_bytes, race
from benchmarks.report import Table, duration, megabytes, ratio


def tables(shared: Path) -> Iterator[Table]:
    rows = [["Work, with 10 folds", "Time", "scikit-learn loop", "Memory"]]
    data = cl.Dataset.from_table(*workloads.cues(878))
    for name, sets in [("shaped like Litman's", _like_litmans(data)), ("random", _random(data))]:
        named = {str(number): names for number, names in enumerate(sets)}
        work = partial(cl.compare, cl.C45Classifier(), data, feature_sets=named, folds=_folds(data))
        rows += _rows({f"`compare`, 878 rows, 54 sets, {name}": work}, data, sets)

    data = cl.Dataset.from_table(*workloads.cues(155))
    data = data.select(data.feature_names[:11])
    subsets = [names for size in range(1, 12) for names in combinations(data.feature_names, size)]
    search = partial(cl.search_subsets, data=data, folds=_folds(data))
    works: dict[str, Work] = {
        "`search_subsets`, 155 rows, 2,047 sets": partial(search, cl.C45Classifier()),
        "the same with grouping": partial(search, cl.C45Classifier(grouping=True)),
    }
    yield rows + _rows(works, data, subsets)


def _rows(
    works: dict[str, Work], data: cl.Dataset, sets: Sequence[Sequence[str]]
) -> list[list[str]]:
    runners = list(works.values())
    if peers.is_installed("sklearn"):
        columns = [list(map(data.feature_names.index, names)) for names in sets]
        runners.append(partial(_loop, *peers.ordinal_codes(data), _folds(data), columns))
    *ours, theirs = [*race(*runners, rounds=2), None][: len(works) + 1]
    return [
        [name, duration(seconds), ratio(theirs, seconds), megabytes(peak_bytes(work))]
        for (name, work), seconds in zip(works.items(), ours, strict=True)
    ]


def _loop(matrix: np.ndarray, labels: np.ndarray, folds: np.ndarray, sets: list[list[int]]) -> None:
    for fold in range(10):
        train, test, known = matrix[folds != fold], matrix[folds == fold], labels[folds != fold]
        for columns in sets:
            peers.entropy_tree().fit(train[:, columns], known).predict(test[:, columns])


def _folds(data: cl.Dataset) -> np.ndarray:
    return np.arange(len(data)) % 10


def _like_litmans(data: cl.Dataset) -> list[list[str]]:
    """Return the 14 single features and 13 larger sets, each without and with the token."""
    *features, token = data.feature_names
    rng = np.random.default_rng(0)
    sizes = (2, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5, 9, 14)
    sets = [[name] for name in features]
    sets += [rng.choice(features, size, replace=False).tolist() for size in sizes]
    return sets + [[*names, token] for names in sets]


def _random(data: cl.Dataset) -> list[list[str]]:
    """Return sets that each hold every feature with a chance of one half."""
    rng, features = np.random.default_rng(0), np.array(data.feature_names)
    return [features[rng.random(len(features)) < 0.5].tolist() for _ in range(54)]
