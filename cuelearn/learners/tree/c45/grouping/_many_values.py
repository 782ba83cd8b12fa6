"""Cheap first merges that make value grouping fast and sound for features such as words."""

from __future__ import annotations

import numpy as np

from cuelearn._arrays import Bools, Ints, run_lengths, run_starts, starts_of
from cuelearn.learners.tree.c45.grouping._blocks import Blocks

MOST_BLOCKS = 128
"""A feature with up to this many values is grouped exactly as Release 8 does it."""

_RARE_WEIGHT = 10
_DEVIATIONS_NEEDED = 3


def pool_rare(blocks: Blocks, listed: Ints, is_wide: Bools) -> Ints:
    """Pool the rare values of the wide tables into one block, unless they predict the class.

    Thousands of rare values can be sorted into pure groups whatever the labels are, and pruning
    cannot see through that. They are taken to predict the class if two cases that share one agree
    in class more often than chance, by three binomial standard deviations.
    """
    is_rare = is_wide[blocks.tables[listed]] & (blocks.weights[listed] < _RARE_WEIGHT)
    rare = listed[is_rare]
    if not len(rare):
        return listed
    counts, weights = blocks.counts[rare], blocks.weights[rare]
    agreeing = blocks.total(rare, np.maximum(counts * (counts - 1), 0).sum(axis=1)) / 2
    pairs = blocks.total(rare, np.maximum(weights * (weights - 1), 0)) / 2
    by_class = np.array([blocks.total(rare, column) for column in counts.T])
    chance = np.minimum(((by_class / np.maximum(by_class.sum(axis=0), 0.5)) ** 2).sum(axis=0), 1)
    predicts = agreeing - chance * pairs > _DEVIATIONS_NEEDED * np.sqrt(
        pairs * chance * (1 - chance)
    )
    pooled = rare[~predicts[blocks.tables[rare]]]
    return _merge_runs(blocks, listed, pooled, blocks.tables[pooled])


def merge_alike(blocks: Blocks, listed: Ints) -> Ints:
    """Cut each list that is still too long down to size.

    Its blocks are sorted by their heaviest class and that class's share, and neighbours merged.
    """
    lengths = blocks.lengths(listed)
    lengths[lengths <= MOST_BLOCKS] = 0
    crowded = listed[lengths[blocks.tables[listed]] > 0]
    if not len(crowded):
        return listed
    counts, tables = blocks.counts[crowded], blocks.tables[crowded]
    shares = (counts / blocks.weights[crowded, np.newaxis]).round(9)
    order = np.lexsort((shares.max(axis=1), shares.argmax(axis=1), tables))
    places = (np.arange(len(order)) - starts_of(lengths)[tables]) * MOST_BLOCKS // lengths[tables]
    return _merge_runs(blocks, listed, crowded[order], tables * MOST_BLOCKS + places)


def _merge_runs(blocks: Blocks, listed: Ints, chosen: Ints, keys: Ints) -> Ints:
    """Merge each run of chosen blocks with equal keys into its first, and return what is left."""
    starts = run_starts(keys)
    into = chosen[starts].repeat(run_lengths(starts, len(keys)))
    blocks.merge(chosen[chosen != into], into[chosen != into])
    return listed.compress(blocks.merged_into[listed] == listed)
