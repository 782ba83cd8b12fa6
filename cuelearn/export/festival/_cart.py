"""Write a model as a CART tree for the Festival speech synthesiser and its wagon tools.

A tree is ``(question yes-tree no-tree)``, and a leaf is ``(((class share) ... class))``.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from cuelearn._errors import Option, SettingError, quoted
from cuelearn.export._common import exportable
from cuelearn.export.festival._questions import Asker, Cart, leaf
from cuelearn.export.festival._rules import shared_rules, unfolded_rules
from cuelearn.export.festival._scheme import assignment, plain
from cuelearn.models import Model, PatchedModel, PerKeyModel, RuleSet, Tree

_SYMBOL = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]*")


def to_festival(
    model: Any, feature_names: Mapping[str, str] | None = None, *, variable: str | None = None
) -> str:
    """Write a model as a CART tree for the Festival speech synthesiser.

    Festival has no missing values, and its numbers have single precision. Where a tree would
    blend its branches for an unseen value, the export takes the heaviest.

    Args:
        model: A tree, a rule set, a keyed or patched model, or a learner that has fitted one.
        feature_names: Festival's names for the model's features, such as
            ``{"next_pos": "n.gpos"}``. Others keep their names.
        variable: The Scheme variable to set, such as ``"phrase_cart_tree"``.

    Returns:
        Scheme code that sets ``variable``; without one, a bare tree, as ``wagon_test`` reads it.

    Example:
        >>> from cuelearn import export, parse_model
        >>> model = parse_model("if next = but then B\\nelse NB")
        >>> print(export.to_festival(model, {"next": "n.name"}), end="")
        (("n.name" is "but")
         ((("B" 1) "B"))
         ((("NB" 1) "NB")))
    """
    model = exportable(model)
    if variable is not None and not (isinstance(variable, str) and _SYMBOL.fullmatch(variable)):
        raise SettingError(
            Option("variable"),
            f" must be a name such as 'phrase_cart_tree', not {quoted(variable)}.",
        )
    cart = _cart(model, Asker.of(model, feature_names or {}), can_share=variable is not None)
    return plain(cart) if variable is None else assignment(variable, cart)


def _cart(model: Model, asker: Asker, can_share: bool) -> Cart:
    if isinstance(model, Tree):
        return _from_tree(model, asker)
    if isinstance(model, PerKeyModel):
        carts = {value: _cart(inner, asker, can_share) for value, inner in model.models.items()}
        if model.fallback is None:
            return asker.switch(model.key, carts, asker.refusal(model.key))
        return asker.switch(model.key, carts, _cart(model.fallback, asker, can_share))
    from_rules = shared_rules if can_share else unfolded_rules
    outcomes: list[Cart]
    if isinstance(model, PatchedModel):
        outcomes = [leaf([patch.label], np.ones(1), patch.label) for patch in model.patches]
        outcomes.append(_cart(model.model, asker, can_share))
        return from_rules(model.schema, model.patches, outcomes, asker)
    assert isinstance(model, RuleSet)
    pairs = zip(model._class_shares, model._contenders, strict=True)
    outcomes = [leaf(model.schema.classes, row, rule.label) for row, rule in pairs]
    return from_rules(model.schema, model._contenders[:-1], outcomes, asker)


def _from_tree(tree: Tree, asker: Asker) -> Cart:
    classes, shares = tree.schema.classes, tree._branch_shares
    done: dict[int, Cart] = {}
    for node, below in reversed(list(enumerate(tree._branches))):
        if not below:
            done[node] = leaf(classes, tree._class_shares[node], classes[tree._labels[node]])
            continue
        branches = [(condition, done[child]) for condition, child in below if condition]
        children = [child for _, child in below]
        last = children[-1] if len(branches) < len(below) else max(children, key=shares.item)
        feature = tree.schema.feature(branches[0][0].feature)
        done[node] = asker.branching(feature, branches, otherwise=done[last])
    return done[0]
