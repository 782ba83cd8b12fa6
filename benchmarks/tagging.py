"""The tagger against a plain regular-expression tokenisation, on the text of GUM."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.measuring import race
from benchmarks.report import Table, duration, ratio
from cuelearn import discourse

_PLAIN_TOKEN = re.compile(r"\w+|[^\w\s]")
_TEXTS = {
    "1,000,000 words in paragraphs": (1_000_000, "\n\n"),
    "250,000 words on one line": (250_000, " "),
    "1,000,000 words on one line": (1_000_000, " "),
}


def tables(shared: Path) -> Iterator[Table]:
    paragraphs = list(map(str, discourse.read_gum(shared / "data" / "gum")))
    rows = [["Text", "Regex", "`tag_cues`", "Ratio", "`to_ssml`", "Ratio"]]
    for name, (n_words, separator) in _TEXTS.items():
        text = separator.join(_repeated(paragraphs, n_words))
        runners = (_PLAIN_TOKEN.findall, discourse.tag_cues, discourse.to_ssml)
        plain, *ours = race(*(partial(runner, text) for runner in runners))
        cells = [cell for seconds in ours for cell in (duration(seconds), ratio(seconds, plain))]
        rows.append([name, duration(plain), *cells])
    yield rows


def _repeated(paragraphs: list[str], n_words: int) -> Iterator[str]:
    """Yield the paragraphs over and over until they hold so many words, not counting marks."""
    for paragraph in cycle(paragraphs):
        if n_words <= 0:
            return
        yield paragraph
        n_words -= sum(any(map(str.isalnum, token)) for token in paragraph.split())
