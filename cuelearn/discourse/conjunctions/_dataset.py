"""A data set of conjunctions, and the splitting of an utterance by a model of it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from attrs import evolve

from cuelearn._errors import DataError, Option, listed, quoted
from cuelearn._settings import BOOLEAN
from cuelearn.data import Dataset
from cuelearn.discourse._datasets import has_labels, is_instance, passage_dataset
from cuelearn.discourse._model_checks import Classifier, checked_model, lexicon_of
from cuelearn.discourse._passages import DISCOURSE, Passage, Passages, Token
from cuelearn.discourse._tokenizer import folded, lexicon_entries
from cuelearn.discourse.conjunctions._features import (
    CONJUNCTIONS,
    PAPER_FEATURES,
    conjunction_records,
)
from cuelearn.discourse.conjunctions._words import UNIVERSAL_TAGS
from cuelearn.discourse.corpora._sources import given_or_read
from cuelearn.discourse.corpora._treebank import INDETERMINABLE, SYNTACTIC, read_treebank
from cuelearn.models import Model


def conjunction_dataset(
    source: Passages, *, extra: bool = False, lexicon: Iterable[str] = CONJUNCTIONS
) -> Dataset:
    """Make a row for each conjunction, with Jørgensen's features 1 to 35.

    Args:
        source: CoNLL-U files, or :class:`Passage` objects with Universal Dependencies tags. If any
            token has a label, a conjunction without one is only context.
        extra: True adds features of our own, which look further along the tags.
        lexicon: The conjunctions, by default Norwegian. A word of it gets a row if it is tagged
            ``CCONJ``, or is not tagged.

    Returns:
        A data set with the target ``level`` and the passages' metadata, grouped by document.
    """
    BOOLEAN.check(extra, "extra", "conjunction_dataset")
    words = _words(lexicon)
    passages = given_or_read(source, Passage, read_treebank)
    labelled = has_labels(passages)
    rows = [
        ((passage, place), record)
        for passage in passages
        for place, record in conjunction_records(passage.tokens, words)
        if is_instance(passage, place, labelled=labelled)
    ]
    if not rows:
        raise DataError(
            "The corpus has none of the lexicon's conjunctions, tagged CCONJ: "
            f"{listed(sorted(words))}. Name others with ",
            Option("lexicon"),
            ".",
        )
    places, records = zip(*rows, strict=True)
    names = records[0] if extra else PAPER_FEATURES
    columns = {name: [record[name] for record in records] for name in names}
    return passage_dataset(columns, places, target="level")


def split_utterance(
    utterance: Passage | Iterable[Token],
    model: Classifier,
    *,
    lexicon: Iterable[str] | None = None,
) -> list[Passage]:
    """Cut an utterance before each conjunction that the model calls ``"discourse"``.

    Args:
        utterance: Tokens with the tags, and the lemmas, that the model was trained with.
        model: A model or a learner that was fitted on :func:`conjunction_dataset`.
        lexicon: The conjunctions. By default Norwegian, unless the model knows others.

    Returns:
        The parts, which hold all the tokens in order.
    """
    fitted = checked_model(model, "model", (DISCOURSE, SYNTACTIC, INDETERMINABLE))
    passage = utterance if isinstance(utterance, Passage) else Passage(utterance)
    if lexicon is None:
        lexicon = lexicon_of(fitted, "conjunction", CONJUNCTIONS)
    records = list(conjunction_records(passage.tokens, _words(lexicon)))
    _check_tags(passage, fitted, has_conjunctions=bool(records))
    cuts = [place for place, record in records if fitted.predict_one(record) == DISCOURSE]
    return [
        evolve(passage, tokens=passage.tokens[start:end], node=None)
        for start, end in pairwise([0, *cuts, len(passage.tokens)])
        if start < end
    ]


def _check_tags(passage: Passage, model: Model, *, has_conjunctions: bool) -> None:
    """Refuse tags that would hide every conjunction, or none where the model relies on them."""
    tags = {token.pos for token in passage.tokens} - {None}
    if tags and tags.isdisjoint(UNIVERSAL_TAGS):
        raise DataError(
            "The tags must be those of Universal Dependencies, such as 'NOUN' and 'CCONJ', "
            f"not {listed(sorted(tags, key=str))}."
        )
    if has_conjunctions and not tags and _knows_tags(model):
        raise DataError(
            f"The model was made from tagged words, but {quoted(str(passage))} has no tags. "
            "Give each word as Token(word, pos=...)."
        )


def _knows_tags(model: Model) -> bool:
    features = (feature for feature in model.schema.features if "pos" in feature.name.split("_"))
    return any(not UNIVERSAL_TAGS.isdisjoint(feature.values) for feature in features)


def _words(lexicon: Iterable[str]) -> frozenset[str]:
    return frozenset(folded(" ".join(words)) for words in lexicon_entries(lexicon))
