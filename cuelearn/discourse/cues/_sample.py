"""The small cue-phrase sample that comes with cuelearn."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from cuelearn._files import read_text
from cuelearn.data import Dataset
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Token
from cuelearn.discourse._tokenizer import tokenize
from cuelearn.discourse.cues._dataset import cue_phrase_dataset


def cue_phrase_sample() -> Dataset:
    """Return the cue phrases of about 300 made-up sentences, with Litman's textual features.

    A language model wrote and labelled them. They are for trying the library out: accuracy on them
    says nothing about real speech or text.

    Returns:
        A data set with the target ``usage``, grouped by sentence.

    Example:
        >>> from cuelearn.discourse import cue_phrase_sample
        >>> cue_phrase_sample().classes
        ('discourse', 'sentential')
    """
    lines = read_text(Path(__file__).with_name("sample.txt")).splitlines()
    sentences = [line for line in lines if line and not line.startswith("#")]
    return cue_phrase_dataset(
        Passage(_tokens(sentence), f"sentence {number:03}")
        for number, sentence in enumerate(sentences, start=1)
    )


def _tokens(sentence: str) -> Iterator[Token]:
    label = SENTENTIAL
    for text in tokenize(sentence):
        if text in ("[", "]"):
            label = DISCOURSE if text == "[" else SENTENTIAL
        else:
            yield Token(text, label=label)
