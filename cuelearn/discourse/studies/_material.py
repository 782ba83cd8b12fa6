"""Tell a user's coded table from a corpus, and get a study's rows from either."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from cuelearn._errors import DataError, Option, SettingError, Wording
from cuelearn.data import Dataset, labelled_dataset, read_dataset
from cuelearn.discourse._passages import Passage
from cuelearn.discourse.corpora._cue_corpora import read_cue_corpus
from cuelearn.discourse.corpora._sources import as_list, given_or_read, with_suffix
from cuelearn.discourse.cues._dataset import available_features, check_labels, cue_phrase_dataset
from cuelearn.discourse.cues._lexicon import CUE_PHRASES
from cuelearn.discourse.cues._word_types import is_english
from cuelearn.discourse.studies._protocol import Method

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
