"""Random tables with every kind of column."""

import numpy as np
import pandas as pd

import cuelearn as cl

LEVELS = ["none", "low", "mid", "high", "top"]


def mixed_columns(seed, n=300):
    """Return words, a text, numbers and ordered values, with holes, and three noisy classes."""
    rng = np.random.default_rng(seed)
    word, level = rng.zipf(1.3, n) % 24, rng.integers(5, size=n)
    tokens, x = rng.integers(20, size=(n, 3)), rng.normal(size=n).round(1)
    signal = (word % 3 == 0) * 1 + (tokens < 3).any(axis=1) + (x > 0.5) + (level % 4 == 1)
    y = np.where(rng.random(n) < 0.1, rng.integers(3, size=n), np.minimum(signal, 2))

    def with_holes(cells):
        return [None if rng.random() < 0.08 else cell for cell in cells]

    columns = {
        "word": with_holes(f"w{code}" for code in word),
        "text": with_holes(" ".join(f"t{code}" for code in row) for row in tokens),
        "x": with_holes(x.tolist()),
        "count": rng.integers(4, size=n),
        "flag": rng.choice(["yes", "no"], n),
        "level": pd.Categorical(with_holes(LEVELS[code] for code in level), LEVELS, ordered=True),
    }
    return pd.DataFrame(columns), np.array(list("abc"))[y]


def mixed(seed, n=300, sample_weight=None):
    return cl.Dataset.from_table(
        *mixed_columns(seed, n), text=["text"], sample_weight=sample_weight
    )
