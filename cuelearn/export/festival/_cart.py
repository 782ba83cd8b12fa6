"""Write a model as a CART tree for the Festival speech synthesiser and its wagon tools.

A tree is ``(question yes-tree no-tree)``, and a leaf is ``(((class share) ... class))``.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from cuelearn._errors import SettingError, quoted
from cuelearn.export._common import exportable
from cuelearn.export.festival._questions import MAX_NODES, Asker, Cart, Fork, leaf, too_large
from cuelearn.export.festival._rules import shared_rules, unfolded_rules
from cuelearn.models import Node, Tree

_SYMBOL = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]*")
_DEEPEST_INDENT = 40


def to_festival(
    model: Any, feature_names: Mapping[str, str] | None = None, *, variable: str | None = None
) -> str:
    """Return a tree or a rule set as a CART tree or, with ``variable``, as Scheme that sets it.

    ``feature_names`` maps the model's features to Festival's, such as ``{"next_pos": "n.gpos"}``.
    Festival has no missing values, and its numbers have single precision. Where a tree would
    blend its branches for an unseen value, the export takes the heaviest.
    """
    model = exportable(model)
    if variable is not None and not (isinstance(variable, str) and _SYMBOL.fullmatch(variable)):
        raise SettingError(
            f"variable must be a name such as 'phrase_cart_tree', not {quoted(variable)}."
        )
    asker = Asker.of(model, feature_names or {})
    if isinstance(model, Tree):
        text = _written(_from_tree(model, asker))
        return text if variable is None else f"(set! {variable} '\n{text})\n"
    if variable is None:
        return _written(unfolded_rules(model, asker))
    return f"(set! {variable}\n{shared_rules(model, asker)})\n"


def _from_tree(tree: Tree, asker: Asker) -> Cart:
    done: dict[int, Cart] = {}
    for index in reversed(range(tree.size)):
        node = Node(tree, index)
        if node.feature is None:
            done[index] = leaf(tree.schema.classes, tree._class_shares[index], node.label)
            continue
        heaviest = max(
            (child for _, child in tree._branches[index]), key=tree._branch_shares.__getitem__
        )
        branches = [(condition, done[child]) for condition, child in tree._branches[index]]
        done[index] = asker.branching(branches, otherwise=done[heaviest])
    return done[0]


def _written(cart: Cart) -> str:
    pieces, count = [], 0
    pending: list[tuple[Cart, int] | None] = [(cart, 0)]
    while pending:
        if (item := pending.pop()) is None:
            pieces.append(")")
            continue
        node, depth = item
        if (count := count + 1) > MAX_NODES:
            raise too_large()
        pieces.append("\n" + " " * min(depth, _DEEPEST_INDENT))
        if isinstance(node, Fork):
            pieces.append(f"({node.question}")
            pending += [None, (node.no, depth + 1), (node.yes, depth + 1)]
        else:
            pieces.append(node)
    return "".join(pieces).lstrip() + "\n"
