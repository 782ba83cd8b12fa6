"""A tree as lines of text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cuelearn.models.text._literals import counts_text, literal

if TYPE_CHECKING:
    from cuelearn.models.tree._tree import Tree

ELSE_LINE = "unknown values: take else"
_DEEPEST_INDENT = 40  # deeper lines state their depth, so that text grows no faster than the tree


def tree_lines(tree: Tree, counts: bool) -> Iterator[str]:
    """Yield a line for each branch. A two-way test inside an ``else`` goes on as ``elseif``."""
    levels, is_chained = [0] * tree.n_nodes, [False] * tree.n_nodes
    has_else = [bool(branches) and branches[-1][0] is None for branches in tree._branches]
    parents = tree._parents.tolist()
    for index, node in enumerate(tree.nodes()):
        words = ["always"] if node.is_leaf else []
        if index:
            parent = parents[index]
            level = levels[index] = levels[parent] + (not is_chained[parent])
            is_chained[index] = node.is_else and has_else[index]
            if is_chained[index]:
                continue
            keyword = "if" if parent == index - 1 and not is_chained[parent] else "elseif"
            start = "    " * (min(level, _DEEPEST_INDENT) - 1)
            start += f"@{level} " * (level > _DEEPEST_INDENT)
            words = [start + ("else" if node.is_else else f"{keyword} {node.condition} then")]
        if node.is_leaf:
            words.append(literal(node.label))
            if counts:
                words.append(" " + counts_text((node.counts or {}).items()))
        if words:
            yield " ".join(words)
    if any(has_else):
        yield ELSE_LINE
