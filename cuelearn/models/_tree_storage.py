"""Write a tree's nodes as JSON, read them from a file or a text, and check them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from attrs import define, field

from cuelearn._arrays import Bools, Floats, Ints
from cuelearn._errors import ModelError, quoted
from cuelearn.data import Schema, Value
from cuelearn.models._condition import INEQUALITIES, Branches, Condition
from cuelearn.models._json_reader import MAX_COUNT, JsonReader, check_cells
from cuelearn.models._literals import Counts, literal, operand
from cuelearn.models._rule import (
    condition_json,
    counts_json,
    read_condition,
    read_counts,
    read_label,
)

if TYPE_CHECKING:
    from cuelearn.models._tree import Tree

Arrays: TypeAlias = "tuple[Ints, tuple[Condition | None, ...], Ints, Floats | None]"
"""A tree's parents, conditions, labels and counts."""


@define
class TreeBuilder:
    """Takes the nodes depth first, each with its depth and a way to say where it was read."""

    _depths: list[int] = field(factory=list)
    _conditions: list[Condition | None] = field(factory=list)
    _labels: list[Value] = field(factory=list)
    _counts: list[Counts | None] = field(factory=list)
    _blames: list[Callable[[str], ModelError]] = field(factory=list)

    def add(
        self,
        depth: int,
        condition: Condition | None,
        label: Value,
        counts: Counts | None,
        blame: Callable[[str], ModelError],
    ) -> None:
        if self._counts and (counts is None) != (self._counts[0] is None):
            raise blame("Either every node has counts, or none has.")
        self._depths.append(depth)
        self._conditions.append(condition)
        self._labels.append(label)
        self._counts.append(counts)
        self._blames.append(blame)

    def blame(self, node: int, problem: str) -> ModelError:
        return self._blames[node](problem)

    def arrays(self, schema: Schema) -> Arrays:
        check_cells(len(self._depths) * len(schema.classes), "nodes × classes")
        is_stated = np.array([condition is not None for condition in self._conditions])
        tests = np.where(is_stated, is_stated.cumsum() - 1, -1)
        stated = list(filter(None, self._conditions))
        shape = tree_arrays(schema, np.array(self._depths), stated, tests, self.blame)
        codes = schema.target.codes
        table = np.zeros((len(self._depths), len(codes)))
        for node, counts in enumerate(self._counts):
            for label, weight in counts or ():
                table[node, codes[label]] = weight
        labels = np.array([codes[label] for label in self._labels])
        return *shape, labels, None if self._counts[0] is None else table


def tree_arrays(
    schema: Schema,
    depths: Ints,
    conditions: Sequence[Condition],
    tests: Ints,
    blame: Callable[[int, str], ModelError],
) -> tuple[Ints, tuple[Condition | None, ...]]:
    """Return the parent and the condition of each node, if the nodes form a tree.

    ``depths`` and ``tests`` are (nodes,). A test is a place in ``conditions``, or -1 for none.
    """
    if not len(depths):
        raise ModelError("A tree needs at least one node.")
    nodes = np.arange(len(depths))

    def refuse(is_wrong: Bools, problem: Callable[[int], str]) -> None:
        if is_wrong.any():
            raise blame(node := int(is_wrong.argmax()), problem(node))

    refuse(
        ((depths == 0) != (nodes == 0)) | ((nodes == 0) & (tests >= 0)),
        lambda _: "The first node, and no other, has depth 0 and no condition.",
    )
    refuse(
        np.diff(depths, prepend=0) > 1,
        lambda n: f"A node at depth {depths[n]} cannot follow one at {depths[n - 1]}.",
    )
    # A node's parent is the last node before it that is one level higher.
    by_level = np.sort(depths * len(nodes) + nodes)
    parents = by_level[by_level.searchsorted((depths - 1) * len(nodes) + nodes) - 1] % len(nodes)
    parents[0] = -1

    eldest, n_siblings = parents + 1, np.bincount(parents + 1)[parents + 1]
    refuse(
        (tests < 0) & (nodes > 0) & ((n_siblings != 2) | (nodes == eldest)),
        lambda _: "Only the second of two branches can be without a condition.",
    )
    features = np.array([*(schema.position(c.feature) for c in conditions), -1])[tests]
    names = schema.feature_names
    refuse(
        (tests >= 0) & (features != features[eldest]),
        lambda n: (
            f"This branch tests {quoted(names[features[n]])}, but the one before it at the same "
            f"depth tests {quoted(names[features[eldest[n]]])}. A node's branches test one feature."
        ),
    )
    uses, leads = (
        np.bincount(t + 1, minlength=len(conditions) + 1) for t in (tests, tests[nodes == eldest])
    )
    _check_routing(schema, conditions, uses[1:].tolist(), leads[1:].tolist())
    return parents, tuple(map([*conditions, None].__getitem__, tests.tolist()))


def _check_routing(
    schema: Schema, conditions: Sequence[Condition], uses: list[int], leads: list[int]
) -> None:
    """Refuse a tree whose tables, one for each test and negative branch, would be too large.

    Each condition is on ``uses`` branches, and on the first branch of ``leads`` tests.
    """
    n_tables: Counter[str] = Counter()
    mentioned: defaultdict[str, set[Value]] = defaultdict(set)
    for condition, n_branches, n_tests in zip(conditions, uses, leads, strict=True):
        n_tables[condition.feature] += n_tests + n_branches * condition.is_negative
        mentioned[condition.feature].update(condition.operands)
    nominal = (name for name in n_tables if schema.feature(name).kind == "nominal")
    check_cells(sum(n_tables[name] * len(mentioned[name]) for name in nominal), "tests × values")


Slip: TypeAlias = tuple[int, str]
"""A node, and what is doubtful about the branch that leads to it."""

_SHADOWED = "This branch is never taken, as the earlier ones take all its values."


def first_slip(tests: Sequence[Branches]) -> Slip | None:
    """Return a branch that no value takes, or the last of some that leave values out."""
    return next((slip for branches in tests if branches for slip in _slips(branches)), None)


def _slips(branches: Branches) -> Iterator[Slip]:
    stated = [(condition, node) for condition, node in branches if condition is not None]
    if len(branches) == 1:
        condition, node = stated[0]
        yield node, f"This is the only branch on {quoted(condition.feature)}: all values take it."
    elif len(stated) < len(branches):
        return
    elif all(condition.operator in INEQUALITIES for condition, _ in stated):
        yield from _threshold_slips(stated)
    else:
        taken: set[Value] = set()
        for condition, node in stated:
            if condition.operator in ("=", "in"):
                if taken.issuperset(values := condition.operands):
                    yield node, _SHADOWED
                taken.update(values)


def _threshold_slips(branches: Sequence[tuple[Condition, int]]) -> Iterator[Slip]:
    lowest, highest = -math.inf, math.inf  # of the numbers that no branch has taken yet
    for condition, node in branches:
        holds, threshold = INEQUALITIES[condition.operator], condition.value
        if lowest > highest or not (holds(lowest, threshold) or holds(highest, threshold)):
            yield node, _SHADOWED
        is_upper = "<" in condition.operator
        if "=" in condition.operator:
            threshold = math.nextafter(threshold, math.inf if is_upper else -math.inf)
        if is_upper:
            lowest = max(lowest, threshold)
        else:
            highest = min(highest, threshold)
    if lowest > highest or (math.isinf(lowest) and math.isinf(highest)):
        return
    example = float(math.ceil(lowest) if math.isfinite(lowest) else math.floor(highest))
    if example > highest:
        if all(condition.value % 1 == 0 for condition, _ in branches):
            return  # x <= 1 and x >= 2 are how people split whole numbers
        example = float(f"{(lowest + highest) / 2:.15g}")
    shown = f"{literal(condition.feature)} = {operand(example)}"
    yield node, f"No branch takes {shown}, so it would count as unknown. Check both thresholds."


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
