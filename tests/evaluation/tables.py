"""Small seeded data sets for the tests of evaluation."""

import numpy as np

import cuelearn as cl

HAND_WRITTEN = "if position <= 1 then discourse\nelse sentential"


def cue_columns(n=120, seed=0, missing=0.0):
    """Return columns and labels that depend on the position and the accent, with some noise."""
    rng = np.random.default_rng(seed)
    position, accent = rng.integers(1, 4, n), rng.choice(["H", "L", "none"], n)
    columns = {
        "token": rng.choice(["and", "now", "say", "so", "well"], n),
        "position": position,
        "accent": accent,
        "pause": rng.random(n).round(2),
    }
    is_discourse = ((position == 1) | (accent == "L")) ^ (rng.random(n) < 0.1)
    columns = {
        name: [None if rng.random() < missing else cell for cell in cells.tolist()]
        for name, cells in columns.items()
    }
    return columns, np.where(is_discourse, "discourse", "sentential")


def cues(n=120, seed=0, missing=0.0, **options):
    return cl.Dataset.from_table(*cue_columns(n, seed, missing), **options)


def noise(n, n_features, seed):
    """Return three-valued features that say nothing about two equally common classes."""
    rng = np.random.default_rng(seed)
    columns = {f"f{j}": rng.choice(["a", "b", "c"], n) for j in range(n_features)}
    return cl.Dataset.from_table(columns, rng.permutation(n) % 2)


def untimed(result):
    return [record | {"fit_seconds": None} for record in result.to_records()]
