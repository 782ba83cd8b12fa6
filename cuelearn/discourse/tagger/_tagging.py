"""Classify the cue phrases in a string."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from cuelearn._errors import DataError, ModelError, listed, quoted
from cuelearn._files import read_text
from cuelearn.data import Dataset
from cuelearn.discourse._model_checks import Classifier, checked_model, lexicon_of
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, UNKNOWN
from cuelearn.discourse._tokenizer import located_tokens
from cuelearn.discourse.cues._contexts import Stream, find_cues
from cuelearn.discourse.cues._feature_sets import FROM_RAW_TEXT
from cuelearn.discourse.cues._lexicon import CUE_PHRASES, phrase_names, warn_of_hidden_cue
from cuelearn.models import Model, parse_model

MODEL_FILE = Path(__file__).with_name("model.txt")


@frozen
class Cue:
    """A cue phrase that :func:`tag_cues` found.

    Attributes:
        token: The phrase as it is written, which is ``text[start:end]``.
        start: Where it starts, in characters.
        end: Where it ends.
        usage: ``"discourse"`` or ``"sentential"``, or ``"unknown"`` if the model has that class.
        confidence: The model's probability of that usage.
    """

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

    Returns:
        A model of :func:`cue_phrase_dataset`, which ``print`` shows.
    """
    return parse_model(read_text(MODEL_FILE))


def tag_cues(
    text: str,
    model: Classifier | None = None,
    *,
    lexicon: Iterable[str] | None = None,
    only: Iterable[str] | None = None,
) -> list[Cue]:
    """Find the cue phrases of a text, and say how each is used.

    Args:
        text: Raw text, in which a blank line ends a paragraph.
        model: A model or a learner fitted on :func:`cue_phrase_dataset`, which needs neither tags
            nor prosody. By default :func:`tagger_model`, which is for English.
        lexicon: What counts as a cue. By default Litman's list, unless the model knows others.
        only: The cues to return. If the model's data set had a ``lexicon`` or ``only``, pass the
            same here.

    Returns:
        The cues in order.

    Example:
        >>> from cuelearn.discourse import tag_cues
        >>> [(cue.token, cue.usage) for cue in tag_cues("Well, it works well.")]
        [('Well', 'discourse'), ('well', 'sentential')]
    """
    if not isinstance(text, str):
        raise DataError(f"The text must be a string, not {quoted(text)}.")
    fitted = tagger_model() if model is None else _checked(model)
    tokens, starts, ends = located_tokens(text)
    chosen = None if only is None else phrase_names(only, "only")
    if lexicon is None:
        lexicon = lexicon_of(fitted, "token", CUE_PHRASES) if chosen is None else CUE_PHRASES
    known, stream = [*phrase_names(lexicon), *(chosen or ())], Stream.of(tokens)
    warn_of_hidden_cue(stream.spellings, known)
    cues = find_cues(stream, known)
    if not set(cues.phrases).intersection(known if chosen is None else chosen):
        return []
    names = fitted.features_used or ("token",)  # a table needs a column
    data = Dataset.from_table({name: FROM_RAW_TEXT[name](cues) for name in names})
    if chosen is not None:
        rows = np.flatnonzero([phrase in chosen for phrase in cues.phrases])
        data, cues = data.take(rows), evolve(cues, firsts=cues.firsts[rows], lasts=cues.lasts[rows])
    found = zip(
        starts[cues.firsts - 1].tolist(),  # the stream begins with a break
        ends[cues.lasts - 1].tolist(),
        fitted.predict(data).tolist(),
        np.max(fitted.predict_proba(data), axis=1).tolist(),
        strict=True,
    )
    return [Cue(text[start:end], start, end, usage, share) for start, end, usage, share in found]


def _checked(given: Classifier) -> Model:
    model = checked_model(given, "model", (DISCOURSE, SENTENTIAL, UNKNOWN))
    if lacking := [name for name in model.features_used if name not in FROM_RAW_TEXT]:
        raise ModelError(f"The model tests {listed(lacking)}, which raw text does not give.")
    return model
