"""Which conjunctions in speech are clause boundaries? The features of Jørgensen (2007)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from types import MappingProxyType
from typing import Any, NamedTuple

from attrs import define, evolve

from cuelearn._errors import DataError, Option, listed, quoted
from cuelearn._settings import BOOLEAN, Allowed
from cuelearn.data import Dataset, Feature
from cuelearn.discourse._datasets import has_labels, is_instance, passage_dataset
from cuelearn.discourse._passages import DISCOURSE, Passage, Passages, Token
from cuelearn.discourse._sources import Classifier, checked_model, given_or_read, known_words
from cuelearn.discourse._tokenizer import folded, lexicon_entries
from cuelearn.discourse.corpora._speech import (
    CONJUNCTION_TAG,
    INDETERMINABLE,
    SYNTACTIC,
    read_treebank,
)
from cuelearn.learners import Learned, Step, applied
from cuelearn.models import Lookup, Model

UNIVERSAL_TAGS = frozenset({
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SYM", "VERB", "X",
})  # fmt: skip
FILTERED_TAGS = ("INTJ", CONJUNCTION_TAG, "X", "PUNCT")
"""These words fill no syntactic role."""


class Aspects(NamedTuple):
    word: str
    lemma: str | None
    pos: str | None

    @classmethod
    def of(cls, token: Token) -> Aspects:
        return cls(folded(token.text), token.lemma and folded(token.lemma), token.pos)

    @property
    def word_pos(self) -> str:
        return f"{self.word}/{self.pos}"


EDGE = Aspects("(edge)", "(edge)", "(edge)")


REACH = 10
"""How many words are looked at on each side. As a distance, it stands for "there is none"."""

_ROLES = {"PRON": "pronoun", "NOUN": "noun", "PROPN": "noun", "VERB": "verb", "AUX": "verb"}
_LINKS, _VERBS = ("CCONJ", "SCONJ"), ("VERB", "AUX")
_OPENING = 3


def extra_features(before: Sequence[Aspects], after: Sequence[Aspects]) -> dict[str, Any]:
    """Return the features, given the tokens on each side, nearest first."""
    left, right = (
        [word for word in side if word.pos not in FILTERED_TAGS][:REACH] for side in (before, after)
    )
    conjunct = takewhile(lambda word: word.pos not in _LINKS, after)
    roles = [_ROLES[word.pos] for word in conjunct if word.pos in _ROLES]
    pairs = set(pairwise(roles[:_OPENING]))
    return {
        "words_before": len(left),
        "words_after": len(right),
        "after_pause": bool(before) and before[0].pos == "PUNCT",
        "first_role": roles[0] if roles else "none",
        "first_roles": " ".join(roles[:2]) or "none",
        "verb_follows": "verb" in roles,
        "subject_then_verb": bool(pairs & {("pronoun", "verb"), ("noun", "verb")}),
        "pronoun_beside_verb": bool(pairs & {("pronoun", "verb"), ("verb", "pronoun")}),
        "words_until_verb": _distance(word.pos in _VERBS for word in right),
        "words_until_pronoun": _distance(word.pos == "PRON" for word in right),
        "words_since_verb": _distance(word.pos in _VERBS for word in left),
        "words_since_next_pos": _distance(a.pos == b.pos for a in left for b in right[:1]),
        "words_since_next_word": _distance(a.word == b.word for a in left for b in right[:1]),
    }


def _distance(matches: Iterable[bool]) -> int:
    return next((place for place, found in enumerate(matches) if found), REACH)


CONJUNCTIONS = ("og", "men", "eller", "så", "for")
"""Norwegian for and, but, or, so and because."""

_HORIZON = 2 * REACH  # tokens, of which some are filtered out
_WINDOW = (-4, -3, -2, -1, 1, 2, 3, 4)
_BASIC = (
    "conjunction",
    *(
        f"{aspect}_{'before' if n < 0 else 'after'}_{abs(n)}"
        for aspect in ("word", "lemma", "pos")
        for n in _WINDOW
    ),
)
_MATCH = ("same_word", "same_pos")
_FILTER = (
    "previous_word", "next_word", "previous_pos", "next_pos", "previous_word_pos", "next_word_pos",
    "same_filtered_word", "same_filtered_pos",
)  # fmt: skip
PAPER_FEATURES = _BASIC + _MATCH + _FILTER
PAPER_SETS = {"basic": _BASIC, "+match": _BASIC + _MATCH, "+filter": PAPER_FEATURES}
_WORDS = ("word_", "lemma_", "previous_word", "next_word")
_COMPACT = (*(n for n in PAPER_FEATURES if not n.startswith(_WORDS)), *extra_features([], []))

CONJUNCTION_FEATURE_SETS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    PAPER_SETS | {"compact": _COMPACT}
)
"""The first three of Jørgensen's cumulative sets; :class:`RelativeFrequencies` adds the fourth.

``"compact"`` has the extra features in place of the neighbouring words, most of which are too rare
to learn from.
"""


def conjunction_records(
    tokens: Sequence[Token], lexicon: frozenset[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the place and the features, with the extra ones, of each conjunction."""
    words = [Aspects.of(token) for token in tokens]
    kept = [word for word in words if word.pos not in FILTERED_TAGS] + [EDGE]
    n_kept = 0
    for place, word in enumerate(words):
        is_kept = word.pos not in FILTERED_TAGS
        if word.word in lexicon and word.pos in (CONJUNCTION_TAG, None):
            window = [words[place + n] if 0 <= place + n < len(words) else EDGE for n in _WINDOW]
            left, right = kept[n_kept - 1], kept[n_kept + 1 if is_kept else n_kept]
            values = [  # in the order of the paper's Table 1
                word.word,
                *(value for aspect in zip(*window, strict=True) for value in aspect),
                *_matches(window[_WINDOW.index(-1)], window[_WINDOW.index(1)]),
                *(left.word, right.word, left.pos, right.pos, left.word_pos, right.word_pos),
                *_matches(left, right),
            ]
            record = dict(zip(PAPER_FEATURES, values, strict=True))
            before = words[max(place - _HORIZON, 0) : place][::-1]
            yield place, record | extra_features(before, words[place + 1 : place + 1 + _HORIZON])
        if is_kept:
            n_kept += 1


def _matches(left: Aspects, right: Aspects) -> tuple[bool, bool | None]:
    if left is EDGE or right is EDGE:
        return False, False
    return left.word == right.word, None if None in (left.pos, right.pos) else left.pos == right.pos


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
        problem = f"none of the lexicon's conjunctions, tagged CCONJ: {listed(sorted(words))}"
        raise DataError(f"The corpus has {problem}. Name others with ", Option("lexicon"), ".")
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
        lexicon = known_words(fitted, "conjunction", CONJUNCTIONS) or CONJUNCTIONS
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


_PASSAGES = Allowed(
    "a list of passages, such as read_treebank returns",
    lambda value: isinstance(value, list | tuple) and all(isinstance(p, Passage) for p in value),
)


@define(slots=False, eq=False, kw_only=True, repr=False)
class RelativeFrequencies(Step):
    """A pipeline step that adds how often a conjunction's neighbours end or start an utterance.

    Args:
        passages: The corpus. The step counts only in the documents that the training rows come
            from. A word that they lack gets the rate of all words.
    """

    passages: Sequence[Passage]

    def __repr__(self) -> str:
        return "RelativeFrequencies(passages=[...])"

    def learn(self, data: Dataset) -> Learned:
        """Count in the training documents.

        Args:
            data: Training rows from :func:`conjunction_dataset`.

        Returns:
            The tables that give features 36 to 41, and the rows with those features.
        """
        _PASSAGES.check(self.passages, "passages", "RelativeFrequencies")
        utterances = [
            [Aspects.of(token) for token in passage.tokens if token.pos not in FILTERED_TAGS]
            for passage in self._training_passages(data)
        ]
        lookups = list(_lookups([words for words in utterances if words]))
        if lacking := [each.source for each in lookups if each.source not in data.feature_names]:
            raise DataError(
                f"RelativeFrequencies needs {listed(lacking)}, which the set '+filter' has."
            )
        return applied(lookups, data)

    def _training_passages(self, data: Dataset) -> list[Passage]:
        if data.groups is None:
            raise DataError(
                "RelativeFrequencies counts by document, to keep test rows out of its counts. "
                "Give every passage a document."
            )
        documents = set(data.groups.tolist())
        if lacking := documents - {passage.document for passage in self.passages}:
            document = quoted(min(lacking, key=str))
            raise DataError(f"RelativeFrequencies has no passages of the document {document}.")
        return [passage for passage in self.passages if passage.document in documents]


def _lookups(utterances: list[list[Aspects]]) -> Iterator[Lookup]:
    for aspect in ("pos", "word", "word_pos"):
        totals = Counter(getattr(word, aspect) for words in utterances for word in words)
        overall = len(utterances) / max(totals.total(), 1)
        for side, verb, place in (("previous", "ends", -1), ("next", "starts", 0)):
            at_edge = Counter(getattr(words[place], aspect) for words in utterances)
            table = {key: at_edge[key] / n for key, n in totals.items() if key is not None}
            table[getattr(EDGE, aspect)] = 1.0  # here an utterance does end or start
            source = f"{side}_{aspect}"
            yield Lookup(source, Feature(f"{source}_{verb}", "numeric"), table, overall)
