"""Seeded tables that are full of ties, unknowns and noise."""

import numpy as np

import cuelearn as cl


def random_table(seed, most_rows=120):
    """Return columns, labels and weights, each of a kind that the seed picks."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(10, most_rows))
    missing, n_classes = rng.choice([0, 0, 0.1, 0.3]), rng.choice([2, 2, 3, 6])
    columns, score = {}, rng.normal(size=n) * rng.choice([0.1, 0.7])
    for position in range(rng.integers(1, 7)):
        kind = rng.choice(["nominal", "nominal", "skewed", "small", "real", "close", "tiny"])
        if kind in ("nominal", "skewed"):
            width = rng.choice([1, 2, 3, 5, 9])
            codes = rng.integers(width, size=n) * (
                rng.random(n) < (1 if kind == "nominal" else 0.2)
            )
            cells, effect = [f"v{code}" for code in codes], rng.normal(size=width)[codes]
        else:
            effect = rng.integers(-2, 4, n) if kind == "small" else rng.normal(size=n).round(2)
            scale = {"close": 1e-4, "tiny": 1e-9}.get(kind, 1)
            cells = (effect * scale + (kind == "close") * (rng.random(n) < 0.1)).tolist()
        score = score * rng.choice([1, 1, -1], n if rng.random() < 0.1 else 1) + effect
        share = missing * rng.integers(2)
        columns[f"f{position}"] = [None if rng.random() < share else cell for cell in cells]
    edges = np.quantile(score, np.linspace(0, 1, n_classes + 1)[1:-1])
    labels = [f"c{code}" for code in np.digitize(score, edges)]
    whole, relative = rng.integers(1, 4, n), rng.random(n) * 2 + 0.01
    weights = [None, None, whole, relative / relative.mean()][rng.integers(4)]
    return columns, labels, weights


def marked_data(seed):
    """Return a table with indicators, and with light and heavy runs of close numbers."""
    rng = np.random.default_rng([seed, 2])
    n = int(rng.integers(100, 200))
    columns = {
        "binary": np.where(rng.random(n) < 0.06, 3.0, -1.0),
        "sparse": np.where(rng.random(n) < 0.05, rng.integers(1, 5, n), 0.0),
        "close": rng.integers(1, rng.choice([3, 15]), n) + rng.integers(4, size=n) * 4e-6,
        "small": np.where(rng.random(n) < 0.1, rng.integers(3, size=n) * 1e-6, rng.random(n)),
    }
    labels = (columns["binary"] > 0) ^ (columns["sparse"] > 0) ^ (columns["close"] % 1 > 6e-6)
    labels ^= columns["small"] < 1.5e-6
    if seed % 3 == 0:
        columns = {name: np.where(rng.random(n) < 0.05, np.nan, x) for name, x in columns.items()}
    weights = rng.integers(1, 3, n) if seed % 4 == 0 else None
    return cl.Dataset.from_table(columns, labels, sample_weight=weights)


def random_data(seed, most_rows=120):
    columns, labels, weights = random_table(seed, most_rows)
    return cl.Dataset.from_table(columns, labels, sample_weight=weights)


def random_settings(seed):
    rng = np.random.default_rng([seed, 1])
    return {
        "confidence": float(rng.choice([0.25, 0.25, 0.05, 0.6])),
        "min_cases": int(rng.choice([1, 2, 2, 4])),
        "grouping": bool(rng.integers(2)),
        "criterion": str(rng.choice(["gain_ratio", "gain_ratio", "gain"])),
        "prune": bool(rng.random() < 0.75),
        "max_depth": [None, None, None, 1, 3][rng.integers(5)],
    }


def holed_words(n, n_words, missing=0.1, seed=0):
    """Return a table whose class depends on a word, which some rows lack, and less on the rest."""
    rng = np.random.default_rng(seed)
    words, tags, x = rng.integers(n_words, size=n), rng.integers(3, size=n), rng.normal(size=n)
    labels = (words % 3 - 1) * 3 + (tags - 1) + x / 2 + rng.normal(size=n) / 4 > 0
    cells = np.where(rng.random(n) < missing, None, np.char.add("w", words.astype(str)))
    return {"word": cells, "tag": np.array(["n", "v", "a"])[tags], "x": x}, labels
