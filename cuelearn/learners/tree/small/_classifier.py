"""The tree learner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from attrs import define, evolve
from typing_extensions import Self

from cuelearn._arrays import TOLERANCE
from cuelearn._settings import NONE, Allowed, integer, number
from cuelearn.data import Dataset
from cuelearn.learners._learner import Learner
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    SMOOTHING,
    ClassWeight,
    class_weighted,
    with_every_class_weight,
)
from cuelearn.learners.tree.small._extraction import extract
from cuelearn.learners.tree.small._growing import grow
from cuelearn.learners.tree.small._level import Task
from cuelearn.learners.tree.small._pruning import Subtrees, prune
from cuelearn.learners.tree.small._tallies import with_every_level
from cuelearn.models import Tree


@define(slots=False, eq=False, kw_only=True, repr=False)
class TreeClassifier(Learner[Tree]):
    """A small decision tree for tables of words, numbers and texts with noisy labels.

    Each test has two branches. It asks about a threshold, a value, a short set of values, the
    words of a text, or whether a value is missing. Every other row takes ``else``, so rare, unseen
    and missing values need no special care. Labels that the features do not explain give one leaf.

    Nothing is random, and the order of the rows does not matter. A row of weight 2 counts as two
    rows. The model is a :class:`Tree`.

    Args:
        max_leaves: The most leaves. The whole tree is grown, and then the part of it is kept that
            makes the fewest training errors with this many. None lets the data decide.
        max_depth: The most tests on the way to a leaf, or None for no limit.
        min_cases: The fewest rows in a leaf, and with a value or word that a test names.
        smoothing: How many rows with its parent's class shares are added to each node's counts.
            Above 0, no probability is 0. It changes no prediction.
        class_weight: A mapping from classes to the weight of their rows, ``"balanced"`` to make
            every class weigh the same in all, or None.

    Example:
        >>> import cuelearn as cl
        >>> X = {"next": ["the", "a", "go", "run", "see", "be"] * 10}
        >>> y = ["preposition", "preposition", "marker", "marker", "marker", "marker"] * 10
        >>> tree = cl.TreeClassifier(max_leaves=8).fit(X, y)
        >>> tree.model_.n_leaves
        2
        >>> tree.predict({"next": ["the", "swim"]}).tolist()
        ['preposition', 'marker']
    """

    max_leaves: int | None = None
    max_depth: int | None = None
    min_cases: float = 2
    smoothing: float = 8
    class_weight: ClassWeight = None

    _SIZE_SETTING: ClassVar[str] = "max_leaves"
    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "max_leaves": integer(at_least=1) | NONE,
        "max_depth": integer(at_least=1) | NONE,
        "min_cases": number(above=0),
        "smoothing": SMOOTHING,
        "class_weight": CLASS_WEIGHT,
    }

    def learn(self, data: Dataset) -> Tree:
        """Return the tree for labelled data, and leave this learner as it is.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The tree.
        """
        return self._models_of_sizes(data, [self.max_leaves or len(data)])[0]

    def _models_of_sizes(self, data: Dataset, sizes: Sequence[int]) -> list[Tree]:
        """Return the tree for each of these values of ``max_leaves``, from one search."""
        data = with_every_level(class_weighted(data, self.class_weight))
        task = Task.of(data, float(self.min_cases), self.max_depth)
        grown = grow(task)
        keeps = prune(grown)
        limits = [size for size in sizes if size <= keeps.sum()]
        rivals = [Subtrees(grown, keeps, max(limits))] if limits else []
        if limits and grown.has_interactions:  # half an interaction is worth nothing
            greedy = grow(evolve(task, looks_ahead=False))
            rivals.append(Subtrees(greedy, prune(greedy), max(limits)))

        def model(size: int) -> Tree:
            tree, kept = grown, keeps
            if size in limits:
                least = min(rival.errors(size) for rival in rivals)
                best = next(one for one in rivals if one.errors(size) <= least + TOLERANCE)
                tree, kept = best.tree, best.keeps(size)
            return extract(tree, kept, task.views, data.schema, float(self.smoothing))

        return list(map(model, sizes))

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)
