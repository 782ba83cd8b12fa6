"""The time and memory of one fit on large tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import cuelearn as cl
from benchmarks import peers, suite, weka, workloads
from benchmarks.measuring import peak_bytes, race
from benchmarks.report import Table, duration, megabytes, ratio
from benchmarks.workloads import Columns, Workload


def tree_workloads(shared: Path) -> Iterator[tuple[str, Workload]]:
    yield "`cues(878)`", workloads.cues(878)
    for workload in (workloads.cues, workloads.numeric, workloads.mixed_missing):
        yield f"`{workload.__name__}(100_000)`", workload(100_000)
    yield "`many_classes()`", workloads.many_classes()
    letter = suite.load(shared, "letter")
    records = letter.records()
    columns = {name: np.array([row[name] for row in records]) for name in letter.feature_names}
    yield "letter", (columns, letter.labels.astype(str))


def trees(shared: Path) -> Iterator[Table]:
    rows = [["Workload", "Nodes", "Time", "scikit-learn", "J48", "Memory", "scikit-learn's memory"]]
    for name, table in tree_workloads(shared):
        data, learner = cl.Dataset.from_table(*table), cl.C45Classifier()
        ours, peer, peer_memory = partial(learner.fit, *table), None, None
        if peers.is_installed("sklearn"):
            theirs = partial(peers.entropy_tree().fit, *peers.ordinal_codes(data))
            seconds, peer = race(ours, theirs, rounds=2)
            peer_memory = peak_bytes(theirs)
        else:
            [seconds] = race(ours)
        j48 = weka.fit_seconds(weka.J48, data, rounds=3 if len(data) < 1000 else 1)
        ratios = ratio(peer, seconds), ratio(j48, seconds)
        memory = megabytes(peak_bytes(ours)), megabytes(peer_memory)
        rows.append([name, f"{learner.model_.n_nodes:,}", duration(seconds), *ratios, *memory])
    yield rows


def grouping(shared: Path) -> Iterator[Table]:
    columns, labels = workloads.cues(100_000)
    rng, words = np.random.default_rng(0), np.array([f"w{rank}" for rank in range(5000)])
    zipf = 1 / np.arange(1, len(words) + 1)
    plain, grouped = cl.C45Classifier(), cl.C45Classifier(grouping=True)
    times = race(
        partial(plain.fit, columns, labels),
        partial(grouped.fit, columns, labels),
        *(
            partial(grouped.fit, {**columns, "word": rng.choice(words, len(labels), p=p)}, labels)
            for p in (zipf / zipf.sum(), None)
        ),
        rounds=2,
    )
    yield [
        ["Fit on `cues(100_000)`", "Time", "Cost"],
        ["with grouping", duration(times[1]), f"{ratio(times[1], times[0])} no grouping"],
        ["and 5,000 words, Zipfian", duration(times[2]), f"{ratio(times[2], times[1])} grouping"],
        ["and 5,000 words, uniform", duration(times[3]), f"{ratio(times[3], times[1])} grouping"],
    ]


def scale(shared: Path) -> Iterator[Table]:
    rows = [["Workload", "Time", "Against 100,000 rows", "Memory", "Against the raw table"]]
    for workload in (workloads.cues, workloads.numeric):
        columns, labels = workload(1_000_000)
        large = partial(cl.C45Classifier().fit, columns, labels)
        small = partial(cl.C45Classifier().fit, *workload(100_000))
        memory, raw = peak_bytes(large), labels.nbytes + sum(c.nbytes for c in columns.values())
        long, short = race(large, small, rounds=2)
        figures = duration(long), ratio(long, short), megabytes(memory), ratio(memory, raw)
        rows.append([f"`{workload.__name__}(1_000_000)`", *figures])
    yield rows


def hard_cases(shared: Path) -> Iterator[Table]:
    """Time the tables on which C4.5, done naively, costs rows × branches or rules²."""
    fit, fit_rules = cl.C45Classifier().fit, cl.C45RulesClassifier().fit
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CuelearnWarning)  # C4.5 is no learner for words
        predict = cl.C45Classifier().fit(*_words(100_000, 5000)).predict
        seen, holed = _words(5000, 5000, seed=1)[0], _words(30_000, 3000, missing=0.1)
        unseen: Columns = {**seen, "word": seen["word"] + "?"}
        many = cl.Dataset.from_table(*_words(100_000, 20_000))
        pairs = {
            ("Predict 5,000 unseen words under a 5,000-way test", "seen words"): (
                partial(predict, unseen),
                partial(predict, seen),
            ),
            ("Fit with a tenth of a 3,000-word column missing", "none missing"): (
                partial(fit, *holed),
                partial(fit, *_words(30_000, 3000)),
            ),
            ("Cross-validate 100,000 rows of 20,000 words", "one fit"): (
                partial(cl.cross_validate, cl.C45Classifier(), many),
                partial(fit, many),
            ),
            ("`C45RulesClassifier` on `cues(20_000)`", "`cues(2_000)`"): (
                partial(fit_rules, *workloads.cues(20_000)),
                partial(fit_rules, *workloads.cues(2000)),
            ),
        }
        rows = [["Work", "Time", "Cost"]]
        for (name, other), works in pairs.items():
            hard, easy = race(*works, rounds=2)
            rows.append([name, duration(hard), f"{ratio(hard, easy)} {other}"])
    yield rows


def _words(n: int, n_words: int, missing: float = 0, seed: int = 0) -> Workload:
    """Return a table whose class depends on a word and a number, with a tenth of it wrong."""
    rng = np.random.default_rng(seed)
    codes, x = rng.integers(n_words, size=n), rng.random(n)
    words = np.char.add("w", codes.astype(str)).astype(object)
    words[rng.random(n) < missing] = None
    is_first = (codes % 2 == 0) ^ (x > 0.8) ^ (rng.random(n) < 0.1)
    columns: Columns = {"word": words, "x": x, "tag": rng.choice(list("abcd"), n)}
    return columns, np.where(is_first, "first", "second")
