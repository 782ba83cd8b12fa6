"""Turn passages into a data set with a row for each cue phrase."""

from __future__ import annotations

from collections.abc import Iterable

from cuelearn._errors import DataError
from cuelearn.data._dataset import Dataset
from cuelearn.discourse._corpora._sources import Paths, given_or_read
from cuelearn.discourse._corpora._switchboard import read_switchboard
from cuelearn.discourse._cues._contexts import BREAK, CUE_PHRASES, Stream, find_cues
from cuelearn.discourse._cues._textual import TEXTUAL
from cuelearn.discourse._datasets import as_dataset
from cuelearn.discourse._passages import Passage


def cue_phrase_dataset(
    source: Paths | Passage | Iterable[Passage], *, lexicon: Iterable[str] = CUE_PHRASES
) -> Dataset:
    """Return a row for each cue phrase, with its usage as the target, grouped by document."""
    passages = given_or_read(source, Passage, read_switchboard)
    places = [(p, token) for p in passages for token in (*p.tokens, None)]
    cues = find_cues(Stream.of(BREAK if t is None else t.text for _, t in places), lexicon)
    if not cues.phrases:
        raise DataError("The corpus has none of the lexicon's cue phrases.")
    found = [places[first - 1] for first in cues.firsts.tolist()]
    return as_dataset(
        {name: extract(cues) for name, extract in TEXTUAL.items()},
        target="usage",
        labels=[token and token.label for _, token in found],
        documents=[passage.document for passage, _ in found],
        describe=lambda row: cues.phrases[row],
    )
