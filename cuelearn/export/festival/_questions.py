"""The yes-or-no questions that Festival can ask, and a tree of them as text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from cuelearn._errors import ModelError, Option, SettingError, quoted, suggestion
from cuelearn.data import Feature, Value
from cuelearn.export._common import check_distinct, routes, text_of, verdicts
from cuelearn.models import Condition, Leaf, Model, SequenceModel, Window, operand

Cart: TypeAlias = "Fork | str"
"""A question with its two subtrees, or the text of a leaf. Subtrees may be shared."""

_Group: TypeAlias = tuple[Cart, list[Value]]

_LONGEST_CHAIN = 64
_LEAST_SHARE = 0.001  # smoothing gives every class a little, which would be most of the file
_SILENT = "_epsilon_"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"'})


@frozen(eq=False, repr=False)
class Fork:
    question: str
    yes: Cart
    no: Cart


@frozen
class Asker:
    """Knows the name under which Festival has each feature, and which hold only numbers."""

    names: dict[str, str]
    numbered: set[str]
    places: dict[Value, int]  # of the classes

    @classmethod
    def of(cls, model: Model, feature_names: Mapping[str, str]) -> Asker:
        option = Option("feature_names")
        if not isinstance(feature_names, Mapping):
            raise SettingError(option, f" must be a dict, not {quoted(feature_names)}.")
        known = model.schema.feature_names
        for name, path in feature_names.items():
            if name not in known:
                hint = suggestion(name, known)
                raise SettingError(option, f": there is no feature {quoted(name)}. {hint}")
            if not isinstance(path, str):
                raise SettingError(option, f": {quoted(path)} is not a string.")
        check_distinct(model.schema.target, "Festival")
        features = list(map(model.schema.feature, model.features_used))
        for feature in features:
            name = quoted(feature.name)
            if feature.kind == "text":
                raise ModelError(f"Festival cannot test the words of the text feature {name}.")
            if feature.name not in feature_names and re.search(r"(^|\.)lisp_", feature.name):
                raise ModelError(
                    f"Festival would call {name} as a function. If that is meant, say so in ",
                    option,
                    ".",
                )
            check_distinct(feature, "Festival")
        return cls(
            {name: string(feature_names.get(name, name)) for name in model.features_used},
            {f.name for f in features if all(isinstance(value, int | float) for value in f.values)},
            model.schema.target.codes,
        )

    def branching(
        self, feature: Feature, branches: Sequence[tuple[Condition, Cart]], otherwise: Cart
    ) -> Cart:
        """Return the questions that lead to the first subtree whose condition holds."""
        if feature.kind == "nominal":
            to = routes(feature, branches, otherwise)
            unnamed = {} if to.other == to.unseen else dict.fromkeys(feature.values, to.other)
            return self.switch(feature.name, unnamed | to.named, to.unseen)
        if branches[-1][0].opposite() in (condition for condition, _ in branches):
            *branches, (_, otherwise) = branches
        for condition, met in reversed(branches):
            at, above, below, *_ = (
                met if holds else otherwise for holds in verdicts(condition, feature)
            )
            if below == above:
                otherwise = self.switch(feature.name, dict.fromkeys(condition.operands, at), above)
            else:  # Festival has no <= or >=
                sign, beyond = (">", above) if at == below else ("<", below)
                question = f"({self.names[feature.name]} {sign} {operand(float(condition.value))})"
                otherwise = Fork(question, beyond, at)
        return otherwise

    def switch(self, name: str, subtrees: Mapping[Value, Cart], otherwise: Cart) -> Cart:
        """Return the questions that lead each of these values to its subtree."""
        groups: dict[Cart, list[Value]] = {}
        for value, subtree in subtrees.items():
            if subtree != otherwise:
                groups.setdefault(subtree, []).append(value)
        return self._choice(name, list(groups.items()), otherwise)

    def leaf(self, leaf: Leaf) -> Cart:
        shares = sorted(leaf.shares().items(), key=lambda pair: self.places[pair[0]])
        pairs = [
            f"({_class(label)} {share:.6g})" for label, share in shares if share >= _LEAST_SHARE
        ]
        return f"(({' '.join(pairs)} {_class(leaf.label)}))"

    def refusal(self, name: str) -> Cart:
        """Return a question that stops Festival with an error, which quotes its operator."""
        return Fork(f"({self.names[name]} no-model-for-this-key 0)", "((0))", "((0))")

    def _choice(self, name: str, groups: list[_Group], otherwise: Cart) -> Cart:
        if len(groups) > _LONGEST_CHAIN and name not in self.numbered:
            first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
            return self._any_of(
                name,
                [value for _, values in first for value in values],
                self._choice(name, first[:-1], first[-1][0]),
                self._choice(name, second, otherwise),
            )
        for subtree, values in reversed(groups):
            otherwise = self._any_of(name, values, subtree, otherwise)
        return otherwise

    def _any_of(self, name: str, values: Sequence[Value], met: Cart, failed: Cart) -> Cart:
        path = self.names[name]
        if name not in self.numbered:
            texts = " ".join(map(string, values))
            test = f"is {texts}" if len(values) == 1 else f"in ({texts})"
            return Fork(f"({path} {test})", met, failed)
        for value in reversed(values):  # a number from Scheme matches =, but not is
            failed = Fork(f"({path} = {operand(float(value))})", met, failed)  # type: ignore[arg-type]
        return failed


@frozen
class LetterAsker(Asker):
    """Asks about a word's letters as ``lts_predict`` lays them out, and answers with phones."""

    window: Window

    @classmethod
    def of_letters(cls, model: SequenceModel) -> LetterAsker:
        window = model.window
        if window.items != "letters" or window.history:
            raise ModelError(
                "Festival's table needs a model of letters that was fitted with ",
                Option("history", 0),
                ".",
            )
        if marks := {"#", "0"} & {*model.schema.feature("letter").values, *"".join(model.entries)}:
            raise ModelError(f"Festival takes the letter {quoted(min(marks))} for a word's end.")
        names = {name: _path(step) for name, (*_, step) in window.sources.items()}
        return cls(names, set(), {}, window)

    def leaf(self, leaf: Leaf) -> Cart:
        return self.phones(self.window.run(leaf.label))

    def phones(self, run: Sequence[Value]) -> Cart:
        if len(run) > 4 or any("-" in text_of(phone) for phone in run):
            raise ModelError(
                f"Festival joins up to four phones with '-', so a letter cannot be {quoted(run)}."
            )
        return f"(({_class('-'.join(map(text_of, run)) or _SILENT)}))"

    def entry(self, word: str, place: int, run: Sequence[Value], otherwise: Cart) -> Cart:
        """Return the questions that give a letter these phones if it is at this place in a word."""
        met = self.phones(run)
        for step, letter in enumerate(f"#{word}#", -place - 1):
            met = Fork(f"({_path(step)} is {string(letter)})", met, otherwise) if step else met
        return met

    def _any_of(self, name: str, values: Sequence[Value], met: Cart, failed: Cart) -> Cart:
        marks = ["#", "0"] if "" in values else []  # one place beyond an end, and further
        return super()._any_of(name, [*filter(None, values), *marks], met, failed)


def _path(step: int) -> str:
    return string(("n." if step > 0 else "p.") * abs(step) + "name")


def _class(label: Value) -> str:
    return _SILENT if label == _SILENT else string(label)  # Festival knows it only as a symbol


def string(value: Value) -> str:
    if "\0" in (text := text_of(value)):
        raise ModelError(f"Festival cannot hold the null character in {quoted(text)}.")
    return f'"{text.translate(_ESCAPES)}"'


MAX_NODES = 200_000
_MAX_DEPTH = 5000  # Festival's reader runs out of stack a little deeper
_DEEPEST_PART = 100
_DEEPEST_INDENT = 40


def too_large() -> ModelError:
    return ModelError(
        f"As one plain tree this model has more than {MAX_NODES:,} nodes or {_MAX_DEPTH:,} levels. "
        "To get Scheme code, which builds it from shared parts, name a variable with ",
        Option("variable", "cart"),
        ".",
    )


def plain(cart: Cart) -> str:
    """Return a tree as one expression, with each shared subtree written out again."""
    sizes: dict[Cart, tuple[int, int]] = {}
    for fork in _bottom_up(cart):
        (yes, yes_depth), (no, no_depth) = (sizes.get(side, (1, 0)) for side in (fork.yes, fork.no))
        sizes[fork] = size, depth = 1 + yes + no, 1 + max(yes_depth, no_depth)
        if size > MAX_NODES or depth > _MAX_DEPTH:
            raise too_large()
    return _written(cart, "(", "", {}).lstrip() + "\n"


def assignment(variable: str, cart: Cart) -> str:
    """Return Scheme that sets a variable to a tree of any size, in linear space.

    A subtree that is shared, or deep, is built first and kept in a local variable. That is used
    again once its subtree is in place, as Festival finds a variable by searching through them all.
    """
    forks = list(_bottom_up(cart))
    uses = Counter(side for fork in forks for side in (fork.yes, fork.no))
    depths: dict[Cart, int] = {}
    names: dict[Cart, str] = {}
    spare: list[str] = []
    lines = []
    for fork in forks:
        depths[fork] = 1 + max(depths.get(fork.yes, 0), depths.get(fork.no, 0))
        if uses[fork] > 1 or depths[fork] > _DEEPEST_PART:
            text = _written(fork, "(list '", "'", names, 3)
            for part in _parts_in(fork, names):
                uses[part] -= 1
                spare += [] if uses[part] else [names.pop(part)]
            names[fork], depths[fork] = spare.pop() if spare else f"part{len(names)}", 0
            lines.append(f"\n  (set! {names[fork]}{text})")
    if not lines:
        return f"(set! {variable} '{_written(cart, '(', '', {})}\n)\n"
    declared = " ".join(f"({name} nil)" for name in sorted([*names.values(), *spare]))
    last = _written(cart, "(list '", "'", names, 2)
    return f"(set! {variable}\n (let ({declared}){''.join(lines)}{last}))\n"


def _bottom_up(cart: Cart) -> Iterator[Fork]:
    """Yield each question once, after those below it."""
    seen: set[Fork] = set()
    pending = [(cart, False)]
    while pending:
        node, is_ready = pending.pop()
        if isinstance(node, str):
            continue
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), (node.yes, False), (node.no, False)]


def _parts_in(fork: Fork, names: Mapping[Cart, str]) -> list[Cart]:
    parts, pending = [], [fork.yes, fork.no]
    while pending:
        if (node := pending.pop()) in names:
            parts.append(node)
        elif isinstance(node, Fork):
            pending += [node.yes, node.no]
    return parts


def _written(
    cart: Cart, opening: str, quote: str, names: Mapping[Cart, str], indent: int = 0
) -> str:
    pieces = []
    pending: list[tuple[Cart, int] | None] = [(cart, indent)]
    while pending:
        if (item := pending.pop()) is None:
            pieces.append(")")
            continue
        node, depth = item
        pieces.append("\n" + " " * min(depth, _DEEPEST_INDENT))
        if isinstance(node, str):
            pieces.append(quote + node)
        elif node in names:
            pieces.append(names[node])
        else:
            pieces.append(opening + node.question)
            pending += [None, (node.no, depth + 1), (node.yes, depth + 1)]
    return "".join(pieces)
