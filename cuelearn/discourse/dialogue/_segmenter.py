"""Learn where units end in speech without punctuation.

The learner gets a row for each gap between two words. Its features say how often training has a
boundary among the same words, or among words of the same classes, so any learner can use them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, product
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from cuelearn._arrays import Bools, Floats, Ints, owners_of, ranges
from cuelearn._errors import DataError
from cuelearn.data import Dataset
from cuelearn.discourse.dialogue._corpora import Example
from cuelearn.learners import Learner, NetworkClassifier, fit_model
from cuelearn.models import Model

Turn: TypeAlias = Sequence[Sequence[str]]
"""The words of each of its units."""
Window: TypeAlias = tuple[str, int, int]
"""Words or classes, and how many of them before and after a gap."""

LABELS = BOUNDARY, NO_BOUNDARY = "boundary", "none"

_SIZES = [size for size in product(range(4), repeat=2) if 0 < sum(size) <= 4]
_WINDOWS = [(level, before, after) for level in ("classes", "words") for before, after in _SIZES]
_SHOWN = (
    *(("classes", *size) for size in [(3, 0), (0, 3), (1, 1), (2, 2)]),
    *(("words", *size) for size in [(1, 0), (3, 0), (0, 1), (0, 3), (1, 1), (2, 2)]),
)
_NEARBY = (-2, -1, 1, 2)
NUMBERS = (
    *(f"{level} {before}|{after}" for level, before, after in _SHOWN),
    *(f"gap{step:+}" for step in _NEARBY),
    *("words before", "words after", "repeats", "next repeats"),
)
TEXTS = ("words", "classes")

_PADDING = 4
_PRIOR_WEIGHT = 4  # in gaps
_FARTHEST = 12  # words; a gap that is farther from its turn's edge counts as this far
_THRESHOLD = 0.4  # F1 is best where the probability passes about half of it, not one half
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@frozen(eq=False)
class _Gaps:
    """Turns laid end to end, with padding after each. Gap i lies before word i."""

    words: list[str]
    codes: Mapping[str, Ints]
    """For "words" and for "classes", the number at each place; 0 for padding."""
    turns: Ints
    before: Ints
    """The words of its turn before each gap."""
    after: Ints

    def keys(self, window: Window) -> Ints:
        """Return a 64-bit hash of each gap's window."""
        level, before, after = window
        keys = np.zeros(len(self.words), dtype=np.uint64)
        for step in range(-before, after):
            keys = (keys + np.roll(self.codes[level], -step).astype(np.uint64)) * _MIXER
        return keys

    def counted(self, window: Window) -> Bools:
        """Mark the gaps that inform a window. One that looks one way can use a turn's edge too."""
        _, before, after = window
        counted: Bools = (self.before >= (before > 0)) & (self.after >= (after > 0))
        return counted

    @property
    def inner(self) -> Bools:
        return self.counted(("words", 1, 1))


@frozen(eq=False)
class BoundaryCounts:
    """The training turns, and what they say about the gaps of any turn."""

    turns: Sequence[Turn]
    classes: Mapping[str, int]

    def table(self, turns: Sequence[Sequence[str]], *, texts: bool) -> dict[str, Any]:
        """Return the features of the gaps between the words of these turns."""
        gaps = self._gaps(turns)
        counts = {
            window: _looked_up(gaps.keys(window), *own) for window, own in self._counts.items()
        }
        return self._table(gaps, counts, texts)

    def training_data(self, groups: Ints, *, texts: bool) -> Dataset:
        """Return the training gaps, each with the counts of the turns outside its own group."""
        gaps, ends = self._training
        counts = {}
        for window, own in self._counts.items():
            keys, counted = gaps.keys(window), gaps.counted(window)
            grouped = keys + groups[gaps.turns].astype(np.uint64)
            in_group = _looked_up(grouped, *_tally(grouped[counted], ends[counted]))
            counts[window] = _looked_up(keys, *own) - in_group
        labels = np.where(ends[gaps.inner], BOUNDARY, NO_BOUNDARY)
        table = self._table(gaps, counts, texts)
        return Dataset.from_table(table, labels, group=groups[gaps.turns][gaps.inner])

    def _table(self, gaps: _Gaps, counts: Mapping[Window, Floats], texts: bool) -> dict[str, Any]:
        evidence, inner = self._evidence(counts), gaps.inner
        widest = np.where(inner, evidence["words", 2, 2], 6.0)  # a turn's edge is a sure boundary
        spelled = np.unique(gaps.words, return_inverse=True)[1]
        numbers = [
            *(evidence[window] for window in _SHOWN),
            *(np.roll(widest, -step) for step in _NEARBY),
            *(np.log(count.clip(1, _FARTHEST)) for count in (gaps.before, gaps.after)),
            # A speaker who repeats a word is mending the unit, not starting another.
            *(
                np.any([np.roll(spelled, -ahead) == np.roll(spelled, n) for n in (1, 2, 3)], axis=0)
                for ahead in (0, 1)
            ),
        ]
        table: dict[str, Any] = {
            name: column[inner].astype(np.float64).round(1)
            for name, column in zip(NUMBERS, numbers, strict=True)
        }
        if texts:
            places = inner.nonzero()[0].tolist()
            table["words"] = _windows(gaps.words, places, 3)
            table["classes"] = _windows(gaps.codes["classes"].tolist(), places, _PADDING)
        return table

    def _evidence(self, counts: Mapping[Window, Floats]) -> dict[Window, Floats]:
        """Return e(window) = logit P(boundary | window) − logit P(boundary), for each gap.

        P = (boundaries + m · prior) / (gaps + m). With b words before and a after, the prior comes
        from narrower windows: e(b − 1, a) + e(b, a − 1) − e(b − 1, a − 1). For one word, it comes
        from the word's class.
        """
        evidence: dict[Window, Floats] = {}
        for window, (n_gaps, n_boundaries) in counts.items():
            level, b, a = window
            narrower = [(level, b - 1, a), (level, b, a - 1), (level, b - 1, a - 1)]
            left, right, both = (evidence.get(each, 0.0) for each in narrower)
            expected = evidence.get(("classes", b, a), 0.0) if b + a == 1 else left + right - both
            usual = self._usual[window]
            prior = _PRIOR_WEIGHT / (1 + np.exp(-np.clip(usual + expected, -10, 10)))
            odds = (n_boundaries + prior) / (n_gaps - n_boundaries + _PRIOR_WEIGHT - prior)
            evidence[window] = np.log(odds) - usual
        return evidence

    def _gaps(self, turns: Sequence[Sequence[str]]) -> _Gaps:
        words = [word for turn in turns for word in (*turn, *[""] * _PADDING)]
        distinct, numbers = set(words) - {""}, self._numbers
        classes = {w: 1 + self.classes.get(stand_in(w, self.classes), N_CLASSES) for w in distinct}
        codes = {
            "words": np.array([numbers.get(word, len(numbers)) for word in words], dtype=np.intp),
            "classes": np.array([classes.get(word, 0) for word in words], dtype=np.intp),
        }
        lengths = np.array(list(map(len, turns)), dtype=np.intp)
        owners = owners_of(lengths + _PADDING)
        before = ranges(np.zeros_like(lengths), lengths + _PADDING)
        return _Gaps(words, codes, owners, before, lengths[owners] - before)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        words = dict.fromkeys(["", *chain.from_iterable(chain.from_iterable(self.turns))])
        return {word: number for number, word in enumerate(words)}

    @cached_property
    def _training(self) -> tuple[_Gaps, Bools]:
        """The training gaps, and whether a unit starts or ends at each."""
        gaps = self._gaps([list(chain.from_iterable(turn)) for turn in self.turns])
        ends = gaps.before == 0
        for start, turn in zip(ends.nonzero()[0].tolist(), self.turns, strict=True):
            ends[list(accumulate(map(len, turn), initial=start))] = True
        return gaps, ends

    @cached_property
    def _counts(self) -> dict[Window, tuple[Ints, Floats]]:
        gaps, ends = self._training
        return {w: _tally(gaps.keys(w)[gaps.counted(w)], ends[gaps.counted(w)]) for w in _WINDOWS}

    @cached_property
    def _usual(self) -> dict[Window, float]:
        """logit P(boundary) among the gaps that inform each window."""
        totals = {window: counts.sum(axis=1) for window, (_, counts) in self._counts.items()}
        return {w: float(np.log((ends + 1) / (n - ends + 1))) for w, (n, ends) in totals.items()}


@frozen(eq=False)
class Segmenter:
    counts: BoundaryCounts
    model: Model

    def boundaries(self, turns: Sequence[Sequence[str]]) -> Iterator[list[int]]:
        """Yield, for each turn's words, the numbers of those but the first that start a unit."""
        texts = any(feature.kind == "text" for feature in self.model.schema.features)
        shares = self.model.predict_proba(self.counts.table(turns, texts=texts))
        found = iter((shares[:, self.model.classes.index(BOUNDARY)] > _THRESHOLD).tolist())
        for words in turns:
            yield list(compress(range(1, len(words)), found))


def learn_segmenter(spoken: Sequence[Sequence[Example]], learner: Learner[Model]) -> Segmenter:
    turns = [[unit.utterance.words for unit in turn] for turn in spoken]
    if all(len(turn) == 1 for turn in turns):
        raise DataError(
            "A segmenter learns from turns that are cut into units, and no turn here has two. Add "
            "Switchboard's file 'discourse' to the corpus, or one in its format."
        )
    counts = BoundaryCounts(turns, word_classes(list(chain.from_iterable(turns))))
    calls = np.unique([turn[0].document for turn in spoken], return_inverse=True)[1]
    groups = calls if calls.max() >= 4 else np.arange(len(turns))  # or too little would be left
    data = counts.training_data(groups, texts=isinstance(learner, NetworkClassifier))
    return Segmenter(counts, fit_model(learner, data))


def _tally(keys: Ints, ends: Bools) -> tuple[Ints, Floats]:
    """Return the distinct keys, and (2, keys): how many gaps each has, and how many boundaries."""
    found, places = np.unique(keys, return_inverse=True)
    return found, np.array([np.bincount(places), np.bincount(places, ends)], dtype=np.float64)


def _looked_up(keys: Ints, known: Ints, counts: Floats) -> Floats:
    places = known.searchsorted(keys).clip(0, len(known) - 1)
    found: Floats = counts[:, places] * (known[places] == keys)
    return found


def _windows(items: Sequence[object], places: Sequence[int], width: int) -> list[list[str]]:
    """Return the items around each gap, each marked with its distance."""
    return [[f"{step} {items[place + step]}" for step in range(-width, width)] for place in places]


N_CLASSES = 40

_COMMON = 5  # times that a word or an ending must occur to have a class of its own
_NEIGHBOURS = 150
_DIMENSIONS = 24
_ROUNDS = 10


def stand_in(word: str, known: Container[str]) -> str:
    """Return a known word as it is, or else its ending if that is known, as "-ed", or else "-"."""
    return word if word in known else ending if (ending := f"-{word[-2:]}") in known else "-"


def word_classes(units: Sequence[Sequence[str]]) -> dict[str, int]:
    """Return a class for each common word, and for what stands in for the others."""
    counts = Counter(word for unit in units for word in unit)
    endings = Counter(f"-{word[-2:]}" for word in counts.elements() if counts[word] < _COMMON)
    known = {word for word, count in (counts + endings).items() if count >= _COMMON}
    text = [word for unit in units for word in ("", *(stand_in(w, known) for w in unit))]
    numbers = {word: n for n, (word, _) in enumerate(Counter(text).most_common())}
    codes = np.array([numbers[word] for word in text])
    frequencies = np.bincount(codes).astype(np.float64)
    classes = _clusters(_vectors(codes, frequencies), np.sqrt(frequencies))
    return {word: label for word, label in zip(numbers, classes.tolist(), strict=True) if word}


def _vectors(codes: Ints, frequencies: Floats) -> Floats:
    """Return (words, dimensions): the principal components of √P(neighbour | word).

    Words are numbered from the commonest, and all past the first few count as one neighbour.
    """
    n_words, width = len(frequencies), _NEIGHBOURS + 1
    sides = [
        np.bincount(
            codes * width + np.roll(codes, step).clip(0, _NEIGHBOURS), None, n_words * width
        )
        for step in (1, -1)
    ]
    roots = np.sqrt(np.hstack([side.reshape(n_words, width) for side in sides]))
    roots /= np.sqrt(frequencies)[:, np.newaxis]
    roots -= roots.mean(axis=0)
    weighted = roots * np.log1p(frequencies)[:, np.newaxis]
    vectors: Floats = roots @ np.linalg.eigh(weighted.T @ weighted)[1][:, -_DIMENSIONS:]
    return vectors


def _clusters(vectors: Floats, weights: Floats) -> Ints:
    """Return each word's cluster by k-means, which starts mostly from common words."""
    ranks = np.linspace(0, 1, N_CLASSES) ** 1.5 * min(len(vectors) - 1, 500)
    centres = vectors[np.unique(ranks.astype(np.intp))]
    for _ in range(_ROUNDS):
        nearest: Ints = (np.square(centres).sum(axis=1) - 2 * vectors @ centres.T).argmin(axis=1)
        members = [nearest == cluster for cluster in np.unique(nearest)]
        centres = np.array([np.average(vectors[own], 0, weights[own]) for own in members])
    return nearest
