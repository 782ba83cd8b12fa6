"""The tagger against a plain regular-expression tokenisation, on the text of GUM."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.measuring import race
from benchmarks.report import Table, duration, ratio
from cuelearn import discourse

_PLAIN_TOKEN = re.compile(r"\w+|[^\w\s]")
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")
_TEXTS = {
    "1,000,000 words in paragraphs": (1_000_000, "\n\n"),
    "250,000 words on one line": (250_000, " "),
    "1,000,000 words on one line": (1_000_000, " "),
}


def tables(shared: Path) -> Iterator[Table]:
    paragraphs = list(map(str, discourse.read_gum(shared / "data" / "gum")))
    rows = [["Text", "Regex", "`tag_cues`", "Ratio", "`to_ssml`", "Ratio"]]
    jobs = {name: [gap.join(_repeated(paragraphs, n))] for name, (n, gap) in _TEXTS.items()}
    sentences = [each for paragraph in paragraphs for each in _SENTENCE_END.split(paragraph)][:2000]
    jobs["2,000 sentences as one text"] = ["\n\n".join(sentences)]
    jobs["The same, in a call each"] = sentences
    for name, texts in jobs.items():
        runners = (_PLAIN_TOKEN.findall, discourse.tag_cues, discourse.to_ssml)
        plain, *ours = race(*(partial(_on_each, runner, texts) for runner in runners))
        cells = [cell for seconds in ours for cell in (duration(seconds), ratio(seconds, plain))]
        rows.append([name, duration(plain), *cells])
    yield rows


def _on_each(runner: Callable[[str], object], texts: list[str]) -> None:
    for text in texts:
        runner(text)


def _repeated(paragraphs: list[str], n_words: int) -> Iterator[str]:
    """Yield the paragraphs over and over until they hold so many words, not counting marks."""
    for paragraph in cycle(paragraphs):
        if n_words <= 0:
            return
        yield paragraph
        n_words -= sum(any(map(str.isalnum, token)) for token in paragraph.split())
