"""Choose which of a grown tree's tests to keep."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints, information
from cuelearn.learners._evidence import luck
from cuelearn.learners.tree.small._growing import GrownTree, charge_per_test, leaf_errors, leaf_loss

_SHIFT_MARGINS = 1.5  # of luck, as a tree tries a test at every node
_ERRORS_PER_BIT = 0.01  # so that a shift in rate counts where errors do not decide


def prune(tree: GrownTree) -> Bools:
    """Return which nodes keep their tests. A subtree stays for any of three reasons.

    It lowers the pessimistic errors by more than its charges; or it shifts the class shares beyond
    doubt; or it names values that can be trusted to save more errors than its charges. But unless
    some top part of the tree is real, or can be so trusted, nothing stays.
    """
    counts, charge = tree.counts * tree.costs, charge_per_test(tree.counts[0].sum())
    margin, saved = luck(tree.counts), _fall(tree, leaf_errors(counts))
    trusted = _paying(tree, _fall(tree, leaf_errors(tree.counts)) * tree.trust**2 - charge)
    if not (trusted[0] or _paying(tree, tree.surplus - margin)[0]):
        return np.zeros(len(counts), dtype=bool)
    keeps = trusted | _paying(tree, tree.surplus - _SHIFT_MARGINS * margin)
    keeps |= _paying(tree, _fall(tree, leaf_loss(counts)) - charge, saved)
    for nodes in tree.levels:
        first = tree.first_child[nodes[~keeps[nodes]]]
        keeps[first] = keeps[first + 1] = False
    return keeps


def _fall(tree: GrownTree, amounts: Floats) -> Floats:
    """Return how much less of something a test's two children have than its node."""
    tests, falls = tree.first_child.nonzero()[0], np.zeros(len(amounts))
    first = tree.first_child[tests]
    falls[tests] = amounts[tests] - amounts[first] - amounts[first + 1]
    return falls


def _paying(tree: GrownTree, *credits: Floats) -> Bools:
    """Say of each node whether some top part of its subtree has a positive sum of each credit."""
    own = np.array(credits)
    pays, sums = np.zeros(own.shape[1], dtype=bool), np.zeros_like(own)
    for nodes in reversed(tree.levels):
        first = tree.first_child[nodes]
        total = own[:, nodes] + sums[:, first] + sums[:, first + 1]
        pays[nodes] = (total > TOLERANCE).all(axis=0)
        sums[:, nodes] = np.where(pays[nodes], total, 0)
    return pays


class Subtrees:
    """For each number of leaves, the part of a pruned tree with the fewest training errors.

    Dynamic programming, bottom-up: errors[node][n] is the least with n tests under the node, and
    is the least over i of errors[first child][i] + errors[else child][n − 1 − i].
    """

    def __init__(self, tree: GrownTree, keeps: Bools, most_leaves: int) -> None:
        self.tree = tree
        own = leaf_errors(tree.counts * tree.costs) + _ERRORS_PER_BIT * information(tree.counts)
        own = own[:, np.newaxis]
        errors: dict[int, Floats] = {}
        self._first_tests: dict[int, Ints] = {}  # the best i for each n − 1
        for node in reversed(keeps.nonzero()[0].tolist()):
            first = int(tree.first_child[node])
            sums, self._first_tests[node] = _least_sums(
                errors.pop(first, own[first]), errors.pop(first + 1, own[first + 1])
            )
            errors[node] = np.concatenate([own[node], sums])[:most_leaves]
        self._errors = errors.get(0, own[0])

    def errors(self, max_leaves: int) -> float:
        """Return the fewest errors that this many leaves can make."""
        return float(self._errors[:max_leaves].min())

    def keeps(self, max_leaves: int) -> Bools:
        """Return which nodes keep their tests in the smallest tree that makes so few."""
        keeps = np.zeros(len(self.tree.counts), dtype=bool)
        pending = [(0, int((self._errors <= self.errors(max_leaves) + TOLERANCE).argmax()))]
        while pending:
            node, n_tests = pending.pop()
            if n_tests:
                keeps[node] = True
                first, share = self.tree.first_child[node], self._first_tests[node][n_tests - 1]
                pending += [(first, share), (first + 1, n_tests - 1 - share)]
        return keeps


def _least_sums(left: Floats, right: Floats) -> tuple[Floats, Ints]:
    """Return, for each n, the least left[i] + right[n − i], and its i."""
    if len(left) > len(right):  # loop over the shorter
        least, places = _least_sums(right, left)
        return least, np.arange(len(least)) - places
    least = np.full(len(left) + len(right) - 1, np.inf)
    places = np.zeros(len(least), dtype=np.intp)
    for place, value in enumerate(left):
        window, sums = slice(place, place + len(right)), value + right
        places[window][sums < least[window]] = place
        np.minimum(least[window], sums, out=least[window])
    return least, places
