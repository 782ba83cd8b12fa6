"""What the results of both feature searches have in common."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

from cuelearn._errors import DataError, SettingError, caller, quoted
from cuelearn.data import Dataset
from cuelearn.evaluation._tables import Block, Grid, Tabular
from cuelearn.evaluation.estimates._estimate import Estimate
from cuelearn.evaluation.estimates._learners import as_learner
from cuelearn.evaluation.estimates._scores import Scores
from cuelearn.evaluation.experiments._feature_sets import names_in
from cuelearn.learners import (
    Learner,
    fit_model,
)
from cuelearn.models import Model, Tree


class Selection(Tabular):
    """A chosen subset of the features, its error and its model."""

    @property
    def best(self) -> tuple[str, ...]:
        """The chosen features, in column order."""
        scores, number = self._chosen
        return names_in(scores.task.exam.data, scores.task.masks[number])

    @property
    def metric(self) -> str:
        """The name of the measure that the choice was made by."""
        return self._chosen[0].task.metric.name

    @cached_property
    def estimate(self) -> Estimate:
        """The error of the chosen features on the folds that chose them, which is optimistic."""
        scores, number = self._chosen
        return scores.estimate(number, optimistic=True)

    @cached_property
    def model(self) -> Any:
        """The model learned from all rows with the chosen features."""
        task = self._chosen[0].task
        return fit_model(task.learner, task.exam.data.select(self.best))

    @property
    @abstractmethod
    def _chosen(self) -> tuple[Scores, int]:
        """The scores that hold the chosen set, and its number among them."""

    def _choice(self, honest_learner: str) -> list[Block]:
        """Return the part of the report that describes the choice."""
        blocks: list[Block] = [f"Chosen: {', '.join(self.best)}"]
        if isinstance(self.model, Tree):
            levels = features_by_level(self.model).items()
            rows = [[str(level), ", ".join(names)] for level, names in levels]
            table = Grid(["level", "features first tested there"], rows, n_labels=2)
            blocks.append(table if rows else "Its tree is one leaf, which tests no feature.")
        advice = f"For an honest estimate, cross-validate a {honest_learner}."
        return [*blocks, f"It has {self.estimate._headline(self.metric)}.", advice]


def features_by_level(tree: Any) -> dict[int, tuple[str, ...]]:
    """Return the features that a tree first tests at each level, the root's being level 0.

    This is how Di Eugenio et al. (1997, Table 4) sum up a tree.

    Args:
        tree: A tree, a pipeline that ends in one, or a fitted learner of either.
    """
    tree = getattr(tree, "model_", tree)
    while hasattr(tree, "final"):
        tree = tree.final
    if not isinstance(tree, Tree):
        raise SettingError(f"features_by_level: expected a learned tree, not {quoted(tree)}.")
    first_tested: dict[str, int] = {}
    for node in sorted(tree.nodes(), key=lambda node: node.depth):
        if node.feature is not None:
            first_tested.setdefault(node.feature, node.depth)
    levels: dict[int, tuple[str, ...]] = {}
    for feature, level in first_tested.items():
        levels[level] = (*levels.get(level, ()), feature)
    return levels


def searching_learner(entrant: Any, data: Dataset, owner: str) -> Learner[Model]:
    """Return the learner for a search, if there is anything to search for."""
    if isinstance(entrant, Model):
        raise SettingError(f"{owner}: a finished model has its features already; give a learner.")
    if not data.feature_names:
        raise DataError(caller(owner), "the data have no features to choose from.")
    return as_learner(entrant, data, owner)
