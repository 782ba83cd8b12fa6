"""What the studies have in common: folds by document, and the parts of a result."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from attrs import field, frozen

from cuelearn._errors import DataError, Option, SettingError, Wording
from cuelearn.data import DEFAULT_FOLDS, Dataset, count_units, labelled_dataset, read_dataset
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._sources import as_list, given_or_read, with_suffix
from cuelearn.discourse.cues._contexts import CUE_PHRASES
from cuelearn.discourse.cues._dataset import (
    available_features,
    check_labels,
    cue_phrase_dataset,
    read_cue_corpus,
)
from cuelearn.discourse.cues._english import is_english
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


is_table = with_suffix(".csv", ".tsv", ".xlsx", ".arff", ".names", ".data")


def table_or_corpus(source: Any, method: Method) -> Dataset | list[Any]:
    """Return a coded table with its labels renamed, or else a corpus's files or objects."""
    if hasattr(source, "columns"):
        raise DataError(
            "A study takes a dataframe as a Dataset: pass Dataset.from_table(frame, target=...)."
        )
    items = as_list(source)
    data = items[0] if len(items) == 1 else None
    if isinstance(data, str | os.PathLike) and is_table(Path(data)):
        data = read_dataset(data)
    if not isinstance(data, Dataset):
        return items
    if method.lexicon is not None:
        raise SettingError(Option("lexicon"), " finds cues in text, but a coded table has no text.")
    _refuse_concordance(data)
    if method.labels is None or data.labels is None:
        return data
    check_labels(method.labels, map(str, data.classes))
    labels = [method.labels.get(str(label), str(label)) for label in data.labels.tolist()]
    return labelled_dataset(data, labels)


def _refuse_concordance(data: Dataset) -> None:
    """Refuse contexts as features: each is a value of its own, from which nothing is learned."""
    features = {feature.name.lower().partition(" ")[0]: feature for feature in data.schema.features}
    sides = [features[side].values for side in ("left", "right") if side in features]
    if len(sides) == 2 and all(any(" " in str(value) for value in side) for side in sides):
        raise DataError(
            "This table is a concordance. ",
            Wording(
                "Read it with read_concordance, and pass the result.",
                "Name its columns with --left, --node, --right and --label.",
            ),
        )


def cue_phrase_rows(source: Any, method: Method) -> tuple[Dataset, bool]:
    """Return the rows of Litman's study, and whether they came as a coded table."""
    found = table_or_corpus(source, method)
    if isinstance(found, Dataset):
        return found, True
    passages = given_or_read(found, Passage, partial(read_cue_corpus, unknown=True))
    words = (token.text for passage in passages for token in passage.tokens)
    features = [*available_features(passages), "extra" if is_english(words) else "neighbours"]
    lexicon = CUE_PHRASES if method.lexicon is None else method.lexicon
    data = cue_phrase_dataset(passages, features=features, lexicon=lexicon, labels=method.labels)
    return data, False
