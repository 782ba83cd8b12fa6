"""Read Rhapsodie, a treebank of spoken French with prosody, and label its cue phrases."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from cuelearn._errors import DataError, quoted, warn
from cuelearn._settings import BOOLEAN
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN, Boundary, Passage, Token
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.corpora._conllu import Sentence, Word, conllu_files, sentences_of
from cuelearn.discourse.corpora._sources import Paths, stem
from cuelearn.discourse.cues._lexicon import FRENCH_CUE_PHRASES

_STARTS_UNIT = ("Begin", "Unique", "B*", "*U*")
_PROMINENT = ("Strong", "Weak")
_PITCH_LEVELS = {letter: level for level, letter in enumerate("LlmhH")}
# Lone answers, repetitions and the tails of idioms.
_UNDECIDED = ("root", "repair", "conj:dicto", "conj:coord", "unk")


class _Spoken(NamedTuple):
    start: float
    speaker: str | None
    word: Word
    misc: dict[str, str]


def read_rhapsodie(source: Paths, *, unknown: bool = False) -> list[Passage]:
    """Read the prosody files of SUD_French-Rhapsodie.

    Periods become intonational phrases, and intonation packages intermediate ones. A prominent
    word gets the accent that is nearest to the contour of its last syllable. Punctuation, sentence
    ends and tags are left out, because they would give the label away. Words without prosody are
    left out with a warning.

    The words of :data:`FRENCH_CUE_PHRASES` are labelled: ``"discourse"`` if the syntax or the
    macrosyntax sets them outside their clause; ``"unknown"`` if they are lone answers, repetitions
    or the tails of idioms; and otherwise ``"sentential"``.

    Args:
        source: A ``.conllu`` file, which may be gzipped, a folder or a list of files.
        unknown: True keeps the label ``"unknown"``. By default those cues are only context.

    Returns:
        A passage for each turn, with its ``speaker`` as metadata. A recording is a document.
    """
    BOOLEAN.check(unknown, "unknown", "read_rhapsodie")
    passages = []
    n_words = 0
    for path in conllu_files(source):
        sentences = sentences_of(path)
        n_words += sum(word["UPOS"] != "PUNCT" for each in sentences for word in each.words)
        # The sentences of two speakers may overlap.
        spoken = sorted(_spoken(sentences, path), key=lambda each: each.start)
        for speaker, turn in groupby(spoken, lambda each: each.speaker):
            tokens = _tokens(list(turn), unknown)
            passages.append(Passage(tokens, stem(path), metadata={"speaker": speaker}))
    if not passages:
        problem = "no word has the prosody of Rhapsodie: the MISC keys Period and AlignEnd."
        raise DataError(problem, file=path, line=1)
    if n_lost := n_words - sum(len(passage.tokens) for passage in passages):
        warn(f"Words without prosodic annotation are left out: {n_lost:,} of {n_words:,}.")
    return passages


def is_rhapsodie(path: Path) -> bool:
    return path.name.lower().startswith("rhap_")


def _spoken(sentences: list[Sentence], path: Path) -> Iterator[_Spoken]:
    for sentence in sentences:
        if sentence.comments.get("prosodic_annotation") == "no":
            continue
        speaker = sentence.comments.get("speaker_id") or sentence.comments.get("speaker")
        for word in sentence.words:
            misc = word.misc
            if word["UPOS"] != "PUNCT" and "Period" in misc and "AlignEnd" in misc:
                start = misc.get("AlignBegin", "")
                if not start.replace(".", "", 1).isdecimal():
                    problem = f"AlignBegin must be a time in milliseconds, not {quoted(start)}."
                    raise DataError(problem, file=path, line=word.line)
                yield _Spoken(float(start), speaker, word, misc)


def _tokens(turn: list[_Spoken], unknown: bool) -> Iterator[Token]:
    for each, following in zip_longest(turn, turn[1:]):
        label = _label(each) if folded(each.word["FORM"]) in FRENCH_CUE_PHRASES else None
        yield Token(
            each.word["FORM"],
            label=label if unknown or label != UNKNOWN else None,
            accent=_accent(each),
            boundary=_boundary_before(following),
        )


def _label(cue: _Spoken) -> str:
    if (
        cue.word.relation == "discourse"
        or "IntroIU" in cue.misc  # it introduces an illocutionary unit
        or "AssociatedNucleus" in cue.misc  # a marker such as "bon"
        or cue.misc.get("Prenucleus") == "Unique"  # alone before the nucleus, and ungoverned
    ):
        return DISCOURSE
    return UNKNOWN if cue.word["DEPREL"] in _UNDECIDED else SENTENTIAL


def _boundary_before(following: _Spoken | None) -> Boundary | None:
    if following is None or following.misc["Period"] in _STARTS_UNIT:
        return "intonational"
    return "intermediate" if following.misc.get("Package") in _STARTS_UNIT else None


def _accent(spoken: _Spoken) -> str:
    if not any(spoken.misc.get(f"Prominence{end}") in _PROMINENT for end in ("Initial", "Final")):
        return "deaccented"
    syllables = spoken.word.extras
    contour = syllables[-1].misc.get("Glo", "")[:2] if syllables else ""
    levels = [_PITCH_LEVELS[letter] for letter in contour if letter in _PITCH_LEVELS]
    if len(levels) < 2:
        return "ambiguous"
    start, end = levels
    if abs(end - start) >= 2:
        return "L+H*" if end > start else "H+L*"
    return "L*" if start + end < 4 else "H*"
