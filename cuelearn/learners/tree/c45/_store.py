"""Append-only arrays that hold the tests and the nodes of all the trees being grown."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelearn._arrays import Bools, Floats, Ints, gather, owners_of, ranges, run_starts, starts_of
from cuelearn.learners.tree.c45._cases import Cases, SiteCounts
from cuelearn.learners.tree.c45._offers import FeatureOffers
from cuelearn.learners.tree.c45._problem import Pessimism, Problem

_Scalar = TypeVar("_Scalar", bound=np.generic)

LEAF = -1
"""The test of a leaf."""
NO_CUT = -1


class _Arrays:
    """Parallel arrays, which are the subclass's attributes, with room to grow."""

    def __init__(self, **dtypes: type) -> None:
        self.count = 0
        self._room = 1024
        self._names = tuple(dtypes)
        for name, dtype in dtypes.items():
            setattr(self, name, np.zeros(self._room, dtype))

    def append(self, length: int, **columns: Any) -> Ints:
        """Add entries, and return their numbers."""
        start = self._reserve(length)
        for name, column in columns.items():
            getattr(self, name)[start : self.count] = column
        return np.arange(start, self.count)

    def _reserve(self, length: int) -> int:
        start, self.count = self.count, self.count + length
        if self.count > self._room:
            self._room = max(2 * self._room, self.count)
            for name in self._names:
                old = getattr(self, name)
                setattr(self, name, np.zeros(self._room, old.dtype))
                getattr(self, name)[:start] = old[:start]
        return start


class _Buffer(_Arrays, Generic[_Scalar]):
    """One growing array."""

    values: NDArray[_Scalar]

    def __init__(self, dtype: type) -> None:
        super().__init__(values=dtype)

    def extend(self, values: NDArray[Any]) -> int:
        """Add values, and return where they start."""
        start = self._reserve(len(values))
        self.values[start : self.count] = values
        return start


class Nodes(_Arrays):
    """Subtrees, which never change once added, so that any number of trees can share them.

    Every site becomes a leaf first. An inner node keeps that leaf, which has its class weights.
    Node c, for each class c, is the empty leaf with that label.
    """

    test: Ints
    first_edge: Ints
    leaf: Ints
    size: Ints
    _estimate: Floats
    total: Floats
    errors: Floats  # this and the label are set for leaves only
    label: Ints

    def __init__(self, problem: Problem) -> None:
        super().__init__(
            test=np.intp, first_edge=np.intp, leaf=np.intp, size=np.intp, label=np.intp,
            _estimate=np.float64, total=np.float64, errors=np.float64,
        )  # fmt: skip
        self.pessimism = Pessimism(problem.settings.confidence)
        self.edges: _Buffer[np.intp] = _Buffer(np.intp)
        self._n_classes = problem.n_classes
        self._pairs: _Buffer[np.intp] = _Buffer(np.intp)  # leaf · classes + class, ascending
        self._weights: _Buffer[np.float64] = _Buffer(np.float64)
        empty = np.arange(problem.n_classes)
        self.append(len(empty), test=LEAF, leaf=empty, size=1, label=empty)
        self._n_estimated = self.count

    @property
    def estimate(self) -> Floats:
        """The pessimistic errors of each subtree. The newest leaves are charged in one go."""
        if self._n_estimated < self.count:
            new, self._n_estimated = slice(self._n_estimated, self.count), self.count
            self._estimate[new] = self.pessimism.charge(self.total[new], self.errors[new])
        return self._estimate

    def add_leaves(self, tally: SiteCounts) -> Ints:
        self._pairs.extend(tally.pairs + self.count * self._n_classes)
        self._weights.extend(tally.weights)
        return self.append(
            len(tally.totals),
            test=LEAF,
            leaf=np.arange(self.count, self.count + len(tally.totals)),
            size=1,
            label=tally.labels,
            total=tally.totals,
            errors=tally.errors,
        )

    def add_inner(self, leaves: Ints, tests: Ints, children: Ints, n_children: Ints) -> Ints:
        starts = starts_of(n_children)
        added = self.append(
            len(leaves),
            test=tests,
            first_edge=self.edges.extend(children) + starts,
            leaf=leaves,
            size=np.add.reduceat(self.size[children], starts),
            _estimate=np.add.reduceat(self.estimate[children], starts),
            total=self.total[leaves],
        )
        self._n_estimated = self.count
        return added

    def children(self, nodes: Ints, n_children: Ints) -> Ints:
        """Return the children of inner nodes, end to end."""
        return self.edges.values[ranges(self.first_edge[nodes], n_children)]

    def class_weight(self, leaves: Ints, classes: Ints) -> Floats:
        """Return the weight of one class at each leaf."""
        pairs, wanted = self._pairs.values[: self._pairs.count], leaves * self._n_classes + classes
        places = np.minimum(pairs.searchsorted(wanted), len(pairs) - 1)
        return np.where(pairs[places] == wanted, self._weights.values[places], 0.0)

    def class_weights(self, nodes: Ints) -> Floats:
        """Return the (nodes, classes) training weights."""
        pairs, first = self._pairs.values[: self._pairs.count], self.leaf[nodes] * self._n_classes
        starts = pairs.searchsorted(first)
        lengths = pairs.searchsorted(first + self._n_classes) - starts
        places = ranges(starts, lengths)
        weights = np.zeros((len(nodes), self._n_classes))
        weights[owners_of(lengths), pairs[places] % self._n_classes] = self._weights.values[places]
        return weights


class Tests(_Arrays):
    """A row takes branch ``routes[offset + outcome]``, where -1 stands for all of them.

    The outcome is the code of a nominal value, whether a rank is above ``cut``, or -1 if unknown.
    """

    feature: Ints
    cut: Ints
    offset: Ints
    n_branches: Ints
    is_grouped: Bools
    _first_cell: Ints

    def __init__(self, problem: Problem) -> None:
        super().__init__(
            feature=np.intp,
            cut=np.int32,
            offset=np.intp,
            n_branches=np.intp,
            is_grouped=bool,
            _first_cell=np.intp,
        )
        self._problem, self._codes = problem, problem.codes.ravel()
        self.routes: _Buffer[np.integer[Any]] = _Buffer(np.intp)
        # A branch for each value that the root knows of; any other value is unknown to it.
        first = self.routes.extend(np.arange(-1, 2)) + 1
        self._plain_offsets = np.full(problem.n_values.shape, first)
        if problem.is_whole:
            self.routes.extend(np.arange(2, problem.widths[~problem.is_numeric].max(initial=0)))
            return
        for feature in (~problem.is_numeric).nonzero()[0].tolist():
            known = np.pad(problem.known_codes[feature], ((0, 0), (1, 0)))
            start = self.routes.extend(np.where(known, known.cumsum(axis=1) - 1, -1).ravel())
            self._plain_offsets[:, feature] = start + 1 + known.shape[1] * np.arange(len(known))

    def add(self, offers: FeatureOffers, sites: Ints, features: Ints, roots: Ints) -> Ints:
        """Add the tests that these features offer at these sites, which belong to these roots."""
        problem = self._problem
        offsets = self._plain_offsets[roots, features]
        n_branches = problem.n_values[roots, features]
        cuts = np.full(len(sites), NO_CUT)
        if len(numeric := problem.is_numeric[features].nonzero()[0]):
            own, at = features[numeric], sites[numeric]
            low, high = offers.low[own, at], offers.high[own, at]
            cuts[numeric] = self._threshold_ranks(low, high, own, roots[numeric])
            n_branches[numeric] = 2
        is_grouped = problem.is_grouped[roots, features]
        if len(grouped := is_grouped.nonzero()[0]):
            offsets[grouped], n_branches[grouped] = self._add_routes(
                offers, sites[grouped], features[grouped], roots[grouped]
            )
        return self.append(
            len(sites), feature=features, cut=cuts, offset=offsets, n_branches=n_branches,
            is_grouped=is_grouped, _first_cell=features * len(problem.data),
        )  # fmt: skip

    def branches(self, tests: Ints, rows: Ints) -> Ints:
        """Return the branch that each row takes at its test."""
        codes = gather(self._codes, gather(self._first_cell, tests) + rows)
        cuts = gather(self.cut, tests)
        outcomes = np.where((cuts == NO_CUT) | (codes < 0), codes, codes > cuts)
        return gather(self.routes.values, gather(self.offset, tests) + outcomes)

    def split(self, cases: Cases, tests: Ints) -> tuple[Cases, Ints]:
        """Apply one test at each site; see :meth:`Cases.split`."""
        branches = self.branches(tests.repeat(cases.lengths), cases.rows)
        return cases.split(branches, self.n_branches[tests])

    def _threshold_ranks(self, low: Ints, high: Ints, features: Ints, roots: Ints) -> Ints:
        """Return the rank of the root's largest value that is at most midway from low to high."""
        apart = high > low + 1
        for feature in set(features[apart].tolist()):
            at = (apart & (features == feature)).nonzero()[0]
            levels = self._problem.levels[feature]
            midpoints = levels[low[at]] / 2 + levels[high[at]] / 2
            ranks = levels.searchsorted(midpoints, side="right") - 1
            ranks = np.minimum(np.maximum(ranks, low[at]), high[at] - 1)  # if rounding strayed
            if not self._problem.is_whole:
                known = self._problem.known_codes[feature]
                while (is_foreign := ~known[roots[at], ranks]).any():
                    ranks -= is_foreign
            low[at] = ranks
        return low

    def _add_routes(
        self, offers: FeatureOffers, sites: Ints, features: Ints, roots: Ints
    ) -> tuple[Ints, Ints]:
        """Return the offsets and the numbers of branches of new grouped tests."""
        keys = np.concatenate([part.offers for part in offers.groups])
        wanted = sites * len(offers.gain) + features
        starts = keys.searchsorted(wanted)
        n_listed = keys.searchsorted(wanted, side="right") - starts
        members = ranges(starts, n_listed)
        codes = np.concatenate([part.codes for part in offers.groups])[members]
        groups = np.concatenate([part.groups for part in offers.groups])[members]
        n_groups = np.maximum.reduceat(groups, run_starts(keys[members])) + 1

        # The values that are in no group share one more branch.
        widths = self._problem.widths[features] + 1
        plain = self.routes.values[ranges(self._plain_offsets[roots, features] - 1, widths)]
        routes = np.where(plain < 0, -1, n_groups.repeat(widths))
        offsets = starts_of(widths) + 1
        routes[offsets.repeat(n_listed) + codes] = groups
        has_rest = self._problem.n_values[roots, features] > n_listed
        return self.routes.extend(routes) + offsets, n_groups + has_rest
