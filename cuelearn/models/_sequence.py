"""A model that labels each item of a sequence, from its neighbours and its own earlier labels."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, ClassVar, NoReturn
from unicodedata import normalize

from attrs import asdict, evolve, field, frozen

from cuelearn._errors import DataError, ModelError, Option, listed, quoted, suggestion
from cuelearn._pickling import Pickled
from cuelearn.data import (
    WIDEST,
    Feature,
    Kind,
    Schema,
    Value,
    absent_key,
    as_sequences,
    as_value,
    is_missing,
    spell,
)
from cuelearn.models._json_reader import JsonReader
from cuelearn.models._literals import counted, literal
from cuelearn.models._model import Model
from cuelearn.models._readable import ReadableModel, has_view, view_of
from cuelearn.models._view import Part

ITEM_NAMES = {"letters": "letter", "values": "item"}
_KINDS: dict[str, Kind] = {"seen": "text", "start": "numeric", "end": "numeric"}
_HANGUL = re.compile("[가-힣]+")


@frozen
class Window(Pickled):
    """What a model sees at one item, and in which order it labels the items.

    Attributes:
        items: What they are: ``"letters"``, other ``"values"`` or ``"dicts"``.
        pads: What each key of the items has beyond the ends: ``""``, or None for unknown.
        align: A class is a run of labels: one label, or a tuple of none or several.
    """

    items: str
    pads: dict[str, str | None]
    width: int
    history: int
    reverse: bool
    align: bool

    @cached_property
    def sources(self) -> dict[str, tuple[str, str, int]]:
        """For each feature: what it reads, under which key, and how many places further on."""
        steps = [0, *range(-1, -self.width - 1, -1), *range(1, self.width + 1)]
        reads = [("item", key, step) for key in self.pads for step in steps]
        reads += [("label", "label", n if self.reverse else -n) for n in range(1, self.history + 1)]
        if self.history:
            reads += [("seen", "labels_so_far", 0), ("start", "from_start", 0)]
            reads += [("end", "from_end", 0)]
        sources = {}
        for what, key, step in reads:
            if (name := f"{key}_{'mp'[step > 0]}{abs(step)}" if step else key) in sources:
                raise DataError(f"Two features would be named {quoted(name)}. Rename that key.")
            sources[name] = what, key if what == "item" else "", step
        return sources

    def run(self, label: Any) -> tuple[Value, ...]:
        """Return the labels that a class stands for."""
        return label if self.align and isinstance(label, tuple) else (label,)

    def tokens(self, label: Value) -> list[str]:
        """Return the words that a class adds to ``labels_so_far``."""
        return ["_".join(spell(each).split()) or "_" for each in self.run(label)]

    def completed(self, schema: Schema) -> Schema:
        """Return the schema of a text with every feature of this window, and no other."""
        features = {}
        for name, (what, key, _) in self.sources.items():
            kind = _KINDS.get(what, "numeric" if self.pads.get(key, "") is None else "nominal")
            features[name] = Feature(name, kind, open=True)
        features |= {own.name: own for own in schema.features if own.name in features}
        return Schema(tuple(features.values()), schema.target)

    def __str__(self) -> str:
        keys = "{" + ", ".join(map(literal, self.pads)) + "}"
        unpadded = ", ".join(literal(key) for key, pad in self.pads.items() if pad is None)
        text = f"sequence of {keys if self.items == 'dicts' else self.items}"
        text += f", width {self.width}, history {self.history}"
        text += (", reversed" if self.reverse else "") + (", aligned" if self.align else "")
        return f"{text}, unpadded {{{unpadded}}}" if unpadded else text


@frozen(eq=False, repr=False)
class SequenceModel(ReadableModel):
    """A model that labels whole sequences. Get one from :class:`~cuelearn.SequenceClassifier`.

    Attributes:
        schema: The features that it sees at one item, and the classes of an item.
        made_by: The learner, settings and version of cuelearn that fitted it, or None.
        model: The model of one item, whose :attr:`view` this one has.
        window: Its ``width``, ``history``, ``reverse`` and ``align``.
        entries: The labels of the whole words that were patched.
    """

    _KIND: ClassVar[str] = "sequence"
    _PICKLES_FIELDS: ClassVar[bool] = False

    model: Model
    window: Window
    entries: Mapping[str, tuple[Value, ...]] = field(factory=dict)

    @property
    def view(self) -> Part:
        """The view of the model of one item."""
        return view_of(self.model)

    @cached_property
    def features_used(self) -> tuple[str, ...]:
        return self.model.features_used

    @property
    def size(self) -> int | None:
        """The size of the model of one item, plus the patched words."""
        return None if self.model.size is None else self.model.size + len(self.entries)

    @cached_property
    def labels(self) -> tuple[Value, ...]:
        """All the labels that it can give."""
        runs = *map(self.window.run, self.classes), *self.entries.values()
        return tuple(dict.fromkeys(chain(*runs)))

    @cached_property
    def spellings(self) -> dict[str, str]:
        """What an aligned model reads for letters that it lacks: ``E`` or ``é`` may be ``e``."""
        if self.window.items != "letters" or not self.window.align:
            return {}
        known = set(self.schema.feature("letter").values)
        found = {normalize("NFD", c): c for c in known if isinstance(c, str)}
        for letter in map(chr, range(1, 0x10000)):
            apart = normalize("NFD", letter)
            if letter in known or apart == letter == letter.swapcase():
                continue
            cases = letter, letter.lower(), letter.upper()
            forms = [form for form in map(plain_spelling, cases) if known.issuperset(form)]
            forms += ["".join(filter(known.__contains__, normalize("NFD", c))) for c in cases]
            if form := next(filter(None, forms), ""):
                found[letter] = form
                found |= {apart: form} if len(form) == 1 and form != apart[0] else {}
        return {key: found[key] for key in sorted(found) if key != found[key]}

    def predict(self, X: Any) -> list[list[Any]]:  # type: ignore[override]
        """Return a list of labels for each sequence.

        Args:
            X: A list of sequences: of words, if the items are letters.
        """
        return [list(chain.from_iterable(runs)) for runs in self.runs(X)]

    def predict_one(self, record: Any) -> list[Any]:
        """Return the labels of one sequence.

        Args:
            record: The sequence.
        """
        return self.predict([record])[0]

    def explain(self, record: Any) -> list[Any]:  # type: ignore[override]
        """Return an :class:`~cuelearn.Explanation` for each item; for a patched word, its patch.

        Args:
            record: One sequence.
        """
        items, word = self._read(*as_sequences([record]))
        if word is not None:
            return [self._entry_line(word)]
        reasons = [self._readable.explain(own) for own, _ in self._steps(items)]
        return reasons[::-1] if self.window.reverse else reasons

    def runs(self, X: Any) -> list[list[tuple[Any, ...]]]:
        """Return a tuple of labels for each item of each sequence, so an empty one if it is silent.

        Args:
            X: A list of sequences. The labels of a patched word are spread evenly.
        """
        found = []
        for items, word in map(self._read, as_sequences(X)):
            if word is None:
                runs = [self.window.run(label) for _, label in self._steps(items)]
                found.append(runs[::-1] if self.window.reverse else runs)
            else:
                cuts = (len(self.entries[word]) * n // len(items) for n in range(len(items) + 1))
                found.append([self.entries[word][start:end] for start, end in pairwise(cuts)])
        return found

    def to_text(self, *, counts: bool = True) -> str:
        """Return the text form, which :func:`~cuelearn.parse_model` reads.

        Args:
            counts: Show the training rows of each class beside each outcome.
        """
        text = self._readable.to_text(counts=counts)
        return "\n".join([str(self.window), *map(self._entry_line, self.entries), text])

    def _entry_line(self, word: str) -> str:
        return f"patch {literal(word)} = [{', '.join(map(literal, self.entries[word]))}]"

    def _with_entries(self, entries: Iterable[tuple[str, Any]], new_classes: bool) -> SequenceModel:
        """Return this model with the labels of some more words. The last for a word wins."""
        known, found = {spell(label): label for label in self.labels}, dict(self.entries)
        for word, given in entries:
            if self.window.items != "letters" or not isinstance(word, str) or not word:
                raise ModelError(f"{quoted(word)} is no rule, nor a word for a model of letters.")
            _, (own,) = labelled_sequences([word], [given], self.window.align)
            if not own:
                raise ModelError(f"The patch {quoted(word)} has no labels.")
            for label in () if new_classes else (x for x in own if spell(x) not in known):
                problem = f"{quoted(word)}: there is no label {quoted(label)}. "
                hint = f"{suggestion(label, known)} To add it, pass "
                raise ModelError(problem, hint, Option("new_classes", True), ".")
            found[word] = tuple(known.get(spell(label), label) for label in own)
        return evolve(self, entries=dict(sorted(found.items())))

    def _read(self, given: Sequence[Any]) -> tuple[Sequence[Any], str | None]:
        """Return a sequence in the model's own letters, and the word under which it is patched."""
        if self.window.items == "letters" and kind_of([given]) == "letters":
            word, pieces, at = "".join(given), [], 0
            while at < len(word):  # the longest match is replaced, as in the exports
                starts = (word[at : at + length] for length in (4, 3, 2))
                key = next(filter(self.spellings.__contains__, starts), word[at])
                pieces.append(self.spellings.get(key, key))
                at += len(key)
            spelled = "".join(pieces)
            return spelled, next(filter(self.entries.__contains__, (word, spelled)), None)
        wants_dicts = self.window.items == "dicts"
        if isinstance(given, str) or any(isinstance(x, Mapping) != wants_dicts for x in given):
            wanted = "dicts" if wants_dicts else "values, such as words"
            raise DataError(f"Expected a sequence that is a list of {wanted}, not {quoted(given)}.")
        return given, None

    def _steps(self, items: Sequence[Any]) -> Iterator[tuple[dict[str, Any], Any]]:
        """Yield the record and the class of each item, in the order in which they are decided."""
        window, places = self.window, range(len(items))
        sources = [(name, *window.sources[name]) for name in self.features_used]
        chosen: dict[int, Any] = {}
        seen: frozenset[str] = frozenset()
        for place in reversed(places) if window.reverse else places:
            record: dict[str, Any] = {}
            for name, what, key, step in sources:
                if (at := place + step) not in places:
                    record[name] = window.pads.get(key, "")
                elif what == "item":
                    if window.items == "dicts" and key not in items[at]:
                        raise absent_key(key, items[at], f"Item {at}")
                    record[name] = items[at][key] if window.items == "dicts" else items[at]
                elif what == "label":
                    record[name] = chosen[at]
                else:
                    record[name] = {"seen": seen, "start": at, "end": len(items) - 1 - at}[what]
            chosen[place] = self.model.predict_one(record)
            seen = seen.union(window.tokens(chosen[place]))
            yield record, chosen[place]

    def _align(self, X: Any, owner: str = "the model") -> NoReturn:
        raise ModelError("This needs a model of a table's rows, not one of whole sequences.")

    _one_row = _align  # type: ignore[assignment]

    @property
    def _readable(self) -> ReadableModel:
        view_of(self.model)  # says why it has none
        return self.model  # type: ignore[return-value]

    @property
    def _is_readable(self) -> bool:
        return has_view(self.model)

    @property
    def _summary(self) -> str:
        size = "" if self.size is None else f", size {self.size:,}"
        return str(self.window).removeprefix("sequence of ") + size

    def _trimmed(self) -> SequenceModel:
        model = self.model._trimmed()
        return evolve(self, schema=Schema((), model.schema.target), model=model)

    def _to_json(self) -> dict[str, Any]:
        window = asdict(self.window) | {"pads": list(self.window.pads.items())}
        return {**window, "entries": list(self.entries.items()), "model": self.model}

    @classmethod
    def _from_json(cls, schema: Schema, saved: JsonReader) -> SequenceModel:
        pairs = (member.items(2) for member in saved["pads"])
        window = Window(
            saved["items"].choice((*ITEM_NAMES, "dicts"), "kind of item"),
            {key.string(): None if pad.content is None else pad.choice([""]) for key, pad in pairs},
            saved["width"].integer(at_most=WIDEST),
            saved["history"].integer(at_most=WIDEST),
            saved["reverse"].boolean(),
            saved["align"].boolean(),
        )
        model = Model._load(saved["model"])
        names = {ITEM_NAMES[window.items]} if window.items in ITEM_NAMES else window.pads.keys()
        fits = window.pads.keys() == names <= {*model.schema.feature_names} <= {*window.sources}
        if isinstance(model, cls) or not names or not fits:
            raise saved["model"].error("this is not a model of the items in this window.")
        pairs = (member.items(2) for member in saved["entries"])
        entries = [(word.string(), [label.value() for label in own]) for word, own in pairs]
        return cls(model.schema, model, window)._with_entries(entries, new_classes=True)


def kind_of(sequences: Iterable[Sequence[Any]]) -> str:
    """Say whether the items of some sequences are letters, dicts or other values."""
    items = chain.from_iterable(own for own in sequences if not isinstance(own, str))
    for item in items:
        if not isinstance(item, str) or len(item) != 1:
            return "dicts" if isinstance(item, Mapping) else "values"
    return "letters"


def plain_spelling(word: str) -> str:
    """Return a word with its accents composed, but with Korean syllables as their letters."""
    return _HANGUL.sub(lambda found: normalize("NFD", found[0]), normalize("NFC", word))


def labelled_sequences(X: Any, y: Any, align: bool) -> tuple[list[Any], list[list[Any]]]:
    """Return sequences and a list of labels for each, or name the entry that is wrong."""
    if y is None:
        raise DataError("Sequences need labels: pass a list of them for each sequence, as y.")
    sequences, labels = as_sequences(X), as_sequences(y)
    if len(sequences) != len(labels):
        raise DataError(f"There are {len(sequences):,} sequences, but labels for {len(labels):,}.")
    for number, (items, own) in enumerate(zip(sequences, labels, strict=True)):
        problem: list[Any] = []
        if align and isinstance(own, str) and " " in own:
            problem = [f"its labels as one string, {quoted(own)}. Split it into a list."]
        elif not align and len(items) != len(own):
            sizes = f"{counted(len(items), 'item')}, but {counted(len(own), 'label')}."
            problem = [sizes, " To learn which belong together, pass ", Option("align", True), "."]
        elif not {*map(type, own)} <= {str}:
            if any(is_missing(x) or (align and isinstance(x, tuple)) for x in own):
                problem = [f"a label that is unknown, or not a single value: {listed(own)}."]
            labels[number] = [label if problem else as_value(label, "label") for label in own]
        if problem:
            raise DataError(f"Sequence {number}, {quoted(items)}, has ", *problem)
    return sequences, list(map(list, labels))
