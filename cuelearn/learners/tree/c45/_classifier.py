"""The C4.5 learner, and what it reads from the finished trees: a model, or many predictions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import starmap
from typing import ClassVar, Literal, TypeAlias, cast

import numpy as np
from attrs import define
from typing_extensions import Self

from cuelearn._arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    distinct,
    first_maximum,
    owners_of,
    ranges,
    starts_of,
)
from cuelearn._errors import DataError, Option, Wording, quoted, warn
from cuelearn._settings import BOOLEAN, NONE, Allowed, integer, number, one_of
from cuelearn.data import Dataset, Feature, NominalColumn, NumericColumn
from cuelearn.learners._estimator import refuse_text
from cuelearn.learners._learner import Learner
from cuelearn.learners._trials import Split, Trials
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    SMOOTHING,
    ClassWeight,
    class_factors,
    class_weighted,
    row_weights,
    with_every_class_weight,
)
from cuelearn.learners.tree.c45._growing import Forest
from cuelearn.learners.tree.c45._problem import C45Settings, Problem
from cuelearn.learners.tree.c45._store import LEAF, NO_CUT
from cuelearn.models import (
    MAX_CELLS,
    Condition,
    Forks,
    Model,
    Router,
    Tree,
    class_shares,
    with_real_counts,
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class C45Classifier(Learner[Tree]):
    """A decision tree as C4.5 Release 8 learns it (Quinlan 1993, 1996).

    Ties go to the first feature, the lowest threshold and the first class. A row of weight 2 counts
    as two rows everywhere. Text features are refused. :class:`TreeClassifier` reads them, and on
    columns of words it gives smaller and more accurate trees.

    Args:
        confidence: The confidence factor of pruning, as a fraction. Lower values prune more.
        min_cases: The weight that at least two branches of a test must have.
        grouping: Whether a branch may take a set of nominal values, rather than one.
        criterion: What a test is chosen by: ``"gain_ratio"`` or ``"gain"``.
        prune: Whether to prune the tree after growing it.
        smoothing: How many rows with its parent's class shares are added to each node's counts.
            Above 0, no probability is 0. It changes no prediction.
        max_depth: The most tests on the way to a leaf, or None for no limit.
        class_weight: A mapping from classes to the factor on their rows' weights, ``"balanced"``
            to give every class the same total weight, or None.

    Example:
        >>> from cuelearn import C45Classifier
        >>> columns = {"position": [1, 1, 1, 2, 3, 4]}
        >>> labels = ["discourse"] * 3 + ["sentential"] * 3
        >>> C45Classifier().fit(columns, labels).predict_one({"position": 5})
        'sentential'
    """

    confidence: float = 0.25
    min_cases: float = 2
    grouping: bool = False
    criterion: Literal["gain_ratio", "gain"] = "gain_ratio"
    prune: bool = True
    smoothing: float = 0
    max_depth: int | None = None
    class_weight: ClassWeight = None

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "confidence": number(above=0, at_most=1),
        "min_cases": number(above=0),
        "grouping": BOOLEAN,
        "criterion": one_of("gain_ratio", "gain"),
        "prune": BOOLEAN,
        "smoothing": SMOOTHING,
        "max_depth": integer(at_least=1) | NONE,
        "class_weight": CLASS_WEIGHT,
    }

    def learn(self, data: Dataset) -> Tree:
        """Grow and prune a tree.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The tree.
        """
        factors = class_factors(data, self.class_weight)
        data = class_weighted(data, self.class_weight)
        self._check_data(data, data.schema.features)
        problem = Problem(data, [np.arange(len(data))], data.weights, self._settings())
        forest = Forest(problem, np.ones((1, len(data.feature_names)), dtype=bool))
        tree = Extractor(forest).tree(forest.trees.item(), float(self.smoothing))
        return with_real_counts(tree, factors)

    def _review(self, data: Dataset) -> None:
        warn_of_poor_fit(self.model_, data, self.class_weight, self.min_cases, self.grouping)

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)

    def _run_trials(self, data: Dataset, splits: Sequence[Split], feature_sets: Bools) -> Trials:
        self._check_settings()
        used = np.flatnonzero(feature_sets.any(axis=0))
        self._check_data(data, [data.schema.features[position] for position in used])
        return run_together(data, splits, feature_sets, self._settings(), self.class_weight)

    def _settings(self) -> C45Settings:
        return C45Settings(
            confidence=float(self.confidence),
            min_cases=float(self.min_cases),
            grouping=bool(self.grouping),
            uses_ratio=self.criterion == "gain_ratio",
            prune=bool(self.prune),
            max_depth=self.max_depth,
        )

    def _check_data(self, data: Dataset, features: Sequence[Feature]) -> None:
        refuse_text(
            features, "C4.5", Option("learner", "tree", in_python="TreeClassifier or BestWords")
        )
        for feature in features:
            if len(feature.values) * len(data.classes) > MAX_CELLS:
                raise DataError(
                    f"{quoted(feature.name)} has {len(feature.values):,} values and there are "
                    f"{len(data.classes):,} classes, but values × classes is limited to "
                    f"{MAX_CELLS:,}. Leave the feature out, or pool its rare values.",
                    column=feature.name,
                )


_FEWEST_WORDS = 50
_FEWEST_BRANCHES = 100  # which are too many if they have few rows each
_FEWEST_ROWS = 10
_MOST_BRANCHES = 1000  # however many rows they have


def warn_of_poor_fit(
    model: Model, data: Dataset, class_weight: ClassWeight, min_cases: float, grouping: bool
) -> None:
    """Warn of a column of words, if the model shows that a branch for each did harm."""
    for column in data.encoded:
        name, n_values = column.feature.name, len(column.feature.values)
        if grouping or not isinstance(column, NominalColumn) or n_values < _FEWEST_WORDS:
            continue
        weights = row_weights(data, class_weight)
        sizes = np.bincount(column.codes + 1, weights, 2)[1:]
        n_branches = min(n_values, model.size or 0) if name in model.features_used else 0
        is_thin = n_branches >= _FEWEST_BRANCHES and np.median(sizes) < _FEWEST_ROWS
        has_classes = np.count_nonzero(np.bincount(data.class_codes, weights)) > 1
        recurs = np.count_nonzero(sizes >= min_cases - TOLERANCE) > 1  # unlike an id
        if is_thin or n_branches >= _MOST_BRANCHES:
            effect = "breaks the model into a great many small parts"
        elif not model.features_used and has_classes and recurs:
            effect = "leaves the model without a single test"
        else:
            continue
        warn(
            f"C4.5 gives each value of {quoted(name)} a branch of its own, which {effect}. For "
            "words, use ", Wording("TreeClassifier", "--learner tree"), ".", column=name,
        )  # fmt: skip
        return


_Codes: TypeAlias = frozenset[int]
_Group: TypeAlias = _Codes | None
_Arrival: TypeAlias = tuple[int, int, int, int, _Group]

_ROWS_AT_ONCE = 1_000_000  # summed over the trees of one forest; this bounds the memory


class Extractor:
    """Walks the trees of a forest, leaving out what Release 8 tidies away after pruning."""

    def __init__(self, forest: Forest) -> None:
        nodes, tests = forest.nodes, forest.tests
        self._forest = forest
        self._tests: list[int] = nodes.test[: nodes.count].tolist()
        self._first_edges: list[int] = nodes.first_edge[: nodes.count].tolist()
        self._edges: list[int] = nodes.edges.values[: nodes.edges.count].tolist()
        self._features: list[int] = tests.feature[: tests.count].tolist()
        self._n_branches: list[int] = tests.n_branches[: tests.count].tolist()
        self._is_grouped: list[bool] = tests.is_grouped[: tests.count].tolist()
        self._cuts: list[int] = tests.cut[: tests.count].tolist()
        self._groups: dict[int, list[_Codes]] = {}

    def size(self, root: int) -> int:
        return sum(self._tests[node] == LEAF for node, *_ in self._walk(root))

    def tree(self, root: int, smoothing: float) -> Tree:
        """Return the model of a tree whose training set is the whole table."""
        problem, nodes = self._forest.problem, self._forest.nodes
        arrivals = list(self._walk(root))
        if len(arrivals) * problem.n_classes > MAX_CELLS:
            raise DataError(
                f"The tree has {len(arrivals):,} nodes and {problem.n_classes:,} classes, but "
                f"nodes × classes is limited to {MAX_CELLS:,}. Raise ",
                Option("min_cases"), ", or pass ", Option("grouping", True), ".",
            )  # fmt: skip
        stored = np.array([arrival[0] for arrival in arrivals])
        keys = [(self._features[t], self._cuts[t], *branch) for _, _, t, *branch in arrivals[1:]]
        return Tree(
            problem.data.schema,
            np.array([arrival[1] for arrival in arrivals]),
            (None, *starmap(cache(self._condition), keys)),
            nodes.label[nodes.leaf[stored]],
            nodes.class_weights(stored),
            float(nodes.estimate[root] / problem.root_weights[0]),
            smoothing=smoothing,
        )

    def _walk(self, root: int) -> Iterator[_Arrival]:
        """Yield (node, parent's number, parent's test, branch, group of codes), depth first."""
        tidies = self._forest.problem.settings.prune
        pending: list[tuple[_Arrival, dict[int, _Codes]]] = [((root, -1, LEAF, 0, None), {})]
        number = -1
        while pending:
            arrival, possible = pending.pop()
            yield arrival
            number += 1
            if (test := self._tests[arrival[0]]) == LEAF:
                continue
            first, feature = self._first_edges[arrival[0]], self._features[test]
            if not self._is_grouped[test]:
                pending += [
                    ((self._edges[first + branch], number, test, branch, None), possible)
                    for branch in reversed(range(self._n_branches[test]))
                ]
                continue
            *groups, last = self._groups_of(test)
            if tidies and feature in possible:  # drop the values that cannot come this way
                last &= possible[feature]
            for branch, group in reversed(list(enumerate([*groups, last] if last else groups))):
                child = (self._edges[first + branch], number, test, branch, group)
                pending.append((child, {**possible, feature: group}))

    def _groups_of(self, test: int) -> list[_Codes]:
        if test not in self._groups:
            tests, width = self._forest.tests, self._forest.problem.widths[self._features[test]]
            routes = tests.routes.values[tests.offset[test] :][:width]
            members: list[list[int]] = [[] for _ in range(self._n_branches[test] + 1)]
            for code, branch in enumerate(routes.tolist()):
                members[branch].append(code)
            self._groups[test] = list(map(frozenset, members[:-1]))
        return self._groups[test]

    def _condition(self, position: int, cut: int, branch: int, group: _Group) -> Condition:
        problem = self._forest.problem
        feature = problem.data.schema.features[position]
        if cut != NO_CUT:
            column = cast(NumericColumn, problem.data.encoded[position])
            threshold = column.upper_bound(problem.levels[position].item(cut))
            return Condition(feature.name, ">" if branch else "<=", threshold)
        values = tuple(feature.values[code] for code in sorted(group or [branch]))
        if len(values) > 1:
            return Condition(feature.name, "in", values)
        return Condition(feature.name, "=", values[0])


def run_together(
    data: Dataset,
    splits: Sequence[Split],
    feature_sets: Bools,
    settings: C45Settings,
    class_weight: ClassWeight,
) -> Trials:
    """Return the trials that fitting and testing each tree by itself would give."""
    trials = Trials.blank(splits, len(feature_sets))
    pending = list(_blocks(data, splits, len(feature_sets)))
    while pending:
        roots, sets = pending.pop()
        used = np.flatnonzero(feature_sets[sets].any(axis=0))
        rows, weights = _weighted(data, [train for train, _ in splits[roots]], class_weight)
        table = data.select(data.feature_names[feature] for feature in used)
        problem = Problem(table, rows, weights, settings)
        forest = Forest(problem, feature_sets[sets][:, used])
        if problem.has_sampled and forest.trees.shape[1] > 1:
            # Which cases are sampled depends on all the features, so the sets cannot share them.
            pending += [(roots, slice(n, n + 1)) for n in range(len(feature_sets))[sets]]
            continue
        nodes, trees = forest.nodes, forest.trees
        trials.sizes[roots, sets] = _sizes(forest)
        trials.estimated_errors[roots, sets] = nodes.estimate[trees] / problem.root_weights[:, None]
        tests = nodes.test[trees]
        columns = np.append(used, -1)[np.where(tests == LEAF, -1, forest.tests.feature[tests])]
        trials.root_features[roots, sets] = columns
        predicted = _predict(forest, [test for _, test in splits[roots]])
        for predictions, block in zip(trials.predictions[roots], predicted, strict=True):
            predictions[sets] = block
    return trials


def _weighted(
    data: Dataset, trains: list[Ints], class_weight: ClassWeight
) -> tuple[list[Ints], Floats | None]:
    """Return the rows of each training set that count, and their weights end to end."""
    if data.weights is not None:
        trains = [rows[data.weights[rows] > 0] for rows in trains]
    if not all(map(len, trains)):
        raise DataError("A training set has no rows, or every sample weight in it is zero.")
    if data.weights is None and class_weight is None:
        return trains, None
    labels = data.select(())
    given = ((rows, row_weights(labels.take(rows), class_weight)) for rows in trains)
    each = [np.ones(len(rows)) if own is None else own for rows, own in given]
    weights = np.concatenate(each)
    trains = [rows[own > 0] for rows, own in zip(trains, each, strict=True)]
    return trains, None if (weights == 1).all() else weights[weights > 0]


def _blocks(data: Dataset, splits: Sequence[Split], n_sets: int) -> Iterator[tuple[slice, slice]]:
    """Yield the splits and sets of each forest. Only trees of one split can share their nodes."""
    sizes = (len(train) + len(test) * len(data.classes) // 2 for train, test in splits)
    n_trees = max(_ROWS_AT_ONCE // max(sizes, default=1), 1)
    set_step = max(min(n_trees, n_sets), 1)
    root_step = n_trees // set_step
    for root in range(0, len(splits), root_step):
        for first_set in range(0, n_sets, set_step):
            yield slice(root, root + root_step), slice(first_set, first_set + set_step)


def _sizes(forest: Forest) -> Ints:
    settings = forest.problem.settings
    if not (settings.grouping and settings.prune):
        return forest.nodes.size[forest.trees]
    trees, places = np.unique(forest.trees.ravel(), return_inverse=True)
    sizes = np.array(list(map(Extractor(forest).size, trees.tolist())))
    return sizes[places].reshape(forest.trees.shape)


def _predict(forest: Forest, test_rows: Sequence[Ints]) -> Iterator[Ints]:
    """Yield each root's (sets, test rows) classes. Each distinct tree is asked once."""
    problem, nodes = forest.problem, forest.nodes
    stored, router = _router(forest)
    labels = nodes.label[nodes.leaf[stored]]
    forks: Forks | None = None
    for trees, rows in zip(forest.trees, test_rows, strict=True):
        matrix = problem.codes[:, rows].astype(np.float64)
        matrix[(matrix < 0) & problem.is_numeric[:, np.newaxis]] = np.nan
        if not len(matrix):  # a router reads one column even at a leaf
            matrix = np.zeros((1, len(rows)))
        asked, places = np.unique(stored.searchsorted(trees), return_inverse=True)
        positions = np.tile(np.arange(len(rows)), len(asked))
        stops = router.descend(matrix, positions, asked.repeat(len(rows)))
        winners = labels[stops]
        if len(forked := router.is_test[stops].nonzero()[0]):
            forks = forks or Forks.of(router, class_shares(nodes.class_weights(stored), labels))
            winners[forked] = first_maximum(forks.blend(matrix, positions[forked], stops[forked]))
        yield winners.reshape(len(asked), len(rows))[places]


def _router(forest: Forest) -> tuple[Ints, Router]:
    """Return the nodes of the finished trees, and a router that numbers them in that order."""
    nodes, tests = forest.nodes, forest.tests
    is_used = np.zeros(nodes.count, dtype=bool)
    level = forest.trees.ravel()
    while len(level):
        is_used[level] = True
        inner = level[nodes.test[level] != LEAF]
        inner = distinct(inner, nodes.count)[0]
        level = nodes.children(inner, tests.n_branches[nodes.test[inner]])
    stored, numbers = is_used.nonzero()[0], is_used.cumsum() - 1

    test = nodes.test[stored]
    is_inner, is_nominal = test != LEAF, (test != LEAF) & (tests.cut[test] == NO_CUT)
    column = np.where(is_inner, tests.feature[test], 0)
    n_branches = np.where(is_inner, tests.n_branches[test], 0)
    widths = np.full(len(stored), 3)
    widths[is_nominal] = forest.problem.widths[column[is_nominal]] + 1
    owners = owners_of(widths)
    branches = tests.routes.values[ranges(np.where(is_inner, tests.offset[test] - 1, 0), widths)]
    targets = numbers[nodes.edges.values[nodes.first_edge[stored][owners] + branches]]

    children, parents = nodes.children(stored, n_branches), owners_of(n_branches)
    filled = nodes.total[children] > 0
    n_children = np.bincount(parents[filled], minlength=len(stored))
    return stored, Router(
        column=column,
        threshold=np.where(is_nominal, np.nan, np.where(is_inner, tests.cut[test], np.inf)),
        offset=starts_of(widths) + 1,
        moves=np.where(is_inner[owners] & (branches >= 0), targets, owners),
        first_child=starts_of(n_children),
        n_children=n_children,
        children=numbers[children[filled]],
        share=nodes.total[children[filled]] / nodes.total[stored[parents[filled]]],
    )
