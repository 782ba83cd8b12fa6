"""Random schemas, models and records, with awkward names and values."""

import math

import numpy as np
from hypothesis import strategies as st

from cuelearn import Condition, Feature, Rule, RuleSet, Schema, Scorecard, Tree

AWKWARD = [
    *["", " ", "a b", "it's", '"', "a\\b", "\\", "\n", "a\r\nb", "\t", "\x00", "\u2028", "\u202e"],
    *["<script>alert(1)</script>", "&amp;", "(", ")", "{", "]", ",", ".", ":", "#", ";", "%", "@3"],
    *["if", "And", "then", "default", "in", "is", "on", "true", "None", "?", "nan", "inf", "a->b"],
    *["1", "007", "1.0", "-2", "1e3", "H*+L", "ŋ", "ə", "日本", "e\u0301", "“", "😀", '"""', "\\N"],
]
strings = st.sampled_from(AWKWARD) | st.text(max_size=4) | st.sampled_from("abcdef")
scalars = strings | st.booleans() | st.integers(-3, 3) | st.sampled_from([2.5, 2**70 + 1])
values = scalars | st.lists(scalars, max_size=2).map(tuple)
thresholds = st.integers(-3, 3).map(float) | st.floats(-1e300, 1e300)
weights = st.sampled_from([0.0, 0.0, 1.0, 2.0, 7.0, 1 / 3, 1.004, 1e-7, 1e9])


@st.composite
def schemas(draw, strings=strings, values=values, kinds=("nominal", "numeric", "text")):
    def nominal(name):
        listed = st.lists(
            draw(st.sampled_from([strings, values])), min_size=2, max_size=4, unique=True
        )
        return Feature(name, "nominal", tuple(draw(listed)), declared=True)

    features = []
    for name in draw(st.lists(strings, min_size=1, max_size=3, unique=True)):
        kind = draw(st.sampled_from(kinds))
        features.append(nominal(name) if kind == "nominal" else Feature(name, kind))
    return Schema(tuple(features), nominal("class"))


@st.composite
def conditions(draw, feature, thresholds=thresholds):
    if draw(st.integers(0, 9)) == 0:
        operator = draw(st.sampled_from(["has no value", "has a value"]))
        return Condition(feature.name, operator, None)
    if feature.kind == "text":
        words = st.sampled_from(["so", "well", "Now", "it's", ",", '"'])
        operator = draw(st.sampled_from(["has", "lacks", "has any of", "has none of"]))
        if operator.endswith("of"):
            words = st.lists(words, min_size=1, max_size=3, unique=True).map(tuple)
        return Condition(feature.name, operator, draw(words))
    is_numeric = feature.kind == "numeric"
    operands = thresholds if is_numeric else st.sampled_from(feature.values)
    operator = draw(
        st.sampled_from(["<", "<=", ">", ">="] * 2 * is_numeric + ["=", "!=", "in", "not in"])
    )
    if operator in ("in", "not in"):
        operands = st.lists(operands, min_size=1, max_size=3, unique=True).map(tuple)
    return Condition(feature.name, operator, draw(operands))


@st.composite
def branchings(draw, schema, thresholds):
    """Conditions on one feature, of which every known value meets at least one."""
    feature = draw(st.sampled_from(schema.features))
    if feature.kind == "nominal" and draw(st.booleans()):
        return [Condition(feature.name, "=", value) for value in feature.values]
    if draw(st.booleans()):
        return [draw(conditions(feature, thresholds)), None]
    drawn = draw(st.lists(conditions(feature, thresholds), min_size=1, max_size=2))
    return [*drawn, drawn[-1].opposite()]


def class_weights(schema):
    return st.sampled_from([{}, {}, {schema.classes[0]: 4.0, schema.classes[1]: 0.5}])


@st.composite
def trees(draw, schemas=schemas(), thresholds=thresholds):  # noqa: B008
    schema = draw(schemas)
    parents, tests, pending = [], [], [(-1, None)]
    n_tests = draw(st.integers(0, 5))
    while pending:
        parent, condition = pending.pop()
        parents.append(parent)
        tests.append(condition)
        if n_tests and (not pending or draw(st.booleans())):
            n_tests -= 1
            branches = draw(branchings(schema, thresholds))
            pending += [(len(parents) - 1, branch) for branch in reversed(branches)]
    labels = [draw(st.integers(0, len(schema.classes) - 1)) for _ in parents]
    counts = None
    if draw(st.booleans()):
        counts = np.zeros((len(parents), len(schema.classes)))
        for node in reversed(range(len(parents))):
            if node not in parents:
                counts[node] = [draw(weights) for _ in schema.classes]
            if node:
                counts[parents[node]] += counts[node]
    smoothing = 0.0 if counts is None else draw(st.sampled_from([0.0, 0.0, 4.0]))
    arrays = np.array(parents), tuple(tests), np.array(labels), counts
    factors = {} if counts is None else draw(class_weights(schema))
    return Tree(schema, *arrays, smoothing=smoothing, class_weights=factors)


@st.composite
def rule_sets(draw, schemas=schemas(), thresholds=thresholds):  # noqa: B008
    schema = draw(schemas)
    has_counts = draw(st.booleans())

    def rule(length):
        features = [draw(st.sampled_from(schema.features)) for _ in range(length)]
        tests = tuple(draw(conditions(feature, thresholds)) for feature in features)
        counts = (
            tuple((c, n) for c in schema.classes if (n := draw(weights))) if has_counts else None
        )
        return Rule(tests, draw(st.sampled_from(schema.classes)), counts)

    lengths = draw(st.lists(st.sampled_from([1, 1, 1, 2, 2, 3, 0]), max_size=5))
    conflict = draw(st.sampled_from(["first", "most_accurate"]))
    factors = draw(class_weights(schema)) if has_counts else {}
    return RuleSet(schema, tuple(map(rule, lengths)), rule(0), conflict, class_weights=factors)


@st.composite
def scorecards(draw, schemas=schemas()):  # noqa: B008
    schema, points = draw(schemas), st.sampled_from([0.1, 0.2, -0.3, 1.0, -2.5, 40.0])

    def term(length):
        features = [draw(st.sampled_from(schema.features)) for _ in range(length)]
        tests = tuple(draw(conditions(feature)) for feature in features)
        return Rule(tests, draw(st.sampled_from(schema.classes)), points=draw(points))

    lengths = draw(st.lists(st.sampled_from([1, 1, 2, 3]), max_size=6))
    return Scorecard(schema, {schema.classes[-1]: draw(points)}, tuple(map(term, lengths)))


models = trees() | rule_sets()
every_kind = models | scorecards()


def records_for(model, unknowns=True, count=25):
    """Seeded records at and beside every threshold, with missing and unseen values if asked."""
    choices = {}
    for feature in model.schema.features:
        if feature.kind == "nominal":
            cells = [*feature.values, *["never seen"] * unknowns]
        elif feature.kind == "numeric":
            cuts = model._mentioned(feature.name) if feature.name in model.features_used else []
            beside = [math.nextafter(cut, way) for cut in cuts for way in (-math.inf, math.inf)]
            cells = [0, 1, *cuts, *beside]
        else:
            cells = ["", "So, it's NOW", "well", ["Now", "so"], ('"', "well")]
        choices[feature.name] = cells + [None, math.nan] * unknowns
    rng = np.random.default_rng(0)
    return [
        {name: cells[rng.integers(len(cells))] for name, cells in choices.items()}
        for _ in range(count)
    ]


def chain(depth):
    """A tree that tests x <= 0, x <= 1, ... in turn, with leaves that alternate."""
    schema = Schema((Feature("x", "numeric"),), Feature("class", "nominal", ("even", "odd")))
    parents, tests, labels = [-1], [None], [0]
    for level in range(depth):
        parents += [2 * level] * 2
        tests += [Condition("x", "<=", float(level)), Condition("x", ">", float(level))]
        labels += [level % 2, (level + 1) % 2]
    return Tree(schema, np.array(parents), tuple(tests), np.array(labels))
