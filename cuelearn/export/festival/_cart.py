"""Write a model as a CART tree for the Festival speech synthesiser and its wagon tools.

A tree is ``(question yes-tree no-tree)``, and a leaf is ``(((class share) ... class))``.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from cuelearn._errors import ModelError, Option, SettingError, quoted
from cuelearn.data import Feature, Schema
from cuelearn.export._common import exportable, verdicts
from cuelearn.export.festival._questions import (
    MAX_NODES,
    Asker,
    Cart,
    LetterAsker,
    assignment,
    plain,
    string,
    too_large,
)
from cuelearn.models import (
    Condition,
    FirstMatch,
    Leaf,
    Part,
    Rule,
    SequenceModel,
    Split,
    parts_in,
    plain_spelling,
    walk,
)

_SYMBOL = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]*")


def to_festival(
    model: Any, feature_names: Mapping[str, str] | None = None, *, variable: str | None = None
) -> str:
    """Write a model as a CART tree for the Festival speech synthesiser.

    Festival has no missing values, and its numbers have single precision. Where a tree would
    blend its branches for an unseen value, the export takes the heaviest. A leaf leaves out shares
    below 0.001. Scorecards and tests of a text feature are refused.

    Festival calls a feature named ``lisp_f`` as a function, so such a name is refused unless
    ``feature_names`` gives it. A tree cannot decline to answer, so a key that has no model stops
    Festival with an error that says ``no-model-for-this-key``.

    Args:
        model: A readable model, or a learner that has fitted one.
        feature_names: Festival's names for the model's features, such as
            ``{"next_pos": "n.gpos"}``. Others keep their names.
        variable: The Scheme variable to set, such as ``"phrase_cart_tree"``.

    Returns:
        Scheme code that sets ``variable``; without one, a bare tree, as ``wagon_test`` reads it.
        A model of letters without history gives the table that ``lts_predict`` takes, by default
        in ``lts_rules``.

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
    if isinstance(model, SequenceModel):
        if feature_names:
            raise SettingError(Option("feature_names"), " is not for a model of sequences.")
        return _letter_table(model, variable or "lts_rules")
    cart = _cart(model.view, Asker.of(model, feature_names or {}), can_share=variable is not None)
    return plain(cart) if variable is None else assignment(variable, cart)


def _letter_table(model: SequenceModel, variable: str) -> str:
    """Return Scheme that sets a variable to a (letter tree) pair for each letter."""
    asker, entries = LetterAsker.of_letters(model), model.entries
    letters = {
        *model.schema.feature("letter").values,
        *plain_spelling("".join(entries)),
        *"".join(entries),
    } - {""}
    carts = {
        letter: _cart(_for_letter(model.view, letter), asker, True)
        for letter in sorted(map(str, letters))
    }
    for word, runs in zip(entries, model.runs(entries.keys()), strict=True):
        spelled = word if len(runs) == len(word) else plain_spelling(word)
        for place, (letter, run) in enumerate(zip(spelled, runs, strict=False)):
            carts[letter] = asker.entry(spelled, place, run, carts[letter])
    lines = [f"(set! {variable} nil)\n"]
    for letter, cart in carts.items():
        lines += [
            assignment("lts_tree", cart),
            f"(set! {variable} (cons (list {string(letter)} lts_tree) {variable}))\n",
        ]
    return "".join(lines)


def _for_letter(view: Part, letter: str) -> Part:
    """Return a view without the sections of other letters."""
    if isinstance(view, FirstMatch):
        return evolve(view, otherwise=_for_letter(view.otherwise, letter))
    if isinstance(view, Split) and view.is_key and view.feature == "letter":
        return next(
            (part for c, part in view.branches if c.value == letter), view.otherwise or view
        )
    return view


def _cart(view: Part, asker: Asker, can_share: bool) -> Cart:
    done: dict[Part, Cart] = {}
    for part in reversed(list(walk(view))):
        below = [done[each] for each in parts_in(part)]
        if isinstance(part, Leaf):
            done[part] = asker.leaf(part)
        elif isinstance(part, FirstMatch):
            from_rules = shared_rules if can_share else unfolded_rules
            done[part] = from_rules(part.schema, part.rules, below, asker)
        elif isinstance(part, Split):
            otherwise = below[-1]
            if part.otherwise is None:
                shares = part.shares
                otherwise = below[int(np.argmax(shares))] if shares else asker.refusal(part.feature)
            branches = [(condition, done[each]) for condition, each in part.branches]
            done[part] = asker.branching(part.schema.feature(part.feature), branches, otherwise)
        else:
            raise ModelError("Festival's trees cannot add up points. Export a tree or rules.")
    return done[view]


def shared_rules(schema: Schema, rules: Sequence[Rule], outcomes: list[Cart], asker: Asker) -> Cart:
    """Return a tree with one question for each condition. The last outcome is the default."""
    later = outcomes[-1]
    for rule, met in reversed(list(zip(rules, outcomes, strict=False))):
        for condition in reversed(rule.conditions):
            met = asker.branching(schema.feature(condition.feature), [(condition, met)], later)
        later = met
    return later


def unfolded_rules(
    schema: Schema, rules: Sequence[Rule], outcomes: list[Cart], asker: Asker
) -> Cart:
    """Return a tree that never asks what its path has settled. The last outcome is the default.

    Every way to fail a rule leads to all the later rules. Scheme can share that subtree, but a
    plain tree has to repeat it.
    """
    tests = [*(rule.conditions for rule in rules), ()]
    uses: dict[str, list[tuple[int, Condition]]] = {}
    for place, conditions in enumerate(tests):
        for condition in conditions:
            uses.setdefault(condition.feature, []).append((place, condition))
    kinds = {name: _Kinds(schema.feature(name), uses[name], len(tests)) for name in uses}
    # Depth first. A task is the first rule that can still match, and the kinds of value that are
    # still possible. A step is a question, followed by its subtrees, or the rule that decides.
    tasks: list[tuple[int, dict[str, int]]] = [(0, {})]
    steps: list[Condition | int] = []
    while tasks:
        if len(steps) > MAX_NODES:
            raise too_large()
        place, possible = tasks.pop()
        undecided = None
        for condition in tests[place]:
            kind = kinds[name := condition.feature]
            before = possible.get(name, kind.all)
            if not (after := before & kind.bits(condition)):
                tasks.append((kind.next_rule(place, before), possible))
                break
            if before != after and undecided is None:
                undecided = condition, {**possible, name: after}, {**possible, name: before ^ after}
        else:
            steps.append(undecided[0] if undecided else place)
            tasks += [(place + 1, undecided[2]), (place, undecided[1])] if undecided else []
    built: list[Cart] = []
    for step in reversed(steps):
        if isinstance(step, int):
            built.append(outcomes[step])
        else:
            met, failed = built.pop(), built.pop()
            built.append(asker.branching(schema.feature(step.feature), [(step, met)], failed))
    return built[0]


class _Kinds:
    """The kinds of value of a feature that the rules can tell apart, as the bits of an int.

    A nominal feature has unseen values, other values and each that is named. A numeric one has
    each threshold, and the stretches around them.
    """

    def __init__(self, feature: Feature, uses: list[tuple[int, Condition]], n_rules: int) -> None:
        self.feature = feature
        named = list(dict.fromkeys(value for _, c in uses for value in c.operands))
        if feature.kind == "numeric":
            self.places = {cut: 2 * place + 1 for place, cut in enumerate(sorted(named))}
            self.all = 2 ** (2 * len(named) + 1) - 1
        else:
            self.places = {value: place for place, value in enumerate(named, start=2)}
            self.all = 2 ** (len(named) + 2) - 1 - 2 * (len(named) == len(feature.values))
        self.lowest = np.zeros(n_rules, dtype=np.intp)
        self.highest = np.full(n_rules, self.all.bit_length())
        for rule, condition in uses:
            lowest, highest = _ends(self.bits(condition))
            self.lowest[rule] = max(self.lowest[rule], lowest)
            self.highest[rule] = min(self.highest[rule], highest)

    def bits(self, condition: Condition) -> int:
        """Return the kinds that meet a condition."""
        holds = verdicts(condition, self.feature)
        bits = self.all if holds.other else 0
        if self.feature.kind == "nominal":
            bits = bits & ~1 | holds.unseen
        elif holds.below != holds.other:
            bits ^= (1 << self.places[condition.value]) - 1
        for place in map(self.places.__getitem__, condition.operands):
            bits = bits & ~(1 << place) | holds.named << place
        return bits

    def next_rule(self, rule: int, possible: int) -> int:
        """Return the next rule whose range of kinds overlaps these: it skips a lexicon."""
        lowest, highest = _ends(possible)
        overlaps = (self.lowest[rule + 1 :] <= highest) & (self.highest[rule + 1 :] >= lowest)
        return rule + 1 + int(overlaps.argmax())


def _ends(bits: int) -> tuple[int, int]:
    return (bits & -bits).bit_length(), bits.bit_length()
