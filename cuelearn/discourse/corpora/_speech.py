"""Read three corpora of speech, whose labels follow by rule: Switchboard, Rhapsodie and LIA."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from cuelearn._errors import DataError, quoted
from cuelearn._files import reading
from cuelearn._settings import BOOLEAN
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN, Boundary, Passage, Token
from cuelearn.discourse._sources import Paths, corpus_files, stem
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.corpora._conllu import ROOT, Sentence, Word, conllu_files, sentences_of
from cuelearn.discourse.cues._contexts import FRENCH_CUE_PHRASES

_TURN = re.compile(r"\W*([A-Z])\. ?0*([0-9]+) ?:", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!<)<+[^<>]*>+")
_PIECE = re.compile(  # what it leaves out is the markup of repairs, overlaps and unclear speech
    r"\{[A-Z]|-?/|--|\.\.\.|[^\W_][\w'&]*(?:-[\w'&]+)*-?|[^][\s+#()<>'*\ufeff]"
)
_UNKNOWN_BRACE = re.compile(r"\{(?![ACDEF])")
_AS_TYPED = str.maketrans({"’": "'", "–": "--", "—": "--"})  # undoes a word processor's changes
_DISCOURSE_BRACES = ("{D", "{C")  # a discourse marker, and a conjunction that links utterances


def read_switchboard(source: Paths) -> list[Passage]:
    """Read Switchboard's disfluency annotation, and label its tokens.

    A token is ``"discourse"`` if its innermost brace is ``{D`` or ``{C``, and otherwise
    ``"sentential"``. A brace that is left open, as a few in the corpus are, runs to the end of its
    turn. No markup is kept, because braces and slashes would give the label away. Nor are noises
    such as ``<laughter>``, or notes after ``*``.

    Args:
        source: A file, a list of files, or a folder that holds a file named ``disfluency``.

    Returns:
        A passage for each turn, with its ``speaker`` as metadata. A call is a document.
    """
    files = corpus_files(source, is_switchboard, "Switchboard file named 'disfluency'")
    passages: list[Passage] = []
    n_calls = 0
    for path in files:
        turns = list(_turns(path))
        if not any("{" in markup for *_, markup in turns):
            raise DataError(
                "this has no disfluency markup, such as '{D Well, }', from which labels could be "
                "read. Switchboard's is in the file named 'disfluency'.",
                file=path,
                line=1,
            )
        for place, (speaker, number, markup) in enumerate(turns):
            if place == 0 or number == "1":
                n_calls += 1
            call = f"call {n_calls:04}"
            passages.append(
                Passage(_switchboard_tokens(markup), call, metadata={"speaker": speaker})
            )
    return passages


def is_switchboard(path: Path) -> bool:
    return stem(path).lower() == "disfluency"


def _turns(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each turn's speaker, number and markup. A line without a speaker continues a turn."""
    turns: list[tuple[str, str, list[str]]] = []
    with reading(path) as file:
        for number, line in enumerate(file, start=1):
            typed = unicodedata.normalize("NFKC", line).translate(_AS_TYPED)
            text, _, note = typed.strip().partition("*")
            if "{" in note or note.endswith("/"):  # speech after all, by its markup
                text += f" {note}"
            if brace := _UNKNOWN_BRACE.search(text):
                raise DataError(
                    "a brace opens with the capital letter A, C, D, E or F, as in '{D Well, }', "
                    f"unlike {quoted(text[brace.start() :])}.",
                    file=path,
                    line=number,
                )
            if start := _TURN.match(text):
                text = text[start.end() :]
                turns.append((start[1].upper(), start[2], []))
            if turns:
                turns[-1][2].append(text)
            elif text:
                problem = "expected a Switchboard turn, which begins like 'A.1:'"
                raise DataError(f"{problem}, but found {quoted(text)}.", file=path, line=number)
    return ((speaker, number, " ".join(lines)) for speaker, number, lines in turns)


def _switchboard_tokens(markup: str) -> Iterator[Token]:
    braces: list[str] = []
    for piece in _PIECE.findall(_COMMENT.sub(" ", markup)):
        if piece.startswith("{"):
            braces.append(piece)
        elif piece == "}":
            del braces[-1:]  # the corpus has a few that close nothing
        elif not piece.endswith("/"):
            is_discourse = bool(braces) and braces[-1] in _DISCOURSE_BRACES
            yield Token(piece, label=DISCOURSE if is_discourse else SENTENTIAL)


_STARTS_UNIT = ("Begin", "Unique", "B*", "*U*")
_PROMINENT = ("Strong", "Weak")
_PITCH_LEVELS = {letter: level for level, letter in enumerate("LlmhH")}
# Lone answers, repetitions and the tails of idioms.
_UNDECIDED = ("root", "repair", "conj:dicto", "conj:coord", "unk")


class _Spoken(NamedTuple):
    start: float
    end: float | None
    speaker: str | None
    word: Word
    misc: dict[str, str]


def read_rhapsodie(source: Paths, *, unknown: bool = False) -> list[Passage]:
    """Read the prosody files of SUD_French-Rhapsodie.

    Periods become intonational phrases, and intonation packages intermediate ones. A prominent
    word gets the accent that is nearest to the contour of its last syllable. Punctuation, sentence
    ends and tags are left out, because they would give the label away. So are words that
    have no prosody.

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
    for path in conllu_files(source):
        # The sentences of two speakers may overlap.
        spoken = sorted(_spoken(sentences_of(path), path), key=lambda each: each.start)
        for speaker, turn in groupby(spoken, lambda each: each.speaker):
            tokens = _rhapsodie_tokens(list(turn), unknown)
            passages.append(Passage(tokens, stem(path), metadata={"speaker": speaker}))
    if not passages:
        problem = "no word has the prosody of Rhapsodie: the MISC keys Period and AlignEnd."
        raise DataError(problem, file=path, line=1)
    return passages


def _spoken(sentences: list[Sentence], path: Path) -> Iterator[_Spoken]:
    for sentence in sentences:
        if sentence.comments.get("prosodic_annotation") == "no":
            continue
        speaker = sentence.comments.get("speaker_id") or sentence.comments.get("speaker")
        for word in sentence.words:
            misc = word.misc
            if word["UPOS"] != "PUNCT" and "Period" in misc and "AlignEnd" in misc:
                start, end = word.times
                if start is None:
                    problem = "AlignBegin and AlignEnd must be times in milliseconds."
                    raise DataError(problem, file=path, line=word.line)
                yield _Spoken(start, end, speaker, word, misc)


def _rhapsodie_tokens(turn: list[_Spoken], unknown: bool) -> Iterator[Token]:
    for each, following in zip_longest(turn, turn[1:]):
        label = _usage(each) if folded(each.word["FORM"]) in FRENCH_CUE_PHRASES else None
        yield Token(
            each.word["FORM"],
            label=label if unknown or label != UNKNOWN else None,
            accent=_accent(each),
            boundary=_boundary_before(following),
            start=each.start,
            end=each.end,
        )


def _usage(cue: _Spoken) -> str:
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


SYNTACTIC, INDETERMINABLE = "syntactic", "indeterminable"
CONJUNCTION_TAG = "CCONJ"

_LIA_COMMENT = re.compile(r"\b(speakerid|dialect):\s*(\S+)")
_SUBJECTS = ("nsubj", "csubj", "expl", "subj")  # the last is Surface-syntactic UD's
_PRO_WORD = "sånn"  # "and stuff": what it is joined to cannot be told


def read_treebank(source: Paths) -> list[Passage]:
    """Read a treebank in Universal Dependencies, and label its conjunctions.

    A ``CCONJ`` is ``"indeterminable"`` before *sånn*, ``"syntactic"`` if it adds a conjunct without
    a subject, and otherwise ``"discourse"``. A relation such as ``conj:coord`` counts as ``conj``.

    Args:
        source: A CoNLL-U file, a folder or a list of files.

    Returns:
        A passage for each sentence, as from :func:`read_conllu`. Its document is the latest
        ``speakerid:`` or ``newdoc`` in the comments, or else the file.
    """
    passages = []
    for path in conllu_files(source):
        sentences = sentences_of(path, parsed=True)
        _check_relations(sentences, path)
        document = latest = stem(path)
        for sentence in sentences:
            if sentence.document != latest:
                document = latest = sentence.document
            comments = " ".join(chain.from_iterable(sentence.comments.items()))
            noted = dict(_LIA_COMMENT.findall(comments))
            document = noted.get("speakerid", document)
            metadata = sentence.metadata | noted
            passages.append(Passage(_treebank_tokens(sentence.words), document, metadata=metadata))
    return passages


def _check_relations(sentences: list[Sentence], path: Path) -> None:
    """Refuse a parse in another scheme, in which every conjunction would seem a discourse one."""
    roots = [word for sentence in sentences for word in sentence.words if word.head == ROOT]
    if roots and all(word.relation != "root" for word in roots):
        raise DataError(
            "labels come from the relations of Universal Dependencies, in which this one would "
            f"be 'root', not {quoted(roots[0]['DEPREL'])}.",
            file=path,
            line=roots[0].line,
        )


def _treebank_tokens(words: tuple[Word, ...]) -> Iterator[Token]:
    clauses = {word.head for word in words if word.relation in _SUBJECTS}
    for place, word in enumerate(words):
        label = _level(words, place, clauses) if word["UPOS"] == CONJUNCTION_TAG else None
        if word["FORM"]:
            yield evolve(word.token(label), pos=word["UPOS"], lemma=word["LEMMA"])


def _level(words: tuple[Word, ...], place: int, clauses: set[int]) -> str:
    if place + 1 < len(words) and folded(words[place + 1]["FORM"]) == _PRO_WORD:
        return INDETERMINABLE
    word = words[place]
    if word.relation != "cc" or word.head == ROOT or word.head in clauses:
        return DISCOURSE
    conjunct = words[word.head]
    return SYNTACTIC if conjunct.relation == "conj" and ROOT < conjunct.head < place else DISCOURSE
