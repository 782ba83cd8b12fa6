"""Turn a rule set into a binary tree.

Every way to fail a rule leads to all the later rules. Scheme can share that subtree, but a plain
tree has to repeat it, so there questions are dropped where the path has already answered them.
"""

from __future__ import annotations

import math
import sys

from cuelearn.export.festival._questions import MAX_NODES, Asker, Cart, Fork, leaf, too_large
from cuelearn.models import Condition, RuleSet

_FAR = sys.float_info.max


def shared_rules(model: RuleSet, asker: Asker) -> str:
    """Return a Scheme expression that builds the tree from the last rule up, in linear space."""
    *leaves, default = _leaves(model)
    lines = [f" (let ((later '{default}) (met nil))"]
    for rule, outcome in reversed(list(zip(model._contenders, leaves, strict=False))):
        lines.append(f"  (set! met '{outcome})")
        for condition in reversed(rule.conditions):
            lines.append(f"  (set! met {_built(asker.fork(condition, 'met', 'later'))})")
        lines.append("  (set! later met)")
    return "\n".join([*lines, "  later)"])


def unfolded_rules(model: RuleSet, asker: Asker) -> Cart:
    """Return the plain tree of a rule set."""
    leaves = _leaves(model)
    kinds = {name: _kinds_of_value(model, name) for name in model.features_used}
    rules = [
        [(c, _bits(model, c, kinds[c.feature])) for c in rule.conditions]
        for rule in model._contenders
    ]
    # Depth first. A task is the first rule that can still match and the values still possible;
    # or a condition, which joins the two subtrees finished last.
    tasks: list[tuple[int, dict[str, int]] | Condition] = [
        (0, {name: 2 ** len(kinds[name]) - 1 for name in kinds})
    ]
    finished: list[Cart] = []
    for _ in range(3 * MAX_NODES // 2):
        if not tasks:
            return finished[0]
        if isinstance(task := tasks.pop(), Condition):
            failed, met = finished.pop(), finished.pop()
            finished.append(met if met is failed else asker.fork(task, met, failed))
            continue
        place, possible = task
        while any(not bits & possible[c.feature] for c, bits in rules[place]):
            place += 1
        for condition, bits in rules[place]:
            if (left := possible[name := condition.feature]) & ~bits:
                tasks += [
                    condition,
                    (place + 1, {**possible, name: left & ~bits}),
                    (place, {**possible, name: left & bits}),
                ]
                break
        else:
            finished.append(leaves[place])
    raise too_large()


def _leaves(model: RuleSet) -> list[str]:
    outcomes = zip(model._class_shares, model._contenders, strict=True)
    return [leaf(model.schema.classes, shares, rule.label) for shares, rule in outcomes]


def _kinds_of_value(model: RuleSet, name: str) -> list[float]:
    """Return a value of each kind that the rules can tell apart; for a nominal feature, codes."""
    feature = model.schema.feature(name)
    if feature.kind == "nominal":
        return list(range(len(feature.values) + 1))
    cuts = model._mentioned(name)
    return [*cuts, *(math.nextafter(cut, way) for cut in cuts for way in (-_FAR, _FAR))] or [0.0]


def _bits(model: RuleSet, condition: Condition, kinds: list[float]) -> int:
    """Return a bit for each kind of value that meets the condition."""
    feature = model.schema.feature(condition.feature)
    if feature.kind == "nominal":
        verdicts = condition._accepted(feature)[:-1].tolist()
        verdicts[-1] &= feature.open
    else:
        verdicts = list(map(condition._test(feature), kinds))
    return sum(1 << place for place, verdict in enumerate(verdicts) if verdict)


def _built(cart: Cart) -> str:
    """Return the Scheme that builds one condition's questions, which chain along their no side."""
    opened = []
    while isinstance(cart, Fork):
        opened.append(f"(list '{cart.question} {cart.yes} ")
        cart = cart.no
    return "".join(opened) + cart + ")" * len(opened)
