"""Jørgensen's features 36 to 41, which must be counted in the training documents only."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from attrs import define

from cuelearn._errors import DataError, listed, quoted
from cuelearn._settings import Allowed
from cuelearn.data import Dataset, Feature
from cuelearn.discourse._passages import Passage
from cuelearn.discourse.conjunctions._words import EDGE, FILTERED_TAGS, Aspects
from cuelearn.learners import Learned, Step, applied
from cuelearn.models import Lookup

_PASSAGES = Allowed(
    "a list of passages, such as read_treebank returns",
    lambda value: isinstance(value, list | tuple) and all(isinstance(p, Passage) for p in value),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class RelativeFrequencies(Step):
    """A pipeline step that adds how often a conjunction's neighbours end or start an utterance.

    Args:
        passages: The corpus. The step counts only in the documents that the training rows come
            from. A word that they lack gets the rate of all words.
    """

    passages: Sequence[Passage]

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {"passages": _PASSAGES}

    def __repr__(self) -> str:
        return "RelativeFrequencies(passages=[...])"

    def learn(self, data: Dataset) -> Learned:
        """Count in the training documents.

        Args:
            data: Training rows from :func:`conjunction_dataset`.

        Returns:
            The tables that give features 36 to 41, and the rows with those features.
        """
        utterances = [
            [Aspects.of(token) for token in passage.tokens if token.pos not in FILTERED_TAGS]
            for passage in self._training_passages(data)
        ]
        lookups = list(_lookups([words for words in utterances if words]))
        if lacking := [each.source for each in lookups if each.source not in data.feature_names]:
            raise DataError(
                f"RelativeFrequencies needs {listed(lacking)}, which the set '+filter' has."
            )
        return applied(lookups, data)

    def _training_passages(self, data: Dataset) -> list[Passage]:
        if data.groups is None:
            raise DataError(
                "RelativeFrequencies counts by document, to keep test rows out of its counts. "
                "Give every passage a document."
            )
        documents = set(data.groups.tolist())
        if lacking := documents - {passage.document for passage in self.passages}:
            document = quoted(min(lacking, key=str))
            raise DataError(f"RelativeFrequencies has no passages of the document {document}.")
        return [passage for passage in self.passages if passage.document in documents]


def _lookups(utterances: list[list[Aspects]]) -> Iterator[Lookup]:
    for aspect in ("pos", "word", "word_pos"):
        totals = Counter(getattr(word, aspect) for words in utterances for word in words)
        overall = len(utterances) / max(totals.total(), 1)
        for side, verb, place in (("previous", "ends", -1), ("next", "starts", 0)):
            at_edge = Counter(getattr(words[place], aspect) for words in utterances)
            table = {key: at_edge[key] / n for key, n in totals.items() if key is not None}
            table[getattr(EDGE, aspect)] = 1.0  # here an utterance does end or start
            source = f"{side}_{aspect}"
            yield Lookup(source, Feature(f"{source}_{verb}", "numeric"), table, overall)
