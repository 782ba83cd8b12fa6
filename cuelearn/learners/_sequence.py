"""Label each item of a sequence with any other learner."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate, chain, islice, pairwise
from operator import eq, ne
from typing import Any, ClassVar, NoReturn

import numpy as np
from attrs import define, evolve
from numpy.typing import ArrayLike
from typing_extensions import Self

from cuelearn._arrays import Ints, owners_of, ranges
from cuelearn._errors import DataError, listed, warn
from cuelearn._settings import BOOLEAN, NONE, Allowed, integer
from cuelearn.data import (
    WIDEST,
    Column,
    Dataset,
    NominalColumn,
    encode,
    factorize,
    labelled_dataset,
    sorted_nominal,
    windows,
)
from cuelearn.learners._alignment import aligned_lengths
from cuelearn.learners._baselines import MajorityClassifier
from cuelearn.learners._composite import PerKeyClassifier
from cuelearn.learners._learner import Learner, check_some_weight, fit_model
from cuelearn.learners._pipeline import inner
from cuelearn.learners._scikit_learn import CLASSIFIER
from cuelearn.learners.rules._classifier import RuleClassifier
from cuelearn.learners.scorecard._classifier import ScorecardClassifier
from cuelearn.learners.tree.small._classifier import TreeClassifier
from cuelearn.models import (
    ITEM_NAMES,
    SequenceModel,
    Window,
    keyed,
    kind_of,
    labelled_sequences,
    parse_model,
    plain_spelling,
)

_TEXT_READERS = (TreeClassifier, RuleClassifier, ScorecardClassifier)
_MOST_TRIED = 60_000  # items on which the two directions are compared
_SIZE = Allowed(
    f"a whole number from 0 to {WIDEST:,}",
    lambda value: integer(at_least=0).accepts(value) and value <= WIDEST,
)


@define(slots=False, eq=False, repr=False)
class SequenceClassifier(Learner[SequenceModel]):
    """Label each item of a sequence, from its neighbours and from the labels chosen so far.

    A sequence is a string of letters, a list of values such as words, or a list of dicts with the
    same keys. The features of an item are ``letter``, ``item`` or its keys, with ``_m1``, ``_m2``,
    ... for the items before it and ``_p1``, ... for those after. Beyond the ends they are ``""``,
    or unknown if they are numbers.

    Each letter gets a model of its own. One that training never saw gets the commonest label. With
    ``align`` it is read in the other case or without its accents, or else it is silent.

    Args:
        learner: What learns the label of an item: a learner or a scikit-learn classifier. By
            default a :class:`TreeClassifier`.
        width: How many neighbours an item sees on each side.
        history: How many of the last labels it sees, as ``label_m1``, ... or, in reverse,
            ``label_p1``, ... Above 0 it also sees ``from_start`` and ``from_end``; and trees, rules
            and scorecards see ``labels_so_far``, a text of all earlier labels.
        reverse: Whether to label the last item first. None tries both ways on held-out sequences.
        align: Learn which labels belong to which item, as a word's phones do to its letters. An
            item's class is then one label, or a tuple of none or of up to four.

    Attributes:
        unaligned_: The (sequence, labels) pairs that ``fit`` left out, as they have too many
            labels for their length, or over 200 items.

    Example:
        >>> import cuelearn as cl
        >>> words = ["knit", "nit", "tin", "ox", "on"]
        >>> phones = [text.split() for text in ["n ih t", "n ih t", "t ih n", "aa k s", "aa n"]]
        >>> cl.SequenceClassifier(align=True).fit(words, phones).predict(["knox"])
        [['n', 'aa', 'k', 's']]
    """

    learner: Any = None
    width: int = 4
    history: int = 3
    reverse: bool | None = None
    align: bool = False

    _ALLOWED: ClassVar[Mapping[str, Allowed]] = {
        "learner": CLASSIFIER | NONE,
        "width": _SIZE,
        "history": _SIZE,
        "reverse": BOOLEAN | NONE,
        "align": BOOLEAN,
    }

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn a model, keep it in :attr:`model_`, and return this learner.

        Args:
            X: A list of sequences.
            y: A list of labels for each sequence.
            sample_weight: How many sequences each one counts as.
        """
        self._check_settings()
        given, labels = labelled_sequences(X, y, self.align)
        weights = _weights(sample_weight, len(given))
        entries = [e for e in zip(given, labels, weights, strict=True) if e[2] and (e[0] or e[1])]
        window = self._window([own for own, _, _ in entries])
        cut = _aligned(entries, window) if self.align else entries
        self.unaligned_ = [own[:2] for own, e in zip(entries, cut, strict=True) if not e[1]]
        kept = [entry for entry in cut if entry[1]]
        if self.unaligned_:
            problem = f"{len(self.unaligned_):,} of {len(given):,} entries cannot be aligned"
            if not kept:
                raise DataError(f"{problem}: an item takes at most four labels.")
            warn(f"{problem}, and are left out: {listed([own for own, _ in self.unaligned_])}.")
        if self.reverse is None and self.history:
            window = self._better_direction(window, kept)
        self._keep(self._fitted(window, kept))
        return self

    def predict(self, X: Any) -> list[list[Any]]:  # type: ignore[override]
        """Return a list of labels for each sequence.

        Args:
            X: A list of sequences.
        """
        return self.model_.predict(X)

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of sequences, by weight, whose labels are all right.

        Args:
            X: A list of sequences.
            y: A list of labels for each sequence.
            sample_weight: How many sequences each one counts as.
        """
        sequences, labels = labelled_sequences(X, y, self.model_.window.align)
        weights = _weights(sample_weight, len(labels))
        return float(np.average(list(map(eq, self.predict(sequences), labels)), weights=weights))

    def learn(self, data: Dataset) -> NoReturn:
        raise DataError(
            "SequenceClassifier learns from sequences, not from a table. Pass them to fit or to "
            "cross_validate."
        )

    def _window(self, sequences: list[Any]) -> Window:
        kind = kind_of(sequences)
        pads: dict[str, Any] = {ITEM_NAMES.get(kind, ""): ""}
        if kind != "letters":
            if any(isinstance(own, str) for own in sequences) or (self.align and kind == "dicts"):
                raise DataError(
                    f"Sequences of {kind} must all be lists, and dicts cannot be aligned."
                )
            table = windows(sequences, width=0, name="item")
            is_nominal = {key: encode(key, table[key]).feature.kind == "nominal" for key in table}
            pads = {key: "" if is_nominal[key] or self.align else None for key in table}
        first = next(chain(*sequences), None) if kind == "dicts" else pads
        if not any(sequences) or not first or {*map(type, first)} != {str}:
            raise DataError("There must be some items; and a dict needs keys that are strings.")
        return Window(
            kind, pads, int(self.width), int(self.history), bool(self.reverse), bool(self.align)
        )

    def _better_direction(self, window: Window, entries: list[Any]) -> Window:
        """Return the window that gets fewer items and sequences wrong, on a quarter of a sample."""
        sample = entries[:: sum(len(own) for own, *_ in entries) // _MOST_TRIED + 1]
        if not (tests := sample[3::4]):
            return window
        del sample[3::4]

        def errors(window: Window) -> float:
            found = self._fitted(window, sample).runs([own for own, *_ in tests])
            total = 0.0
            for runs, (_, classes, weight) in zip(found, tests, strict=True):
                wrong = sum(map(ne, runs, map(window.run, classes)))
                total += weight * (wrong + (wrong > 0))
            return total

        return min(window, evolve(window, reverse=True), key=errors)

    def _fitted(self, window: Window, entries: list[Any]) -> SequenceModel:
        learner, key = inner(self, self.learner, TreeClassifier()), next(iter(window.pads))
        is_keyed = window.items == "letters" or window.align
        if is_keyed and isinstance(learner, PerKeyClassifier) and learner.key == key:
            learner = inner(self, learner.learner, TreeClassifier())
        data = _table(window, entries, isinstance(learner, _TEXT_READERS))
        if is_keyed:
            fallback = None if window.align else MajorityClassifier()
            learner = PerKeyClassifier(key=key, learner=learner, fallback=fallback)
        model: Any = fit_model(learner, data)
        if window.align:  # any other item is silent
            schema, target = model.schema, model.schema.target
            silent = parse_model("always ()", evolve(schema, target=evolve(target, values=((),))))
            target = evolve(target, values=tuple(dict.fromkeys((*target.values, ()))))
            model = keyed(evolve(schema, target=target), key, model.models, silent)
        return SequenceModel(model.schema, model, window)


def _table(window: Window, entries: list[Any], has_text: bool) -> Dataset:
    """Return a row for each item, with the true classes as its history."""
    sequences, classes, weights = zip(*entries, strict=True)
    cells = windows(sequences, width=window.width, pad=window.pads, name=next(iter(window.pads)))
    lengths = np.array(list(map(len, classes)))
    places, sizes = ranges(np.zeros_like(lengths), lengths), lengths.repeat(lengths)
    target = sorted_nominal("label", *factorize("label", list(chain(*classes))))
    columns: list[Column] = []
    for name, (what, key, step) in window.sources.items():
        if what == "item":
            columns.append(
                encode(name, cells.pop(name), "nominal" if window.pads[key] == "" else None)
            )
        elif what == "label":
            is_inside = (places + step >= 0) & (places + step < sizes)
            codes = np.where(is_inside, np.roll(target.codes, -step) + 1, 0)
            columns.append(sorted_nominal(name, ["", *target.feature.values], codes))
        elif what != "seen":
            columns.append(encode(name, places if what == "start" else sizes - 1 - places))
        elif has_text:
            columns.append(_so_far(name, window, target, lengths))
    counts = None if {*weights} == {1} else np.repeat(weights, lengths)
    return Dataset(tuple(columns), len(target), target, weights=counts)


def _so_far(name: str, window: Window, target: NominalColumn, lengths: Ints) -> Column:
    """Return the text of each item's earlier labels: a word is in all rows after its first."""
    order = np.arange(len(target))[:: -1 if window.reverse else 1]  # and so back again
    lengths = lengths[::-1] if window.reverse else lengths
    own: Any = encode(name, list(map(window.tokens, target.feature.values)), "text")
    own = own.take(target.codes[order])
    owners = owners_of(lengths)[own.token_rows]
    firsts = np.unique(owners * len(own.words) + own.codes, return_index=True)[1]
    starts = own.token_rows[firsts] + 1
    spans = lengths.cumsum()[owners[firsts]] - starts
    rows = order[ranges(starts, spans)]
    codes = own.codes[firsts].repeat(spans)[rows.argsort(kind="stable")]
    offsets = np.append(0, np.bincount(rows, minlength=len(target)).cumsum())
    column: Column = evolve(own, codes=codes, offsets=offsets)
    return column


def _weights(given: ArrayLike | None, count: int) -> list[float]:
    """Return a checked weight for each sequence."""
    data = labelled_dataset(Dataset((), count), np.zeros(count, dtype=int), given)
    check_some_weight(data)
    return [1.0] * count if data.weights is None else data.weights.tolist()


def _aligned(entries: list[Any], window: Window) -> list[Any]:
    """Return the entries with a class for each item, or none if they cannot be aligned."""
    sequences, labels, weights = zip(*entries, strict=True)
    if window.items == "letters":
        sequences = tuple(plain_spelling("".join(own)) for own in sequences)
    n_items, n_labels = (np.array(list(map(len, lists))) for lists in (sequences, labels))
    items, flat = np.split(factorize("item", list(chain(*sequences, *labels)))[1], [n_items.sum()])
    lengths = iter(aligned_lengths(items, n_items, flat, n_labels).tolist())
    classes = []
    for sequence, own in zip(sequences, labels, strict=True):
        runs = list(islice(lengths, len(sequence)))
        cuts = pairwise(accumulate(runs, initial=0)) if -1 not in runs else ()
        classes.append([own[a] if b - a == 1 else tuple(own[a:b]) for a, b in cuts])
    return list(zip(sequences, classes, weights, strict=True))
