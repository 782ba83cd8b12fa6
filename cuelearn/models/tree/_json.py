"""A tree's nodes in JSON: one to a line for a reader, or as a table that is small and quick."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cuelearn._arrays import Floats
from cuelearn._errors import ModelError
from cuelearn.data import Schema
from cuelearn.models._limits import MAX_COUNT, check_cells
from cuelearn.models.json._parts import (
    condition_json,
    counts_json,
    read_condition,
    read_counts,
    read_label,
)
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.tree._builder import Arrays, TreeBuilder, tree_arrays

if TYPE_CHECKING:
    from cuelearn.models.tree._tree import Tree


def nodes_json(tree: Tree) -> list[dict[str, Any]]:
    return [
        {
            "depth": node.depth,
            "if": condition and condition_json(condition),
            "class": node.label,
            "counts": None if (counts := node.counts) is None else counts_json(counts.items()),
        }
        for node, condition in zip(tree.nodes(), tree._conditions, strict=True)
    ]


def read_nodes(saved: JsonReader, schema: Schema) -> Arrays:
    builder = TreeBuilder()
    for node in saved:
        test, counts = node.get("if"), node.get("counts")
        parts = (
            node["depth"].integer(),
            None if test is None else read_condition(test, schema),
            read_label(node["class"], schema),
            None if counts is None else read_counts(counts, schema),
        )
        builder.add(*parts, blame=node.error)
    return builder.arrays(schema)


def table_json(tree: Tree) -> dict[str, Any]:
    places: dict[Any, int] = {None: -1}
    tests = [places.setdefault(condition, len(places) - 1) for condition in tree._conditions]
    table: dict[str, Any] = {"labels": tree._labels}
    if tree.n_nodes > 1:
        table["conditions"] = [condition_json(condition) for condition in places if condition]
        table |= {"depths": np.array(tree._depths), "if": np.array(tests)}
    if tree._counts is None:
        return table
    weights = tree._counts.ravel()
    if 2 * np.count_nonzero(weights) < len(weights):
        table["cells"] = weights.nonzero()[0]
        weights = weights[table["cells"]]
    is_whole = ((weights % 1 == 0) & (weights < 2**53)).all()
    return {**table, "counts": weights.astype(np.int64) if is_whole else weights}


def read_table(saved: JsonReader, schema: Schema) -> Arrays:
    labels = saved["labels"].integers(None, at_most=len(schema.classes) - 1)
    shape = len(labels), len(schema.classes)
    check_cells(shape[0] * shape[1], "nodes × classes")
    conditions, depths, tests = [], np.array([0]), np.array([-1])
    if len(labels) != 1:
        conditions = [read_condition(member, schema) for member in saved["conditions"]]
        depths = saved["depths"].integers(len(labels), at_most=len(labels))
        tests = saved["if"].integers(len(labels), at_least=-1, at_most=len(conditions) - 1)
    counts = None if saved.get("counts") is None else _read_counts(saved, shape)

    def blame(node: int, problem: str) -> ModelError:
        return saved.error(f"node {node:,}: {problem}")

    return *tree_arrays(schema, depths, conditions, tests, blame), labels, counts


def _read_counts(saved: JsonReader, shape: tuple[int, int]) -> Floats:
    counts, listed = np.zeros(shape), saved.get("cells")
    cells = (
        np.arange(counts.size) if listed is None else listed.integers(None, at_most=counts.size - 1)
    )
    weights = saved["counts"].floats(len(cells), at_least=0)
    if (np.diff(cells) <= 0).any() or (weights > MAX_COUNT).any():
        raise saved.error(f"the cells must ascend, and no count may be above {MAX_COUNT:g}.")
    counts.ravel()[cells] = weights
    return counts
