"""Lay a model's graph out as flat arrays, which a short interpreter in any language can run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from itertools import accumulate
from typing import Any

from attrs import frozen

from cuelearn._arrays import TOLERANCE
from cuelearn.data import Feature, Value, value_order
from cuelearn.export.code._graph import Ask, Graph, Question
from cuelearn.models import LEAD, LEAST, Model, ReadableModel, SequenceModel, Split, walk

MARGINS = {"TOLERANCE": TOLERANCE, "LEAD": LEAD, "LEAST": LEAST}
"""For a tie, for the lead of a smoothed label, and for the least smoothed share."""

_LINE_WIDTH = 96
_OF_NUMBERS = (Ask.COMPARE, Ask.FORK, Ask.SUM)  # the questions whose keys are numbers

Spellings = Callable[[Feature, Value], Sequence[Value]]
"""Gives the forms in which a language can be handed a nominal value or a word."""


@frozen
class Table:
    """A model as arrays of whole numbers, which point into ``values`` and ``numbers``.

    Nodes below ``len(asks)`` are questions, and the rest are leaves. The arrays are:

    - by question: ``asks``; ``subjects``, a feature or, for a fork or a sum, the place in ``keys``
      of the classes in the order in which they win ties; ``key_starts`` and ``key_counts``, a
      stretch of ``keys``; ``move_starts``, where its moves begin in ``moves``.
    - ``keys``: sorted places in ``values``; for a comparison, a fork or a sum, in ``numbers``.
    - ``moves``: nodes.
    - by leaf: ``labels``; ``priors``, a place in ``numbers``; ``parents``, a leaf; and
      ``weight_starts``, which bound its stretch of the last two.
    - ``weighed`` and ``weights``: a class, and a place in ``numbers``.
    """

    root: int
    arrays: dict[str, list[int]]
    values: list[Value]  # sorted; strings thus also by their bytes in UTF-8
    numbers: list[float]


def tabulate(model: ReadableModel, spellings: Spellings = lambda _, value: [value]) -> Table:
    """Return the table of a model, whose classes are numbered as in ``model.classes``."""
    forks = (isinstance(p, Split) and p.shares and p.otherwise is None for p in walk(model.view))
    has_shares = not isinstance(model, SequenceModel) or any(forks)
    graph = Graph({label: place for place, label in enumerate(model.classes)}, has_shares)
    root = graph.add(model.view)
    n_questions = len(graph.questions)
    keys = _Keys(model, graph.questions, spellings)

    def node(move: int) -> int:
        return move if move >= 0 else n_questions + ~move

    laid_out = [keys.lay_out(question) for question in graph.questions]
    arrays = {
        "asks": [int(question.ask) for question in graph.questions],
        "subjects": [subject for subject, _, _, _ in laid_out],
        "key_starts": [start for _, start, _, _ in laid_out],
        "key_counts": [count for _, _, count, _ in laid_out],
        "move_starts": _starts(moves for *_, moves in laid_out)[:-1],
        "keys": keys.flat,
        "moves": [node(move) for *_, moves in laid_out for move in moves],
        "labels": [leaf.label for leaf in graph.leaves],
        "priors": [keys.number(leaf.prior) for leaf in graph.leaves],
        "parents": [leaf.parent for leaf in graph.leaves],
        "weight_starts": _starts(leaf.classes for leaf in graph.leaves),
        "weighed": [code for leaf in graph.leaves for code in leaf.classes],
        "weights": [keys.number(weight) for leaf in graph.leaves for weight in leaf.weights],
    }
    return Table(node(root), arrays, list(keys.values), list(keys.numbers))


class _Keys:
    """Numbers the values and the numbers, and stores each distinct list of keys once."""

    def __init__(self, model: Model, questions: list[Question], spellings: Spellings) -> None:
        self.schema = model.schema
        # By identity, as many questions may share one long list: all the values of a feature.
        self.spelled: dict[tuple[object, int], list[tuple[Value, int]]] = {}
        for ask, name, keys, _ in questions:
            if ask not in _OF_NUMBERS and (name, id(keys)) not in self.spelled:
                feature = self.schema.feature(str(name))
                self.spelled[name, id(keys)] = [
                    (form, place)
                    for place, key in enumerate(keys)
                    for form in spellings(feature, key)
                ]
        forms = dict.fromkeys(form for pairs in self.spelled.values() for form, _ in pairs)
        self.values = {form: code for code, form in enumerate(sorted(forms, key=value_order))}
        self.numbers: dict[float, int] = {}
        self.flat: list[int] = []
        self.starts: dict[tuple[int, ...], int] = {}
        self.sorted: dict[tuple[object, int], tuple[int, list[int]]] = {}

    def number(self, number: float) -> int:
        return self.numbers.setdefault(float(number), len(self.numbers))

    def lay_out(self, question: Question) -> tuple[int, int, int, Sequence[int]]:
        """Return a question's subject, the start and the count of its keys, and its moves."""
        ask, name, keys, moves = question
        subject = self.schema.position(name) if isinstance(name, str) else self._start(name)
        if ask in _OF_NUMBERS:
            return subject, self._start(tuple(map(self.number, keys))), len(keys), moves
        if (which := (name, id(keys))) not in self.sorted:
            pairs = sorted((self.values[form], place) for form, place in self.spelled[which])
            start = self._start(tuple(code for code, _ in pairs))
            self.sorted[which] = start, [place for _, place in pairs]
        start, order = self.sorted[which]
        if ask == Ask.SWITCH:
            moves = (*moves[:2], *(moves[2 + place] for place in order))
        return subject, start, len(order), moves

    def _start(self, keys: tuple[int, ...]) -> int:
        if keys not in self.starts:
            self.starts[keys] = len(self.flat)
            self.flat += keys
        return self.starts[keys]


def _starts(lists: Iterable[Sequence[Any]]) -> list[int]:
    return list(accumulate(map(len, lists), initial=0))


def interpreter(name: str, model: Model) -> str:
    """Return the fixed part of an export, from a file with an ending for each kind of model."""
    text = files(__package__).joinpath(name).read_text("utf-8")
    common, for_records, for_sequences = re.split(r"(?m)^.* For (?:records|sequences)\..*\n", text)
    return common + (for_sequences if isinstance(model, SequenceModel) else for_records)


def wrapped(items: Iterable[str], separator: str = ",") -> str:
    """Return items on indented lines, each line after a line break, and a last line break."""
    lines, line = [], ""
    for item in items:
        if line and len(line) + len(item) > _LINE_WIDTH:
            lines.append(line)
            line = ""
        line += item + separator
    return "".join(f"\n  {line.rstrip()}" for line in [*lines, line]) + "\n" if line else ""
