"""Write a CART tree as text: plainly, or as Scheme that builds it from parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from cuelearn._errors import ModelError, Option
from cuelearn.export.festival._questions import Cart, Fork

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
