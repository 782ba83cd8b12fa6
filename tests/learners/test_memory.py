import json
import math
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, strategies as st

import cuelearn as cl

TIMBL_RUNS = {
    "overlap_gr_k1": {},
    "overlap_gr_k3": {"k": 3},
    "mvdm_gr_k3": {"k": 3, "metric": "mvdm"},
    "overlap_gr_k11_inverse_linear": {"k": 11, "voting": "inverse_linear"},
    "extra_overlap_gr_k5_inverse_distance": {"k": 5, "voting": "inverse_distance"},
    "extra_overlap_unweighted_k1": {"weighting": "none"},
}


@pytest.mark.filterwarnings("ignore:.*Instance_name")
@pytest.mark.parametrize(
    "name", ["breast-cancer", "car", "credit-a", "iris", "kr-vs-kp", "soybean", "splice", "vote"]
)
def test_agrees_with_timbl(shared, name):
    timbl = json.loads((shared / "reference" / "timbl" / f"{name}.json").read_text())
    demoted = [timbl["features"][f] for f in timbl["numeric_features_demoted_to_symbolic"]]
    data = cl.read_dataset(shared / "data" / "uci" / f"{name}.arff").select(timbl["features"])
    data = cl.Dataset.from_table(data.records(), data.labels, nominal=demoted)
    test = data.take(timbl["test_rows"])
    train = data.take(np.delete(np.arange(len(data)), timbl["test_rows"]))

    for run, settings in TIMBL_RUNS.items():
        expected = timbl["runs"][run]
        model = cl.MemoryClassifier(**settings).fit(train).model_
        assert model.predict(test).tolist() == expected["predictions"], run
        votes = np.array([[v.get(c, 0) for c in model.classes] for v in expected["distributions"]])
        agree = np.isclose(model.predict_proba(test), votes / votes.sum(1)[:, None], atol=1e-4)
        assert agree.all(axis=1).mean() > 0.95, run  # TiMBL's rounding splits a few rings
        nearest = model.neighbours(test.take([0]).records()[0])[0]
        assert nearest.distance == pytest.approx(expected["distances"][0], abs=1e-9), run

    for ours, theirs in [("gain_ratio", "gain_ratio"), ("gain", "info_gain")]:
        weights = cl.MemoryClassifier(weighting=ours).fit(train).model_.feature_weights
        expected = timbl["runs"]["overlap_gr_k1"]["feature_weights"][theirs]
        assert list(weights.values()) == pytest.approx(expected, abs=1e-9)


def entropy(items):
    return -sum(n / len(items) * math.log2(n / len(items)) for n in Counter(items).values())


def slow_weight(cells, labels, weighting):
    """For columns of at most 20 distinct numbers, which need no bins."""
    if weighting == "none":
        return 1
    gain = entropy(labels) + entropy(cells) - entropy(list(zip(cells, labels, strict=True)))
    return 0 if gain < 1e-12 else gain if weighting == "gain" else gain / entropy(cells)


def slow_difference(a, b, cells, labels, numeric, metric):
    if a == b:
        return 0
    if numeric:
        known = [cell for cell in cells if cell is not None]
        if a is None or b is None or max(known) == min(known):
            return 1
        return abs(a - b) / (max(known) - min(known))
    if metric == "overlap" or a not in cells:
        return 1
    pairs = Counter(zip(cells, labels, strict=True))
    shares = [(pairs[a, c] / cells.count(a), pairs[b, c] / cells.count(b)) for c in set(labels)]
    return sum(abs(p - q) for p, q in shares) / 2


def slow_classify(rows, labels, query, k, metric, weighting, voting):
    """Return the class, the votes and the distances. The last two columns are numeric."""
    distances = [0.0] * len(rows)
    for f, cells in enumerate(zip(*rows, strict=True)):
        numeric = f >= len(query) - 2
        weight = slow_weight(cells, labels, weighting)
        apart = {
            b: slow_difference(query[f], b, cells, labels, numeric, metric) for b in set(cells)
        }
        for r, cell in enumerate(cells):
            distances[r] += weight * apart[cell]
    rings = []
    for r in sorted(range(len(rows)), key=distances.__getitem__):
        if not rings or distances[r] - distances[rings[-1][-1]] > 1e-11:
            rings.append([])
        rings[-1].append(r)

    def vote(rings, k):
        votes = defaultdict(float)
        for ring in rings[:k]:
            distance, share = distances[ring[0]], 1
            if voting == "inverse_distance":
                share = 1 / (distance + 2**-52)
            elif voting == "inverse_linear" and 1 < k <= len(rings):
                nearest, farthest = distances[rings[0][0]], distances[rings[k - 1][0]]
                share = (farthest - distance) / (farthest - nearest)
            for r in ring:
                votes[labels[r]] += share
        return [label for label in votes if votes[label] >= max(votes.values()) - 1e-9], votes

    copies = [r for r, row in enumerate(rows) if row == query]
    leaders, votes = vote([copies] if copies and k == 1 else rings, k)
    if len(leaders) > 1 and len(vote(rings, k + 1)[0]) == 1:
        leaders, votes = vote(rings, k + 1)
    winner = min(leaders, key=lambda label: (-labels.count(label), labels.index(label)))
    return winner, votes, {r: distances[r] for ring in rings[:k] for r in ring}


def as_records(rows):
    return [dict(zip("pqrxy", row, strict=True)) for row in rows]


def random_rows(rng, count, words, numbers):
    def cell(choices):
        return None if rng.random() < 0.1 else choices[rng.integers(len(choices))]

    return [(*map(cell, [words] * 3), *map(cell, [numbers] * 2)) for _ in range(count)]


@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([1, 3, 12, 40, 140]),
    k=st.sampled_from([1, 1, 2, 3, 7]),
    metric=st.sampled_from(["overlap", "mvdm"]),
    weighting=st.sampled_from(["gain_ratio", "gain", "none"]),
    voting=st.sampled_from(["majority", "inverse_linear", "inverse_distance"]),
)
def test_agrees_with_a_slow_obvious_version(seed, n_rows, k, metric, weighting, voting):
    rng = np.random.default_rng(seed)
    rows = [("a", "b", "a", 0.1, 0.2), *random_rows(rng, n_rows - 1, "abc", [0.1, 0.2, 0.3, 0.7])]
    labels = rng.choice(list("uvw"), n_rows).tolist()
    queries = [*rows[:2], *random_rows(rng, 4, "abcd", [-1.0, 0.1, 0.25, 0.3])]
    learner = cl.MemoryClassifier(k=k, metric=metric, weighting=weighting, voting=voting)
    model = learner.fit(as_records(rows), labels).model_

    records = as_records(queries)
    results = zip(
        queries, records, model.predict(records), model.predict_proba(records), strict=True
    )
    for query, record, label, shares in results:
        winner, votes, near = slow_classify(rows, labels, query, k, metric, weighting, voting)
        assert label == winner == model.predict_one(record)
        assert shares == pytest.approx([votes[c] / sum(votes.values()) for c in model.classes])
        assert {n.row: n.distance for n in model.neighbours(record)} == pytest.approx(near)


def test_blocks_do_not_change_the_answers(monkeypatch):
    rng = np.random.default_rng(0)
    records = as_records(random_rows(rng, 150, "abcdef", range(50)))
    labels = rng.integers(4, size=150)
    learner = cl.MemoryClassifier(k=3, metric="mvdm")
    in_one_block = learner.fit(records, labels).predict_proba(records)
    monkeypatch.setattr("cuelearn.models._memory.BLOCK_CELLS", 1)
    monkeypatch.setattr("cuelearn.models._memory._MOST_TABULATED_LEVELS", 0)
    assert np.array_equal(learner.fit(records, labels).predict_proba(records), in_one_block)


def test_memory_does_not_grow_with_rows_times_queries():
    X = np.random.default_rng(0).random((4000, 2))
    learner = cl.MemoryClassifier().fit(X, X[:, 0] > 0.5)
    tracemalloc.start()
    learner.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000 * 4000 / 10


def test_neighbours_are_the_rows_that_vote_nearest_first():
    learner = cl.MemoryClassifier(k=2, weighting="none")
    model = learner.fit({"x": [0, 4, 3, 8, 3]}, list("abcde")).model_
    assert [(n.row, n.distance, n.label, n.record) for n in model.neighbours({"x": 2})] == [
        (2, 0.125, "c", {"x": 3}),
        (4, 0.125, "e", {"x": 3}),
        (0, 0.25, "a", {"x": 0}),
        (1, 0.25, "b", {"x": 4}),
    ]


def test_a_numeric_column_with_missing_values_stays_numeric():
    labels = ["low", "low", "?", "high", "high"]
    learner = cl.MemoryClassifier().fit({"x": [1, 2, None, 9, 10]}, labels)
    assert learner.predict({"x": [3.5, 7.5, None]}).tolist() == ["low", "high", "?"]


def test_the_largest_numbers_do_not_overflow():
    X = {"x": [-1.7e308, 1.7e308], "y": [0.0, 1e-300]}
    learner = cl.MemoryClassifier().fit(X, ["low", "high"])
    assert learner.predict({"x": [-1e308, 1e308], "y": [None, None]}).tolist() == ["low", "high"]
    assert learner.predict_proba({"x": [0], "y": [1e308]}).sum() == 1


def test_text_is_refused_with_the_way_out():
    with pytest.raises(cl.DataError, match="BestWords"):
        cl.MemoryClassifier().fit({"text": [["a"], ["b"]]}, ["u", "v"])


def test_only_mvdm_limits_values_times_classes():
    X, y = {"x": [f"v{n}" for n in range(8000)]}, [f"c{n}" for n in range(8000)]
    assert cl.MemoryClassifier().fit(X, y).predict_one({"x": "v7"}) == "c7"
    with pytest.raises(cl.ModelError, match="values × classes"):
        cl.MemoryClassifier(metric="mvdm").fit(X, y)
