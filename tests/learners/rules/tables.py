"""Seeded tables with every kind of feature, and slow counting on them."""

import numpy as np

import cuelearn as cl
from tests.learners.tree.tables import random_table

WORDS = ["now", "well", "so", "then", "okay", "like"]


def table_with_text(seed):
    """Return a random table that also has a text feature, in which one word hints at a class."""
    columns, labels, weights = random_table(seed, most_rows=90)
    rng = np.random.default_rng([seed, 2])
    columns["words"] = [
        None
        if rng.random() < 0.1
        else " ".join([*rng.choice(WORDS[1:], 3), *WORDS[: label == "c0" and rng.random() < 0.7]])
        for label in labels
    ]
    return cl.Dataset.from_table(columns, labels, text=["words"], sample_weight=weights), columns


def holds(condition, cell):
    if cell is None or condition.value is None:
        return condition.operator == ("has no value" if cell is None else "has a value")
    value = condition.value
    return {
        "=": lambda: cell == value,
        "!=": lambda: cell != value,
        "in": lambda: cell in value,
        "not in": lambda: cell not in value,
        "<": lambda: cell < value,
        "<=": lambda: cell <= value,
        ">": lambda: cell > value,
        ">=": lambda: cell >= value,
        "has": lambda: value in cell.split(),
        "lacks": lambda: value not in cell.split(),
        "has any of": lambda: bool(set(value) & set(cell.split())),
        "has none of": lambda: not set(value) & set(cell.split()),
    }[condition.operator]()


def matching(conditions, columns):
    """Return the numbers of the rows that meet all the conditions."""
    rows = range(len(next(iter(columns.values()))))
    return {row for row in rows if all(holds(c, columns[c.feature][row]) for c in conditions)}


def weight_of(rows, data):
    return len(rows) if data.weights is None else sum(data.weights[row] for row in rows)


def single_conditions(data, columns):
    """Yield every test of one value, bound or word."""
    for feature in data.schema.features:
        cells = {cell for cell in columns[feature.name] if cell is not None}
        operators, values = {
            "nominal": (["=", "!="], cells),
            "numeric": (["<=", ">="], cells),
            "text": (["has", "lacks"], WORDS),
        }[feature.kind]
        for operator in operators:
            yield from (cl.Condition(feature.name, operator, value) for value in sorted(values))
