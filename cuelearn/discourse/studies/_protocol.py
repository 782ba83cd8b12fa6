"""What the studies have in common: folds by document, and the parts of a result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
from attrs import field, frozen

from cuelearn._errors import DataError, Option, SettingError
from cuelearn.data import DEFAULT_FOLDS, Dataset, count_units
from cuelearn.evaluation import Block, Estimate, Grid, Tabular, amount, counted, percent
from cuelearn.learners import C45Classifier, RuleClassifier, TreeClassifier
from cuelearn.models import ReadableModel

Part: TypeAlias = str | Tabular | ReadableModel
Section: TypeAlias = tuple[str, list[Part]]
"""A heading, and what stands under it."""


def small_tree() -> C45Classifier:
    """Return a learner of trees that stay short enough to read, given thousands of rows."""
    return C45Classifier(grouping=True, confidence=0.05, min_cases=5)


def readable_learners(method: Method) -> dict[str, Any]:
    """Return the learners that every study adds to its paper's own."""
    return {
        "small tree": small_tree(),
        "two-way tree": TreeClassifier(),
        "rules": RuleClassifier(random_state=method.random_state),
    }


@frozen
class Method:
    """The user's choices, which hold for every experiment of a study."""

    n_jobs: int | None
    random_state: int
    progress: bool | None
    lexicon: Iterable[str] | None = None
    labels: Mapping[str, str] | None = None

    def refuse(self, *options: str) -> None:
        """Refuse choices that would have no effect."""
        for name in options:
            if getattr(self, name) is not None:
                raise SettingError(Option(name), " does not apply to this study of a corpus.")

    def on(self, data: Dataset) -> dict[str, Any]:
        """Return the arguments of an evaluation function. Document i goes to fold i mod 10."""
        if not data.classes:
            raise DataError("A study needs labels, and this corpus has none.")
        if count_units(data) < 2:
            raise DataError("A study holds whole documents out, so it needs at least two.")
        folds = None
        if data.groups is not None:
            folds = np.unique(data.groups, return_inverse=True)[1] % DEFAULT_FOLDS
        return {
            "folds": folds,
            "n_jobs": self.n_jobs,
            "random_state": self.random_state,
            "progress": self.progress,
        }


@frozen(eq=False, repr=False)
class Summary(Tabular):
    """A study's main estimates, by task and model, as accuracy over all rows."""

    estimates: dict[tuple[str, str], Estimate] = field(factory=dict)

    def add(self, task: str, estimates: Mapping[str, Estimate]) -> None:
        self.estimates.update({(task, model): each for model, each in estimates.items()})

    def to_records(self) -> list[dict[str, Any]]:
        return [
            {"task": task, "model": model, "accuracy": 1 - each.pooled_error, "size": each.size}
            for (task, model), each in self.estimates.items()
        ]

    def _blocks(self) -> list[Block]:
        rows = [
            [record["task"], record["model"], percent(record["accuracy"]), amount(record["size"])]
            for record in self.to_records()
        ]
        return [
            Grid(["task", "model", "accuracy", "size"], rows, n_labels=2),
            "Accuracy is pooled over all held-out rows; errors elsewhere are means over folds. "
            "Size is the mean number of nodes or conditions.",
        ]


@frozen(eq=False, repr=False)
class Figures(Tabular):
    """A table of a study's own. An estimate among its values shows as its error and margin."""

    records: Sequence[Mapping[str, Any]]
    note: str = ""
    rates: tuple[str, ...] = ()
    """The keys whose values are fractions."""

    def to_records(self) -> list[dict[str, Any]]:
        return [dict(self._plain(record)) for record in self.records]

    def _plain(self, record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in record.items():
            if isinstance(value, Estimate):
                yield from ((f"{key}_error", value.error), (f"{key}_margin", value.margin))
            else:
                yield key, value

    def _blocks(self) -> list[Block]:
        first = self.records[0]
        rows = [[self._shown(*item) for item in record.items()] for record in self.records]
        n_labels = len(list(takewhile(lambda value: isinstance(value, str), first.values())))
        table = Grid([key.replace("_", " ") for key in first], rows, n_labels)
        return [table, self.note] if self.note else [table]

    def _shown(self, key: str, value: Any) -> str:
        if isinstance(value, Estimate):
            return f"{percent(value.error)} ± {100 * value.margin:4.1f}"
        if key in self.rates:
            return percent(value)
        return value if isinstance(value, str) else amount(value)


def census(data: Dataset, noun: str) -> str:
    """Return a sentence that counts the rows, the documents and the classes."""
    where = "" if data.groups is None else f" in {counted(count_units(data), 'document')}"
    counts = Counter(np.asarray(data.labels).tolist()).most_common()
    classes = ", ".join(f"{count:,} {label}" for label, count in counts)
    if len(counts) > 3:
        classes = counted(len(counts), "class")
    return f"{counted(len(data), noun)}{where}: {classes}."
