"""Choose the reader for a corpus of cue phrases."""

from __future__ import annotations

from pathlib import Path

from cuelearn._errors import DataError, Wording, listed
from cuelearn.discourse._passages import Passage
from cuelearn.discourse.corpora._gum import is_gum, read_gum
from cuelearn.discourse.corpora._rhapsodie import is_rhapsodie, read_rhapsodie
from cuelearn.discourse.corpora._sources import Paths, corpus_files
from cuelearn.discourse.corpora._switchboard import is_switchboard, read_switchboard
from cuelearn.discourse.corpora._textgrid import is_textgrid, read_textgrid


def read_cue_corpus(source: Paths, *, unknown: bool = False) -> list[Passage]:
    """Read files by their names. ``unknown`` is that of :func:`read_rhapsodie`."""
    files = corpus_files(
        source,
        lambda path: is_switchboard(path) or is_gum(path) or is_textgrid(path),
        "Switchboard 'disfluency' file, GUM or Rhapsodie .conllu file, or .TextGrid file",
    )
    formats = set(map(_format, files))
    if len(formats) > 1:
        raise DataError(
            f"These files are in several formats, {listed(sorted(formats))}, whose labels mean "
            "different things. Name one corpus",
            Wording(" or, to pool them, join the lists that their readers return"),
            ".",
        )
    if formats == {"Rhapsodie"}:
        return read_rhapsodie(files, unknown=unknown)
    if formats == {"GUM"}:
        return read_gum(files)
    return read_textgrid(files) if formats == {"TextGrid"} else read_switchboard(files)


def _format(path: Path) -> str:
    if is_gum(path):
        return "Rhapsodie" if is_rhapsodie(path) else "GUM"
    return "TextGrid" if is_textgrid(path) else "Switchboard"  # whose files have no suffix
