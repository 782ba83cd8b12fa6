"""What the studies have in common: their material, folds, learners, statistics and tables."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from attrs import field, frozen

from cuelearn._errors import DataError, Option, SettingError, Wording
from cuelearn.data import DEFAULT_FOLDS, Dataset, count_units, labelled_dataset, read_dataset
from cuelearn.discourse._sources import as_list, with_suffix
from cuelearn.discourse.cues._dataset import check_labels
from cuelearn.evaluation import Comparison, Estimate, Grid, Table, amount, compare, counted
from cuelearn.learners import C45Classifier, RuleClassifier, TreeClassifier

Section: TypeAlias = tuple[str, list[Any]]
"""A heading, and under it paragraphs, results, models and functions that draw a plot."""

_is_table = with_suffix(".csv", ".tsv", ".xlsx", ".arff", ".names", ".data")


@frozen
class Procedure:
    """The user's choices, which hold for every experiment of a study, and its main results."""

    n_jobs: int | None
    random_state: int
    progress: bool | None
    lexicon: Iterable[str] | None = None
    labels: Mapping[str, str] | None = None
    features: str | Iterable[str] | None = None
    summary: dict[tuple[str, str], Estimate] = field(factory=dict)

    def material(self, source: Any, *options: str) -> Dataset | list[Any]:
        """Return a coded table, or else a corpus's files or objects, which take these options."""
        if hasattr(source, "columns"):
            advice = "pass Dataset.from_table(frame, target=...)."
            raise DataError(f"A study takes a dataframe as a Dataset: {advice}")
        items = as_list(source)
        data = items[0] if len(items) == 1 else None
        if isinstance(data, str | os.PathLike) and _is_table(Path(data)):
            data = read_dataset(data)
        if not isinstance(data, Dataset):
            self.allow("this study of a corpus", *options)
            return items
        self.allow("this study: a coded table has no text", "labels")
        _refuse_concordance(data)
        if self.labels is None or data.labels is None:
            return data
        check_labels(self.labels, map(str, data.classes))
        return labelled_dataset(data, [self.labels.get(str(y), str(y)) for y in labels_of(data)])

    def allow(self, subject: str, *options: str) -> None:
        """Refuse all other choices, which would have no effect."""
        for name in ("lexicon", "labels", "features"):
            if name not in options and getattr(self, name) is not None:
                raise SettingError(Option(name), f" does not apply to {subject}.")

    def learners(self, *names: str) -> dict[str, Any]:
        known = {
            "c45": C45Classifier(),
            "grouped c45": C45Classifier(grouping=True),
            "tree": TreeClassifier(),
            "rules": RuleClassifier(random_state=self.random_state),
        }
        return {name: known[name] for name in names}

    def resampling(self, data: Dataset) -> dict[str, Any]:
        """Return the arguments of an evaluation function. Document i goes to fold i mod 10."""
        if not data.classes:
            raise DataError("A study needs labels, and this corpus has none.")
        if count_units(data) < 2:
            raise DataError("A study holds whole documents out, so it needs at least two.")
        folds = None
        if data.groups is not None:
            folds = np.unique(data.groups, return_inverse=True)[1] % DEFAULT_FOLDS
        shared = ("n_jobs", "random_state", "progress")
        return {"folds": folds, **{name: getattr(self, name) for name in shared}}

    def compare(self, learners: Mapping[str, Any], data: Dataset, **options: Any) -> Comparison:
        """Compare with Litman's margins and rule of intervals, as Di Eugenio et al. also do."""
        papers: dict[str, Any] = {"interval": "normal", "significance": "intervals"}
        comparison: Comparison = compare(learners, data, **self.resampling(data) | papers | options)
        return comparison

    def summarize(self, task: str, comparison: Comparison, sets: Iterable[str] = ()) -> None:
        """Enter each learner in the summary, with each of these feature sets if any are named."""
        for (learner, features), estimate in comparison.estimates.items():
            if not sets or features in sets:
                self.summary[task, f"{learner}, {features}" if sets else learner] = estimate


def _refuse_concordance(data: Dataset) -> None:
    """Refuse contexts as features: each is a value of its own, from which nothing is learned."""
    features = {feature.name.lower().partition(" ")[0]: feature for feature in data.schema.features}
    sides = [features[side] for side in ("left", "right") if side in features]
    if len(sides) == 2 and all(
        s.kind == "text" or " " in "".join(map(str, s.values)) for s in sides
    ):
        in_python = "Read it with read_concordance, and pass the result."
        flags = "Name its columns with --left, --node, --right and --label."
        raise DataError("This table is a concordance. ", Wording(in_python, flags))


def accuracy(estimate: Estimate) -> float:
    return 1 - estimate.pooled_error


def labels_of(data: Dataset) -> list[Any]:
    return list(np.asarray(data.labels).tolist())


def described(data: Dataset, noun: str) -> str:
    """Return a sentence that counts the rows, the documents and the classes."""
    where = "" if data.groups is None else f" in {counted(count_units(data), 'document')}"
    counts = Counter(labels_of(data)).most_common()
    classes = ", ".join(f"{count:,} {label}" for label, count in counts)
    if len(counts) > 3:
        classes = counted(len(counts), "class")
    return f"{counted(len(data), noun)}{where}: {classes}."


def table(records: Sequence[Mapping[str, Any]], rates: str, *notes: str, **facts: Any) -> Table:
    """Return records as a result. ``rates`` lists the keys whose values are fractions."""

    def shown(key: str, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or "-"
        return f"{value:.1%}" if key in rates.split() else amount(value)

    rows = [[shown(*item) for item in record.items()] for record in records]
    n_labels = len(list(takewhile(lambda value: isinstance(value, str), records[0].values())))
    header = [key.replace("_", " ") for key in records[0]]
    return Table(records, [Grid(header, rows, n_labels), *notes], facts)
