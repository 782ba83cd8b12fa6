"""Rules whose points add up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, field, frozen

from cuelearn._arrays import Floats, Ints, first_maximum
from cuelearn.data import Dataset, Schema, Value
from cuelearn.models._condition import Condition
from cuelearn.models._json_reader import MAX_POINTS, JsonReader
from cuelearn.models._literals import counted
from cuelearn.models._model import Record
from cuelearn.models._readable import ReadableModel
from cuelearn.models._rule import Rule
from cuelearn.models._shares import softmax
from cuelearn.models._view import Matcher, Sum


@frozen(eq=False, repr=False)
class Scorecard(ReadableModel):
    r"""Short rules that each give points to a class. The class with the highest total wins.

    Points are natural log odds: the probabilities are in proportion to e to the power of the
    totals. The first declared class wins a tie. A missing value fails every condition but
    ``has no value``, and a value that training never saw satisfies ``!=`` and ``not in``.

    Args:
        schema: The features and the classes.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        start: The points that each class has before any term; 0 for one that is left out.
        terms: Rules that have conditions and ``points``.
        coverage: The share of the training rows that meet each term, or None.

    Example:
        >>> import cuelearn as cl
        >>> card = cl.parse_model(
        ...     "start with word 0\nstart with cue -1\nif pause > 0.2 then cue +1.5"
        ... )
        >>> card.predict_one({"pause": 0.4}), card.n_terms
        ('cue', 1)
    """

    _KIND: ClassVar[str] = "scorecard"

    start: Mapping[Value, float]
    terms: tuple[Rule, ...]
    coverage: tuple[float, ...] | None = field(default=None, kw_only=True)

    @property
    def n_terms(self) -> int:
        """The number of terms. A term is one rule with points for one class."""
        return len(self.terms)

    @property
    def size(self) -> int:
        """The number of terms."""
        return self.n_terms

    @cached_property
    def view(self) -> Sum:
        classes = self.schema.classes
        starts = [Rule((), label, points=self.start.get(label, 0.0)) for label in classes]
        coverage = None if self.coverage is None else [1.0] * len(starts) + list(self.coverage)
        return Sum(self.schema, [*starts, *self.terms], coverage=coverage)

    @property
    def _summary(self) -> str:
        return counted(self.n_terms, "term")

    @property
    def _has_counts(self) -> bool:
        return self.coverage is not None

    def _all_conditions(self) -> Iterator[Condition]:
        return (condition for term in self.terms for condition in term.conditions)

    def _recounted(self, data: Dataset) -> Scorecard:
        matcher, weights = Matcher(self.schema, data, np.arange(len(data))), data.weights
        met = (matcher.meets(term.conditions) for term in self.terms)
        shares = (float(np.average(rows, weights=weights)) if len(data) else 0.0 for rows in met)
        return evolve(self, coverage=tuple(float(f"{share:.3g}") for share in shares))

    def _to_json(self) -> dict[str, Any]:
        return {
            "start": [float(self.start.get(label, 0.0)) for label in self.schema.classes],
            "terms": [term._to_json() for term in self.terms],
            "coverage": self.coverage,
        }

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> Scorecard:
        members = saved["start"].items(len(schema.classes))
        start = [points.number(-MAX_POINTS, MAX_POINTS) for points in members]
        terms = []
        for member in saved["terms"]:
            points = member["points"].number(-MAX_POINTS, MAX_POINTS)
            terms.append(term := evolve(Rule._from_json(schema, member), points=points))
            if term.counts is not None or not term.conditions:
                raise member.error("a term has conditions, and no counts.")
        coverage = None
        if (shares := saved.get("coverage")) is not None:
            coverage = tuple(share.number(0, 1) for share in shares.items(len(terms)))
        return cls(
            schema, dict(zip(schema.classes, start, strict=True)), tuple(terms), coverage=coverage
        )

    def _judge(self, record: Record) -> tuple[Floats, int]:
        try:
            totals = self.view._totals_of(self.view._fired(record))[np.newaxis]
        except (LookupError, TypeError):
            self._check_record(record, self.features_used)
            raise
        winner = int(first_maximum(totals)[0])
        return softmax(totals)[0], winner

    def _decide(self, data: Dataset) -> tuple[Floats, Ints]:
        totals = self.view._totals(data, np.arange(len(data)))
        winners = first_maximum(totals)
        return softmax(totals), winners
