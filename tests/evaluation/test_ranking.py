from collections import Counter

import numpy as np
import pytest
from scipy import stats

import cuelearn as cl
from tests.learners.tree.tables import random_table


def entropy(keys, weights):
    totals = Counter()
    for key, weight in zip(keys, weights, strict=True):
        totals[key] += weight
    return stats.entropy(list(totals.values()), base=2)


def slow_merits(parts, labels, weights):
    known = np.array([part is not None for part in parts])
    own, classes = np.array(parts, dtype=object)[known], labels[known]
    joint = entropy(zip(own, classes, strict=True), weights[known])
    gain = entropy(own, weights[known]) + entropy(classes, weights[known]) - joint
    gain *= weights[known].sum() / weights.sum()
    return (gain, gain / entropy(parts, weights)) if gain > 1e-9 else (0, 0)


@pytest.mark.parametrize("seed", range(15))
def test_gain_and_gain_ratio(seed):
    columns, labels, weights = random_table(seed, most_rows=40)
    data = cl.Dataset.from_table(columns, labels, sample_weight=weights)
    weights = np.ones(len(labels)) if weights is None else weights
    ranking = cl.rank_features(data)
    for name, cells in columns.items():
        values = sorted(set(cells) - {None})
        splits = [cells]
        if not isinstance(values[0], str):
            splits = [[None if x is None else x > cut for x in cells] for cut in values]
        merits = [slow_merits(parts, np.array(labels), weights) for parts in splits]
        expected = max(merits, key=lambda pair: round(pair[0], 9))
        assert (ranking.gain[name], ranking.gain_ratio[name]) == pytest.approx(expected, abs=1e-9)


def test_gain_ratio_ranks_a_many_valued_feature_lower():
    table = {"constant": ["k"] * 8, "almost": list("aaabbbbb"), "id": list("stuvwxyz")}
    labels = [0] * 4 + [1] * 4
    assert cl.rank_features(table, labels).features == ("id", "almost", "constant")
    by_ratio = cl.rank_features(table, labels, by="gain_ratio")
    assert by_ratio.to_records()[1] == {"feature": "id", "gain": 1, "gain_ratio": 1 / 3}
    assert str(by_ratio).splitlines()[2].split() == ["id", "1.0000", "0.3333"]
    with pytest.raises(cl.SettingError, match="'gain_ratio'"):
        cl.rank_features(table, labels, by="ratio")


def test_a_text_counts_by_its_best_word_and_an_empty_column_by_nothing():
    table = {"empty": [None] * 4, "words": ["a yes", "b yes", "a", "b c"]}
    data = cl.Dataset.from_table(table, [1, 1, 0, 0], text="words")
    assert cl.rank_features(data).gain == {"words": 1, "empty": 0}
