"""Group words by the company they keep, as a stand-in for parts of speech in any language."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from cuelearn._arrays import Floats, Ints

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
