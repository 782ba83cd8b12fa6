"""Keyed and patched models, also inside each other, with records that try their corners."""

from functools import cache

import numpy as np

import cuelearn as cl

SMALL = """
patch if x = 1 then c
for key = k
always a
for any other key
if x = 2 then a
default b
"""
CARDS = """
for key = a
    start with A 0
    start with B -0.5
    if tag in {t1, t3} then B +1.5
    if words has now and size > 1 then A +1
for any other key
    start with C 0.2
    start with D 0
    start with A 0
    if tag != t0 then D +0.2
    if size has no value then A +3
"""
PATCHES = """
if tag = unheard and size > 1 then B
if key = new and tag != t0 then C
if size has no value and tag = t1 then A
"""


def table(n_rows, seed, is_new):
    rng = np.random.default_rng(seed)

    def column(*cells):
        return [cells[place] for place in rng.integers(len(cells), size=n_rows)]

    return {
        "key": column(*"abc", *["new", None] * is_new),
        "tag": column("t0", "t1", "t2", "t3", None, *["new", "unheard"] * is_new),
        "size": column(0.0, 1.0, 2.0, 3.0, None),
        "words": column("so now", "well", "now then", "", None),
    }


def label(key, tag, size, words):
    """Each key has classes of its own."""
    if key == "a":
        return "A" if tag in ("t0", "t2") else "B"
    if key == "b":
        return "C" if (size or 0) > 1 else "D" if tag == "t1" else "A"
    return "D" if "now" in (words or "") or tag == "t3" else "B"


@cache
def composite_cases():
    columns, new = table(400, 0, is_new=False), table(150, 1, is_new=True)
    labels = list(map(label, *columns.values()))
    data = cl.Dataset.from_table(columns, labels, text=["words"])
    plain = data.select(["key", "tag", "size"])
    records = [dict(zip(new, row, strict=True)) for row in zip(*new.values(), strict=True)]
    c45, small, rules = cl.C45Classifier(smoothing=2), cl.TreeClassifier(), cl.RuleClassifier()
    twice = cl.PerKeyClassifier(key="tag", learner=small, fallback=small)
    learners = [
        (small, data),
        (c45, plain),
        (cl.PerKeyClassifier(key="key", learner=rules, fallback=small), data),
        (cl.PerKeyClassifier(key="key", learner=c45, fallback=rules), plain),
        (cl.PerKeyClassifier(key="key", learner=twice, fallback=c45), plain),
    ]
    models = [learner.fit(rows).model_ for learner, rows in learners]
    models.append(cl.parse_model(CARDS, data))
    models += [cl.patch_model(model, PATCHES) for model in models]
    return [(model, records) for model in models]
