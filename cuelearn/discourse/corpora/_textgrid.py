"""Read Praat TextGrids whose tiers follow the ToBI conventions."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Any, NoReturn

from attrs import evolve, frozen

from cuelearn._errors import DataError, listed, quoted, suggestion, warn
from cuelearn._extras import require
from cuelearn._files import read_text
from cuelearn._settings import STRING
from cuelearn.discourse._passages import COMPLEX_ACCENTS, SIMPLE_ACCENTS, Boundary, Passage, Token
from cuelearn.discourse._sources import Paths, corpus_files, stem, with_suffix
from cuelearn.discourse._tokenizer import tokenize

is_textgrid = with_suffix(".textgrid")

_NOT_A_WORD = re.compile(r"#|<.*>|\{.*\}|\[.*\]|sil|sp|brth", re.IGNORECASE | re.DOTALL)
_MARKS = ',.?!;:…"“”() '
_ACCENT = re.compile(r"(?:[LH]\+)?[LH]\*(?:\+[LH](?![-%]))?")
_BREAKS: dict[str, Boundary] = {"3": "intermediate", "4": "intonational"}
_OVERSHOOT = 0.25
"""A mark for the end of a word may fall this far, as a share, into the next one."""

_OPTIONAL_TIERS = ("breaks", "usage")
_COMMENT_TIER = "misc"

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
    """Read Praat TextGrids whose tiers follow the ToBI conventions.

    Silences and noises, such as ``#``, ``sil`` and ``<laugh>``, are not tokens. A word with several
    accents takes its last. Other tiers than these and ToBI's ``misc`` are named in a warning.

    Args:
        source: A file, a folder or a list of files.
        words: The tier of words. The case of a name does not matter.
        tones: The tier of pitch accents and edge tones.
        breaks: The tier of break indices. Under its default name it is optional.
        usage: The tier of labels, likewise optional. An interval labels every word in it.
        encoding: Such as ``"latin-1"``. By default UTF-8, or UTF-16 as Praat saves it.

    Returns:
        A passage for each file, whose tokens have accents and phrase boundaries.
    """
    wanted = {"words": words, "tones": tones, "breaks": breaks, "usage": usage}
    for argument, name in wanted.items():
        STRING.check(name, argument, "read_textgrid")
    passages = []
    unread: dict[str, Path] = {}
    for path in corpus_files(source, is_textgrid, ".TextGrid file"):
        grid = _Grid(path, _text(path, encoding))
        tiers = _tiers(grid)
        chosen = [_tier(grid, tiers, argument, name) for argument, name in wanted.items()]
        passages.append(Passage(_tokens(grid, *chosen), stem(path)))
        known = {name.casefold() for name in (*wanted.values(), _COMMENT_TIER)}
        unread |= {name: path for name, entries in tiers if entries and name not in known}
    if unread:
        warn(f"these tiers are not read: {listed(unread)}.", file=next(iter(unread.values())))
    return passages


def _tier(
    grid: _Grid, tiers: list[tuple[str, list[_Entry]]], argument: str, name: str
) -> list[_Entry]:
    found = [entries for other, entries in tiers if other == name.casefold()]
    if not found and not (argument == name and name in _OPTIONAL_TIERS):
        fault = f"there is no tier {quoted(name)}. {suggestion(name, dict(tiers))}"
        grid.refuse(grid.text.find("<exists>"), fault)
    if len(found) > 1:
        warn(f"only the first of the tiers named {quoted(name)} is read.", file=grid.path)
    return found[0] if found else []


def _text(path: Path, encoding: str | None) -> str:
    """Return a file's text as praatio expects it."""
    # Praat itself switches to UTF-16 as soon as a label needs it, so one corpus may have both.
    start = read_text(path, "latin-1")[:2].encode("latin-1")
    is_wide = start in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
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
        (name.casefold(), sorted((e for e in entries if e.label), key=lambda entry: entry.start))
        for name, entries in tiers
    ]


def _entry(fields: tuple[Any, ...], numbers: dict[str, float]) -> _Entry:
    """Return an interval, or a point as an interval of no length."""
    return _Entry(numbers[fields[0]], numbers[fields[-2]], fields[-1].strip())


def _tokens(
    grid: _Grid, words: list[_Entry], tones: list[_Entry], breaks: list[_Entry], usage: list[_Entry]
) -> list[Token]:
    words = [word for word in words if not _NOT_A_WORD.fullmatch(word.label)]
    if not words:
        warn("there are no words, so nothing is read.", file=grid.path)
        return []
    starts = [word.start for word in words]
    late_starts = [word.start + _OVERSHOOT * (word.end - word.start) for word in words]

    def word_at(entry: _Entry, starts: list[float]) -> int:
        return max(bisect_right(starts, (entry.start + entry.end) / 2) - 1, 0)

    accents = {word_at(tone, starts): _accent(grid, tone) for tone in tones if "*" in tone.label}
    middles = [(word.start + word.end) / 2 for word in words]
    labels: dict[int, str] = {}
    for entry in usage:
        covered = range(bisect_right(middles, entry.start), bisect_left(middles, entry.end))
        for place in covered or [word_at(entry, starts)]:
            if labels.get(place, label := entry.label.lower()) != label:
                problem = f"{quoted(words[place].label)} at {words[place].start:g} s has two labels"
                warn(f"{problem}, of which {quoted(labels[place])} is left out.", file=grid.path)
            labels[place] = label
    edges = [(tone, _edge(tone.label)) for tone in tones]
    edges += [(index, _BREAKS.get(index.label[0])) for index in breaks]
    boundaries = {
        word_at(entry, late_starts): edge
        for size in _BREAKS.values()  # the larger comes last, and wins
        for entry, edge in edges
        if edge == size
    }
    return [
        token
        for i, word in enumerate(words)
        for token in _with_marks_apart(
            Token(
                word.label, label=labels.get(i), accent=accents.get(i), boundary=boundaries.get(i)
            )
        )
    ]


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
