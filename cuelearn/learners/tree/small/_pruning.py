"""Choose which of a grown tree's tests to keep."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import TOLERANCE, Bools, Floats, Ints
from cuelearn.learners._evidence import luck
from cuelearn.learners.tree.small._growing import GrownTree
from cuelearn.learners.tree.small._loss import charge_per_test, leaf_errors, leaf_loss


def prune(tree: GrownTree) -> Bools:
    """Return which nodes keep their tests: those of the least pessimistic errors plus charges.

    A test must also get more training rows right, so no subtree gives the same class everywhere.
    """
    keeps = np.zeros(len(tree.counts), dtype=bool)
    if not _beats_chance(tree):
        return keeps
    errors, loss = leaf_errors(tree.counts), leaf_loss(tree.counts)
    charge = charge_per_test(tree.counts[0].sum())
    for nodes in reversed(tree.levels):
        first = tree.first_child[nodes]
        split_loss = loss[first] + loss[first + 1] + charge
        split_errors = errors[first] + errors[first + 1]
        pays = (split_loss < loss[nodes] - TOLERANCE) & (split_errors < errors[nodes] - TOLERANCE)
        kept = nodes[pays]
        keeps[kept], loss[kept], errors[kept] = True, split_loss[pays], split_errors[pays]
    for nodes in tree.levels:
        first = tree.first_child[nodes[~keeps[nodes]]]
        keeps[first] = keeps[first + 1] = False
    return keeps


def _beats_chance(tree: GrownTree) -> bool:
    """Say whether some top part of the tree gains more than it would with shuffled labels."""
    margins, saved = tree.surplus - luck(tree.counts), np.zeros(len(tree.counts))
    for nodes in reversed(tree.levels):
        first = tree.first_child[nodes]
        saved[nodes] = np.maximum(margins[nodes] + saved[first] + saved[first + 1], 0)
    return bool(saved[0] > 0)


class Subtrees:
    """For each number of leaves, the part of a pruned tree with the fewest training errors.

    Dynamic programming, bottom-up: errors[node][n] is the least with n tests under the node, and
    is the least over i of errors[first child][i] + errors[else child][n − 1 − i].
    """

    def __init__(self, tree: GrownTree, keeps: Bools, most_leaves: int) -> None:
        self.tree = tree
        own = leaf_errors(tree.counts)[:, np.newaxis]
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
