"""Classify the cue phrases in a string."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from attrs import frozen

from cuelearn._errors import DataError, ModelError, listed, quoted
from cuelearn._files import read_text
from cuelearn.data import Dataset
from cuelearn.discourse._model_checks import Classifier, checked_model, lexicon_of
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL
from cuelearn.discourse._tokenizer import lexicon_entries, located_tokens
from cuelearn.discourse.cues._contexts import CUE_PHRASES, Stream, find_cues
from cuelearn.discourse.cues._dataset import FROM_RAW_TEXT
from cuelearn.models import Model, parse_model

MODEL_FILE = Path(__file__).with_name("model.txt")


@frozen
class Cue:
    """A cue phrase, which is ``text[start:end]``, its usage, and the probability of that usage."""

    token: str
    start: int
    end: int
    usage: str
    confidence: float


@cache
def tagger_model() -> Model:
    """Return the model that :func:`tag_cues` uses by default.

    It was trained on the CC BY genres of the Georgetown University Multilayer corpus (GUM), which
    was annotated by Georgetown University's students and staff.
    """
    return parse_model(read_text(MODEL_FILE))


def tag_cues(
    text: str, model: Classifier | None = None, *, lexicon: Iterable[str] | None = None
) -> list[Cue]:
    """Return the cue phrases of English text in order, each ``"discourse"`` or ``"sentential"``.

    A blank line ends a paragraph. ``model`` is one for :func:`cue_phrase_dataset` that needs
    neither tags nor prosody. The default ``lexicon`` is Litman's, unless the model knows others.
    """
    if not isinstance(text, str):
        raise DataError(f"The text must be a string, not {quoted(text)}.")
    fitted = tagger_model() if model is None else _checked(model)
    tokens, starts, ends = located_tokens(text)
    if lexicon is None:
        lexicon = lexicon_of(fitted, "token", CUE_PHRASES)
    cues = find_cues(Stream.of(tokens), lexicon_entries(lexicon))
    if not cues.phrases:
        return []
    names = fitted.features_used or ("token",)  # a table needs a column
    data = Dataset.from_table({name: FROM_RAW_TEXT[name](cues) for name in names})
    found = zip(
        starts[cues.firsts - 1].tolist(),  # the stream begins with a break
        ends[cues.lasts - 1].tolist(),
        fitted.predict(data).tolist(),
        np.max(fitted.predict_proba(data), axis=1).tolist(),
        strict=True,
    )
    return [Cue(text[start:end], start, end, usage, share) for start, end, usage, share in found]


def _checked(given: Classifier) -> Model:
    model = checked_model(given, "model", (DISCOURSE, SENTENTIAL))
    if lacking := [name for name in model.features_used if name not in FROM_RAW_TEXT]:
        raise ModelError(f"The model tests {listed(lacking)}, which raw text does not give.")
    return model
