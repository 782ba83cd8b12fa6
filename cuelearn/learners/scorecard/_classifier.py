"""The scorecard learner, and how its terms become a card that reads well."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from attrs import define
from typing_extensions import Self

from cuelearn._arrays import gather
from cuelearn._errors import DataError
from cuelearn._settings import NONE, Allowed, integer
from cuelearn.data import Dataset, Value
from cuelearn.learners._learner import Learner
from cuelearn.learners._weights import (
    CLASS_WEIGHT,
    ClassWeight,
    class_factors,
    with_every_class_weight,
)
from cuelearn.learners.scorecard._fitting import Cells, Term
from cuelearn.learners.scorecard._search import Search, starts, tree_rules
from cuelearn.learners.scorecard._simplifying import of_sizes
from cuelearn.learners.scorecard._table import Table
from cuelearn.learners.tree.small._classifier import TreeClassifier
from cuelearn.learners.tree.small._tallies import with_every_level
from cuelearn.models import INEQUALITIES, Rule, Scorecard, Split, with_unseen_values

_MOST_CELLS = 500_000_000  # rows × classes, at 4 bytes each
_NEVER = -1000.0  # the points of a class that has no rows, or a class weight of 0


@define(slots=False, eq=False, kw_only=True, repr=False)
class ScorecardClassifier(Learner[Scorecard]):
    """Short rules whose points add up, as the weights of a logistic regression do.

    It suits data in which many features each tell a little, such as the words of a text. A term
    tests values, sets of values, words, thresholds or whether a value is missing, and gives points
    to one class. Labels that the features do not explain give no terms.

    The same rows give the same model, in any order. A row of weight 2 counts as two rows. If the
    data have groups, a trait of the groups needs evidence from the groups. Rows times classes may
    be up to 500 million. The model is a :class:`Scorecard`.

    Args:
        max_terms: The most terms. The whole card is learned, and then the terms that do least are
            joined or dropped. None lets the data decide.
        max_conditions: The most conditions in a term. With 1, the card is a table of weights.
        class_weight: What an error on each class costs, as a mapping; ``"balanced"`` to make all
            classes cost the same in total; or None. It changes only the points to start with.

    Example:
        >>> import cuelearn as cl
        >>> X = {"pause": [0.0, 0.0, 0.5, 0.5] * 25, "word": ["so", "like"] * 50}
        >>> y = ["word", "word", "cue", "word"] * 25
        >>> card = cl.ScorecardClassifier(max_conditions=1).fit(X, y)
        >>> card.model_.n_terms
        2
        >>> card.predict({"pause": [0.6, 0.6], "word": ["so", "like"]}).tolist()
        ['cue', 'word']
    """

    max_terms: int | None = None
    max_conditions: int = 3
    class_weight: ClassWeight = None

    _SIZE_SETTING: ClassVar[str] = "max_terms"
    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "max_terms": integer(at_least=1) | NONE,
        "max_conditions": integer(at_least=1),
        "class_weight": CLASS_WEIGHT,
    }

    def learn(self, data: Dataset) -> Scorecard:
        """Return the scorecard for labelled data, and leave this learner as it is.

        Args:
            data: Labelled rows, each with a positive weight.

        Returns:
            The scorecard.
        """
        return self._models_of_sizes(data, [self.max_terms or _MOST_CELLS])[0]

    def _models_of_sizes(self, data: Dataset, sizes: Sequence[int]) -> list[Scorecard]:
        """Return the card for each of these values of ``max_terms``, from one search."""
        if len(data) * len(data.classes) > _MOST_CELLS:
            raise DataError(
                f"A scorecard takes up to {_MOST_CELLS:,} rows times classes, and the data have "
                f"{len(data):,} rows and {len(data.classes):,} classes. Use a tree, or fewer rows."
            )
        data, factors = with_every_level(data), class_factors(data, self.class_weight)
        tree = TreeClassifier().learn(data).view
        table = Table(data, tree)
        terms = starts(table)
        if isinstance(tree, Split):  # what gives the tree no test is no evidence for a term
            given = tree_rules(table, tree, self.max_conditions)
            terms = Search(table, given, tree.feature, self.max_conditions).run()
        return [_card(table, own, factors) for own in of_sizes(table, terms, sizes)]

    def _for_parts_of(self, data: Dataset) -> Self:
        return with_every_class_weight(self, data)


def _card(table: Table, terms: Sequence[Term], factors: Mapping[Value, float]) -> Scorecard:
    """Return the model, with rounded points, and starts that make up for the rounding."""
    classes = table.schema.classes
    terms = [term._replace(points=round(term.points, 1)) if term.body else term for term in terms]
    start = np.zeros(len(classes))
    for term in Cells(table, terms).fit([term for term in terms if not term.body]):
        start[term.label] = term.points
    costs = np.array([factors.get(label, 1) for label in classes])
    is_possible = (table.weights_of_classes > 0) & (costs > 0)
    start += np.log(np.where(is_possible, costs, 1))
    start -= start[(table.weights_of_classes * is_possible).argmax()]
    start = np.where(is_possible, start.round(2) + 0.0, _NEVER)

    terms = [term for term in terms if term.body and term.points]
    shares = [gather(table.weights, table.rows(t.body)).sum() / table.weights.sum() for t in terms]
    placed = _in_reading_order(terms, shares)
    rules = tuple(Rule(t.body, classes[t.label], points=t.points) for t, _ in placed)
    return Scorecard(
        with_unseen_values(table.schema, (c for rule in rules for c in rule.conditions)),
        dict(zip(classes, start.tolist(), strict=True)),
        rules,
        coverage=tuple(float(f"{share:.3g}") for _, share in placed),
    )


def _in_reading_order(terms: Sequence[Term], shares: Sequence[float]) -> list[tuple[Term, float]]:
    """Group terms by class and then by feature, the strongest first, each with its share of rows.

    A term goes with its strongest feature, which it names first. Lone thresholds are the steps of
    one scale, so they come in its order.
    """
    strength = defaultdict[object, float](float)
    for term, share in zip(terms, shares, strict=True):
        moved = abs(term.points) * share * (1 - share)
        strength[term.label] += moved
        for condition in term.body:
            strength[term.label, condition.feature] += moved / len(term.body)

    def rank(key: object) -> tuple[float, str]:
        return -round(strength[key], 9), str(key)

    placed = []
    for term, share in zip(terms, shares, strict=True):
        body = tuple(sorted(term.body, key=lambda c: rank((term.label, c.feature))))
        is_step = len(body) == 1 and body[0].operator in INEQUALITIES
        within = (0, body[0].value) if is_step else (len(body), -abs(term.points))
        place = rank(term.label), rank((term.label, body[0].feature)), within, list(map(str, body))
        placed.append((place, term._replace(body=body), share))
    return [(term, share) for _, term, share in sorted(placed, key=lambda each: each[0])]
