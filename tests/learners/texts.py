"""Seeded tables with a text feature, for the learners that read words."""

import numpy as np

import cuelearn as cl


def utterances(n_rows, n_classes, seed=0):
    """Return token lists and Zipfian classes. Each class has two words of its own among noise."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, n_classes + 1)
    labels = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    texts = [
        [f"{own}{label}" for own in "ab" if rng.random() < 0.7]
        + [f"w{word}" for word in rng.integers(12, size=rng.integers(1, 6))]
        for label in labels
    ]
    return texts, labels


def spoken(n_rows, n_classes, seed=0, **options):
    texts, labels = utterances(n_rows, n_classes, seed)
    return cl.Dataset.from_table(
        {"text": texts, "class": labels}, target="class", nominal=["class"], **options
    )


def mixed_records(rng, n_rows):
    """Return records with a text, a nominal and a numeric feature, each sometimes missing."""
    records = [
        {
            "text": rng.choice(list("abcd"), rng.integers(5)).tolist(),
            "colour": str(rng.choice(["red", "green", "blue"])),
            "size": float(rng.integers(6)),
        }
        for _ in range(n_rows)
    ]
    gappy = [{k: None if rng.random() < 0.15 else v for k, v in r.items()} for r in records[1:]]
    return [records[0], *gappy]
