"""Read Praat TextGrids, from a forced aligner or with tiers that follow ToBI."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Any, NoReturn

from attrs import evolve, frozen

from cuelearn._errors import DataError, listed, quoted, require, warn
from cuelearn._files import read_text, reading_bytes
from cuelearn._settings import STRING
from cuelearn.discourse._passages import COMPLEX_ACCENTS, SIMPLE_ACCENTS, Boundary, Passage, Token
from cuelearn.discourse._sources import Paths, corpus_files, stem, with_suffix
from cuelearn.discourse._tokenizer import tokenize

is_textgrid = with_suffix(".textgrid")

_NOT_A_WORD = re.compile(r"#|<(?!unk>).*>|\{.*\}|\[.*\]|sil|sp|brth", re.IGNORECASE | re.DOTALL)
_MARKS = ',.?!;:…"“”() '
_ACCENT = re.compile(r"(?:[LH]\+)?[LH]\*(?:\+[LH](?![-%]))?")
_BREAKS: dict[str, Boundary] = {"3": "intermediate", "4": "intonational"}
_OVERSHOOT = 0.25
"""A mark for the end of a word may fall this far, as a share, into the next one."""

# The usual names of the tiers. The Montreal Forced Aligner puts "speaker - " before them.
_USUAL = {"words": "words?|ort(-mau)?", "tones": "tones?", "breaks": "breaks?", "usage": "usage"}
_NOT_NEEDED = re.compile(r"misc|phone(me)?s?|syllables?|utterances?|mau|kan(-mau)?")

# These fit both the long and the short form of the file.
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_STRING_OR_NUMBER = re.compile(rf'"[^"]*"|(?<![^\s=])({_NUMBER})(?!\S)')
_TIER_COUNT = re.compile(r"<exists>\D*(\d{1,9})")
_TIER_SIZE = re.compile(r'"(?:Interval|Text)Tier"[^"]*"(?:[^"]|"")*"(?:\D+\d\S*\s){2}\D*(\d{1,9})')
_ODD_TIME = re.compile(rf"^[ \t]*(?:xmin|xmax|number) = (?!{_NUMBER}[ \t]*$).*", re.MULTILINE)


@frozen
class _Entry:
    start: float
    end: float
    label: str


@frozen
class _Grid:
    path: Path
    text: str

    def refuse(self, position: int, fault: str) -> NoReturn:
        line = self.text.count("\n", 0, max(position, 0)) + 1
        raise DataError(fault, file=self.path, line=line)


def read_textgrid(
    source: Paths,
    *,
    words: str = "words",
    tones: str = "tones",
    breaks: str = "breaks",
    usage: str = "usage",
    encoding: str | None = None,
) -> list[Passage]:
    """Read Praat TextGrids, from a forced aligner or with tiers that follow ToBI.

    Silences and noises, such as ``#``, ``sil`` and ``<laugh>``, are not tokens. A word with several
    accents takes its last. With breaks but no tones, every accent is ``"ambiguous"``.

    Args:
        source: A file, a folder or a list of files.
        words: The tier of words. Case does not matter, and by default ``word`` and ``ORT`` do too.
        tones: The tier of pitch accents and edge tones. Under its default name it is optional.
        breaks: The tier of break indices, likewise optional.
        usage: The tier of labels, likewise optional. An interval labels every word in it.
        encoding: Such as ``"latin-1"``. By default UTF-8, or UTF-16 as Praat saves it.

    Returns:
        A passage for each file, whose tokens have times, and any accents and phrase boundaries.
        Tiers such as ``A - words`` and ``A - usage`` give one for each ``speaker``.
    """
    wanted = {"words": words, "tones": tones, "breaks": breaks, "usage": usage}
    for role, name in wanted.items():
        STRING.check(name, role, "read_textgrid")
    passages = []
    for path in corpus_files(source, is_textgrid, ".TextGrid file"):
        grid = _Grid(path, _text(path, encoding))
        for speaker, tiers in _by_speaker(grid, wanted).items():
            metadata = {"speaker": speaker} if speaker else {}
            passages.append(Passage(_tokens(grid, tiers), stem(path), metadata=metadata))
    return passages


def _by_speaker(grid: _Grid, wanted: dict[str, str]) -> dict[str, dict[str, list[_Entry]]]:
    """Return each speaker's tiers by their roles. Tiers that name no speaker are under ""."""
    tiers, place = _tiers(grid), grid.text.find("<exists>")
    patterns = {r: _USUAL[r] if n == r else re.escape(n.casefold()) for r, n in wanted.items()}
    speakers: dict[str, dict[str, list[_Entry]]] = {}
    unread = []
    for name, entries in tiers:
        speaker, _, kind = name.rpartition(" - ")
        names = name.casefold(), kind.casefold()
        roles = [r for r, usual in patterns.items() if any(re.fullmatch(usual, n) for n in names)]
        for role in roles:
            if role in (own := speakers.setdefault(speaker, {})):
                grid.refuse(place, f"two tiers could be the {role}. Rename {quoted(name)}.")
            own[role] = entries
        if entries and not roles and not _NOT_NEEDED.fullmatch(kind.casefold()):
            unread.append(name)
    for role, name in wanted.items():
        if (role == "words" or name != role) and not any(role in own for own in speakers.values()):
            grid.refuse(
                place, f"there is no tier {quoted(name)}. The tiers are {listed(dict(tiers))}."
            )
    if unread:
        warn(f"these tiers are not read: {listed(unread)}.", file=grid.path)
    talkers = {speaker: own for speaker, own in speakers.items() if "words" in own}
    for own in (own for own in speakers.values() if "words" not in own):
        if len(talkers) > 1:
            grid.refuse(place, f"the {min(own)} need a tier for each speaker, as the words have.")
        next(iter(talkers.values())).update(own)
    return talkers


def _text(path: Path, encoding: str | None) -> str:
    """Return a file's text as praatio expects it."""
    # Praat itself switches to UTF-16 as soon as a label needs it, so one corpus may have both.
    with reading_bytes(path) as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    text = read_text(path, "utf-16" if is_wide else encoding or "utf-8-sig")
    return re.sub(r"(?m)^([ \t]*)time =", r"\1number =", text)  # an older Praat's word


def _tiers(grid: _Grid) -> list[tuple[str, list[_Entry]]]:
    """Return each tier's name and entries. praatio names no line, and accepts a cut file."""
    reader = require("praatio.utilities.textgrid_io", extra="corpora")
    errors = require("praatio.utilities.errors", extra="corpora")
    count = _TIER_COUNT.search(grid.text)
    if count is None or "ooTextFile" not in grid.text[:80]:
        grid.refuse(0, "this is not a TextGrid with tiers, saved as a text file.")
    if odd := _ODD_TIME.search(grid.text):
        grid.refuse(odd.start(), f"{quoted(odd[0].strip())} is not a time, such as 1.5.")
    numbers: dict[str, float] = {}

    def as_key(match: re.Match[str]) -> str:
        """praatio drops a minus sign and refuses an exponent, so it gets a key for each number."""
        if match[1] is None:
            return match[0]
        numbers[key := str(len(numbers))] = float(match[1])
        return key

    keyed = _STRING_OR_NUMBER.sub(as_key, grid.text)
    try:
        parsed = reader.parseTextgridStr(keyed, includeEmptyIntervals=True)["tiers"]
        tiers = [
            (tier["name"], [_entry(each, numbers) for each in tier["entries"]]) for tier in parsed
        ]
    except (errors.PraatioException, ValueError, LookupError) as error:
        grid.refuse(len(grid.text.rstrip()), f"the file is cut short or lacks a field ({error}).")
    for (name, entries), size in zip(tiers, _TIER_SIZE.finditer(grid.text), strict=False):
        if len(entries) != int(size[1]):
            fault = f"the tier {quoted(name)} should have {size[1]} entries, not {len(entries)}."
            grid.refuse(size.end(), fault)
    if len(tiers) != int(count[1]):
        grid.refuse(count.end(), f"there should be {count[1]} tiers, not {len(tiers)}.")
    return [
        (name.strip(), sorted((e for e in entries if e.label), key=lambda entry: entry.start))
        for name, entries in tiers
    ]


def _entry(fields: tuple[Any, ...], numbers: dict[str, float]) -> _Entry:
    """Return an interval, or a point as an interval of no length."""
    return _Entry(numbers[fields[0]], numbers[fields[-2]], fields[-1].strip())


def _tokens(grid: _Grid, tiers: dict[str, list[_Entry]]) -> list[Token]:
    words = [word for word in tiers["words"] if not _NOT_A_WORD.fullmatch(word.label)]
    tones, breaks, usage = (tiers.get(role, []) for role in ("tones", "breaks", "usage"))
    if not words:
        return []
    starts = [word.start for word in words]
    late_starts = [word.start + _OVERSHOOT * (word.end - word.start) for word in words]

    def word_at(entry: _Entry, starts: list[float]) -> int:
        return max(bisect_right(starts, (entry.start + entry.end) / 2) - 1, 0)

    accents = {word_at(tone, starts): _accent(grid, tone) for tone in tones if "*" in tone.label}
    if breaks and not tones:  # or every word would count as deaccented
        accents = dict.fromkeys(range(len(words)), "ambiguous")
    middles = [(word.start + word.end) / 2 for word in words]
    labels: dict[int, str] = {}
    for entry in usage:
        covered = range(bisect_right(middles, entry.start), bisect_left(middles, entry.end))
        for place in covered or [word_at(entry, starts)]:
            if labels.get(place, label := entry.label.lower()) != label:
                problem = f"{quoted(words[place].label)} at {words[place].start:g} s has two labels"
                raise DataError(f"{problem}, {listed([labels[place], label])}.", file=grid.path)
            labels[place] = label
    edges = [(tone, _edge(tone.label)) for tone in tones]
    edges += [(index, _BREAKS.get(index.label[0])) for index in breaks]
    boundaries = {
        word_at(entry, late_starts): edge
        for size in _BREAKS.values()  # the larger comes last, and wins
        for entry, edge in edges
        if edge == size
    }
    tokens = []
    for n, word in enumerate(words):
        token = Token(
            word.label, label=labels.get(n), accent=accents.get(n), boundary=boundaries.get(n)
        )
        tokens += _with_marks_apart(evolve(token, start=word.start, end=word.end))
    return tokens


def _with_marks_apart(word: Token) -> list[Token]:
    """Return a word and the punctuation that a transcriber typed with it, as in ``Now,``."""
    bare = word.text.strip(_MARKS).strip()
    if not bare or '"' in bare:  # a quotation that opens inside a label keeps its closing mark
        return [word]
    before, _, after = word.text.partition(bare)
    return [*map(Token, tokenize(before)), evolve(word, text=bare), *map(Token, tokenize(after))]


def _accent(grid: _Grid, tone: _Entry) -> str:
    """Return a ToBI accent as one of Pierrehumbert's, in whose system downstep is not marked."""
    label = tone.label.upper().replace("H+!H*", "H+L*").replace("!", "").replace("^", "")
    found: set[str] = set(_ACCENT.findall(label))
    if "?" in label or label in ("*", "X*") or len(found) > 1:
        return "ambiguous"
    if not found or not found <= {*SIMPLE_ACCENTS, *COMPLEX_ACCENTS}:
        fault = f"{quoted(tone.label)} is not a pitch accent of English ToBI."
        grid.refuse(grid.text.find(f'"{tone.label}"'), fault)
    return found.pop()


def _edge(tone: str) -> Boundary | None:
    """Return the phrase that a tone ends. ``%H`` begins one, and ends none."""
    if re.search(r"[LHX]%", tone.upper()):
        return "intonational"
    return "intermediate" if re.search(r"[LHX]-", tone.upper()) else None
