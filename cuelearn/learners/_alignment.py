"""Learn which labels belong to which item, as which phones belong to which letter."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cuelearn._arrays import Floats, Ints, distinct, starts_of

_MOST_LABELS = 4  # of one item
_LONGEST = 200  # items, as the work for an entry grows with the square of its length
_ROUNDS = 8
_MOST_ENTRIES = 20_000  # that the rounds learn from
_MOST_PAIRS = 4_194_301  # a prime; beyond it, some pairs of an item and a run share their count
_BLOCK_CELLS = 2**20
_UNEVEN = 0.3  # the odds of a run for each label more or fewer than one, before any evidence


def aligned_lengths(items: Ints, n_items: Ints, labels: Ints, n_labels: Ints) -> Ints:
    """Return how many labels each item takes, or -1 in an entry that cannot be aligned.

    The entries are laid end to end, and an item has the code of a label that is spelled alike.
    Expectation maximisation learns P(run of labels | item) over all the ways to cut an entry, and
    each entry is then cut in its most probable way.
    """
    usual = np.quantile(n_labels / np.maximum(n_items, 1), 0.95)
    most = int(np.clip(np.ceil(usual) + 1, 2, _MOST_LABELS))
    runs = [np.zeros(len(labels) + 1, dtype=np.intp)]  # by length: the code of the run ending here
    for length in range(most):
        keys = runs[-1] * (int(labels.max(initial=0)) + 1) + np.roll(np.append(0, labels), length)
        runs.append(distinct(keys, int(keys.max()) + 1)[1] + runs[-1].max() + 1)
    n_runs, n_kinds = int(runs[-1].max()) + 1, int(np.append(items, labels).max()) + 1
    size, run_codes = min(n_runs * n_kinds, _MOST_PAIRS), np.array(runs)
    item_starts, label_starts = starts_of(n_items), starts_of(n_labels)

    def blocks(entries: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Yield (items, entries) places and (items, run lengths, labels + 1, entries) pairs."""
        shapes = np.stack([n_items[entries], n_labels[entries]], axis=1)
        for height, width in np.unique(shapes, axis=0):
            alike = entries[(shapes == (height, width)).all(axis=1)]
            step = max(1, _BLOCK_CELLS // (height * (width + 1) * (most + 1)))
            for own in np.split(alike, range(step, len(alike), step)):
                places = item_starts[own] + np.arange(height)[:, None]
                ends = label_starts[own] + np.arange(width + 1)[:, None]
                yield places, (items[places][:, None, None] * n_runs + run_codes[:, ends]) % size

    fits = ((n_items > 0) & (n_items <= _LONGEST) & (n_labels <= most * n_items)).nonzero()[0]
    sample = list(blocks(fits[:: len(fits) // _MOST_ENTRIES + 1]))
    prior = (_UNEVEN ** np.abs(np.arange(most + 1) - 1))[:, None, None]
    start = np.full(size, 1e-6)
    start[(labels * n_runs + runs[1][1:]) % size] = 1  # in a short list, k is probably "k"
    chances, owners = 1 + start, np.arange(size) // n_runs
    for _ in range(_ROUNDS):
        counts = start.copy()
        for _, pairs in sample:
            np.add.at(counts, pairs.ravel(), _posteriors(chances[pairs] * prior).ravel())
        chances = counts / np.bincount(owners, counts)[owners]
    lengths = np.full(len(items), -1)
    for places, pairs in blocks(fits):
        lengths[places] = _best_cuts(np.log(chances[pairs] * prior))
    return lengths


def _posteriors(odds: Floats) -> Floats:
    """Return the chance that each run is used, from the (items, lengths, ends, entries) odds.

    That is before[i, j − k] · odds[i, k, j] · after[i + 1, j], scaled to add up to 1 for each item.
    """
    n_items, n_lengths, n_ends, n_entries = odds.shape
    used, lengths = np.zeros_like(odds), range(min(n_lengths, n_ends))
    before, after = np.zeros((2, n_ends, n_entries))
    before[0] = after[-1] = 1
    for item in range(n_items):
        for k in lengths:
            used[item, k, k:] = before[: n_ends - k] * odds[item, k, k:]
        before = used[item].sum(axis=0)
        before /= before.max(axis=0)
    for item in reversed(range(n_items)):
        used[item] *= after
        later, after = odds[item] * after, np.zeros_like(after)
        for k in lengths:
            after[: n_ends - k] += later[k, k:]
        after /= after.max(axis=0)
    used /= used.sum(axis=(1, 2), keepdims=True) + np.finfo(float).tiny
    return used


def _best_cuts(scores: Floats) -> Ints:
    """Return the (items, entries) run lengths whose (items, lengths, ends, entries) sum is most."""
    n_items, n_lengths, n_ends, n_entries = scores.shape
    best, choices = np.full((n_ends, n_entries), -np.inf), []
    best[0] = 0
    for own in np.rint(scores * 2**20):  # whole numbers tie exactly, so "ll" is always cut alike
        sums = np.full(own.shape, -np.inf)
        for k in range(min(n_lengths, n_ends)):
            sums[k, k:] = best[: n_ends - k] + own[k, k:]
        choices.append(sums.argmax(axis=0))
        best = sums.max(axis=0)
    ends, cuts = np.full(n_entries, n_ends - 1), np.empty((n_items, n_entries), dtype=np.intp)
    for item in reversed(range(n_items)):
        cuts[item] = choices[item][ends, np.arange(n_entries)]
        ends -= cuts[item]
    return cuts
