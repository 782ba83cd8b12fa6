"""Turn passages into a data set with a row for each cue phrase."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cuelearn._errors import DataError, listed, quoted, warn
from cuelearn._settings import BOOLEAN
from cuelearn.data import Dataset
from cuelearn.discourse._datasets import as_dataset
from cuelearn.discourse._passages import Passage, Passages, Token
from cuelearn.discourse._tokenizer import lexicon_entries
from cuelearn.discourse.corpora._gum import is_gum, read_gum
from cuelearn.discourse.corpora._sources import Paths, corpus_files, given_or_read
from cuelearn.discourse.corpora._switchboard import is_switchboard, read_switchboard
from cuelearn.discourse.corpora._textgrid import is_textgrid, read_textgrid
from cuelearn.discourse.cues._contexts import (
    BREAK,
    CUE_PHRASES,
    Contexts,
    Stream,
    find_cues,
    normal_form,
)
from cuelearn.discourse.cues._english import EXTRA
from cuelearn.discourse.cues._feature_sets import LITMAN_FEATURES, feature_names
from cuelearn.discourse.cues._prosodic import PROSODIC, has_prosody, prosodic_features
from cuelearn.discourse.cues._textual import TEXTUAL

CONJUNCTS = ("and", "or", "but")
FROM_RAW_TEXT = TEXTUAL | EXTRA


def cue_phrase_dataset(
    source: Passages,
    *,
    features: str | Iterable[str] | None = None,
    lexicon: Iterable[str] = CUE_PHRASES,
    conjuncts: bool = True,
) -> Dataset:
    """Return a row for each cue phrase, with its usage as the target, grouped by document.

    ``source`` is Switchboard, GUM or TextGrid files, or :class:`Passage` objects. ``features``
    names features, sets in :data:`CUE_FEATURE_SETS`, or ``"extra"``; by default it is those of
    Litman's 15 that the source has. A cue of several words takes the label and the tag of its
    first. ``conjuncts=False`` leaves out the rows of *and*, *or* and *but*.
    """
    BOOLEAN.check(conjuncts, "conjuncts", "cue_phrase_dataset")
    wanted = None if features is None else feature_names(features)
    passages = given_or_read(source, Passage, read_cue_corpus)
    tokens = [None, *(token for passage in passages for token in (*passage.tokens, None))]
    stream = Stream.of(token.text if token else BREAK for token in tokens[1:-1])
    entries = lexicon_entries(lexicon)
    _warn_of_hidden_cue(stream.spellings, entries)
    cues = find_cues(stream, entries)
    rows = [row for row, cue in enumerate(cues.phrases) if conjuncts or cue not in CONJUNCTS]
    if not rows:
        raise DataError("The corpus has none of the lexicon's cue phrases.")

    columns = _columns(cues, tokens, _available(tokens) if wanted is None else wanted)
    firsts = cues.firsts[rows]
    owners = (np.array([token is None for token in tokens]).cumsum()[firsts] - 1).tolist()
    return as_dataset(
        {name: np.asarray(cells, dtype=object)[rows].tolist() for name, cells in columns.items()},
        target="usage",
        labels=[token.label for first in firsts.tolist() if (token := tokens[first])],
        documents=[passages[owner].document for owner in owners],
        describe=lambda row: (
            f"{quoted(cues.phrases[rows[row]])} in {quoted(str(passages[owners[row]]))}"
        ),
    )


def read_cue_corpus(source: Paths) -> list[Passage]:
    """Read each file by its suffix. Switchboard's files have none."""
    files = corpus_files(
        source,
        lambda path: is_switchboard(path) or is_gum(path) or is_textgrid(path),
        "Switchboard 'disfluency' file, GUM .conllu and .rs4 files, or .TextGrid file",
    )
    formats = {
        "GUM" if is_gum(path) else "TextGrid" if is_textgrid(path) else "Switchboard"
        for path in files
    }
    if len(formats) > 1:
        raise DataError(
            f"These files are in several formats, {listed(sorted(formats))}, whose labels mean "
            "different things. Name one corpus or, to pool them, join the lists that their "
            "readers return."
        )
    if formats == {"GUM"}:
        return read_gum(files)
    return read_textgrid(files) if formats == {"TextGrid"} else read_switchboard(files)


def _warn_of_hidden_cue(spellings: list[str], entries: list[list[str]]) -> None:
    """Warn of a token such as "Well," or "you know". A final period may be an abbreviation's."""
    phrases = {" ".join(map(normal_form, words)) for words in entries}
    for spelling in spellings:
        bare = spelling.rstrip(",?!;:")
        if (bare != spelling or " " in bare) and normal_form(bare) in phrases:
            warn(
                f"The token {quoted(spelling)} is not found as a cue. Give each word and each mark "
                "as a token of its own, or give the passage as one string."
            )
            return


def _available(tokens: Sequence[Token | None]) -> list[str]:
    lacking = set() if any(map(has_prosody, tokens)) else set(PROSODIC)
    if not any(token and token.pos for token in tokens):
        lacking.add("part_of_speech")
    return [name for name in LITMAN_FEATURES if name not in lacking]


def _columns(cues: Contexts, tokens: Sequence[Token | None], names: list[str]) -> dict[str, Any]:
    firsts = (tokens[first] for first in cues.firsts.tolist())
    annotated = {"part_of_speech": [(token and token.pos) or "NA" for token in firsts]}
    if prosodic := [name for name in names if name in PROSODIC]:
        if not any(map(has_prosody, tokens)):
            raise DataError(
                f"The corpus has no accents or phrase boundaries, from which {listed(prosodic)} "
                "could come."
            )
        annotated |= prosodic_features(cues, tokens)
    return {
        name: annotated[name] if name in annotated else FROM_RAW_TEXT[name](cues) for name in names
    }
