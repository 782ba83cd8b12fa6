"""Read Schema-Guided Dialogue, and the dialogue acts of Switchboard."""

from __future__ import annotations

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from attrs import evolve, field, frozen

from cuelearn._errors import DataError, quoted
from cuelearn._files import PathLike, read_text
from cuelearn._settings import one_of
from cuelearn.data import Dataset
from cuelearn.discourse._passages import Span, Utterance
from cuelearn.discourse._sources import as_list, corpus_files, stem, with_suffix
from cuelearn.discourse._tokenizer import is_word

T = TypeVar("T")

Dialogues: TypeAlias = "PathLike | Mapping[str, Any] | Iterable[PathLike | Mapping[str, Any]]"
"""Files, folders, or dialogues as ``json.load`` gives them."""
Action: TypeAlias = tuple[str, str]
"""An act, and the concept that it is about if it has one."""

JOINER = "+"

_WANTED = "dialogues_*.json files, and no Switchboard file named 'discourse'"
_UNIT = re.compile(r"\s*(?P<tag>\S+)\s+(?P<speaker>[AB])\.(?P<turn>\d{1,9})\s+utt(?P<unit>\d+):")
_FIRST_UNIT = re.compile(r"^[ \t]*\S+[ \t]+[AB]\.\d{1,9}[ \t]+utt\d+:", re.MULTILINE)
_LIKE_A_UNIT = re.compile(r"\b[AB]\.\d+\b|\butt\d+\b")
_MARKUP = re.compile(r"\*.*|(?<!<)<+[^<>]*>+|\{[A-Z]")  # a note, a noise, an opening brace
_NUMBERED = re.compile(r"_\d+$")
_TAG_DETAILS = re.compile(r"(?<=.)[(^,;*@].*")


@frozen(eq=False)
class Example:
    """A turn of Schema-Guided Dialogue or a unit of Switchboard, with its labels."""

    document: str
    utterance: Utterance
    actions: tuple[Action, ...]
    arguments: tuple[Span, ...] = ()
    domains: tuple[str, ...] = ()
    """Its services without their numbers: "Flights" for "Flights_2"."""

    @property
    def speech_act(self) -> str:
        return JOINER.join(sorted({act for act, _ in self.actions}))

    @property
    def concepts(self) -> str:
        return JOINER.join(sorted({concept for _, concept in self.actions} - {""}))

    @property
    def domain_action(self) -> tuple[str, str]:
        return self.speech_act, self.concepts

    def as_spoken(self) -> Example:
        """Return it as a speech recogniser writes: in lower case, and without punctuation."""
        said = self.utterance
        kept = [place for place, word in enumerate(said.words) if is_word(word)]
        words = [said.words[place] for place in kept]
        starts, ends = ([own[place] for place in kept] for own in (said.starts, said.ends))
        spans = (
            Span(span.name, bisect_left(kept, span.first), bisect_left(kept, span.stop))
            for span in self.arguments
        )
        return evolve(
            self,
            utterance=Utterance(said.text, words, words, starts, ends),
            arguments=tuple(span for span in spans if span.first < span.stop),
        )


@frozen(eq=False)
class Corpus:
    """No corpus has both arguments and units, so the two kinds are kept apart."""

    typed: list[Example] = field(factory=list)
    """The turns of Schema-Guided Dialogue."""
    spoken: list[list[Example]] = field(factory=list)
    """The turns of Switchboard, each a list of units."""

    @property
    def examples(self) -> list[Example]:
        """What domain actions are learned from. The two corpora's acts must not be mixed."""
        return self.typed or [unit for turn in self.spoken for unit in turn]


def read_dialogues(source: Dialogues, *, arguments: bool = True) -> Corpus:
    items = [source] if isinstance(source, Mapping) else as_list(source)
    corpus = Corpus()
    paths = [item for item in items if not isinstance(item, Mapping)]
    for path in corpus_files(paths, is_dialogue_file, _WANTED) if paths else ():
        text = read_text(path)
        if _FIRST_UNIT.search(text):
            corpus.spoken.extend(_spoken_turns(text, path, earlier=corpus.spoken))
        else:
            corpus.typed.extend(_typed_turns(_loaded(text, path), path, arguments))
    given = [item for item in items if isinstance(item, Mapping)]
    corpus.typed.extend(_typed_turns(given, None, arguments))
    if not corpus.typed and not corpus.spoken:
        raise DataError("The corpus has no turns.")
    return corpus


def is_dialogue_file(path: Path) -> bool:
    """Say whether a file of this name is read when its folder is given."""
    name = stem(path).lower()
    if with_suffix(".json")(path):
        return name.startswith("dialogues_")
    return name == "discourse" and with_suffix("", ".txt")(path)


def _loaded(text: str, path: Path) -> list[Any]:
    try:
        dialogues = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"this is not valid JSON ({error}), and it has no line such as 'sd A.1 utt1: ...', "
            "as Switchboard's file 'discourse' does.",
            file=path,
        ) from None
    if isinstance(dialogues, dict) and "turns" in dialogues:
        return [dialogues]
    if not isinstance(dialogues, list):
        raise DataError("expected a list of dialogues, as in Schema-Guided Dialogue.", file=path)
    return dialogues


def _typed_turns(dialogues: list[Any], path: Path | None, arguments: bool) -> Iterator[Example]:
    for number, dialogue in enumerate(dialogues, 1):
        where = f"dialogue {number}"
        try:
            name = _member(dialogue, "dialogue_id", str)
            for count, turn in enumerate(_member(dialogue, "turns", list), 1):
                where = f"dialogue {number}, turn {count}"
                yield _typed_turn(name, turn, arguments)
        except DataError as error:
            raise DataError(f"{where}: ", error, file=path) from None


def _typed_turn(document: str, turn: Any, arguments: bool) -> Example:
    utterance = Utterance.of(_member(turn, "utterance", str))
    actions, spans, frames = [], [], _member(turn, "frames", list)
    for frame in frames:
        for action in _member(frame, "actions", list):
            act, slot = _member(action, "act", str), _member(action, "slot", str)
            intents = _member(action, "values", list) if slot == "intent" else []
            actions.append((act, str(intents[0]) if intents else slot))
        for marked in _member(frame, "slots", list) if arguments and "slots" in frame else ():
            # MultiWOZ, which has this format too, lists slots that are copied and not said.
            if not isinstance(marked, Mapping) or "copy_from" not in marked:
                spans.append(_argument(marked, utterance))
    domains = (_NUMBERED.sub("", str(frame["service"])) for frame in frames if "service" in frame)
    return Example(document, utterance, _distinct(actions), _distinct(spans), _distinct(domains))


def _distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _argument(slot: Any, utterance: Utterance) -> Span:
    """Return the tokens that a slot's characters touch."""
    name = _member(slot, "slot", str)
    start, end = _member(slot, "start", int), _member(slot, "exclusive_end", int)
    span = Span(name, bisect_right(utterance.ends, start), bisect_left(utterance.starts, end))
    if not 0 <= start < end <= len(utterance.text) or span.first >= span.stop:
        raise DataError(
            f"the slot {quoted(name)} runs from {quoted(start)} to {quoted(end)}, which marks no "
            f"words of {quoted(utterance.text)}."
        )
    return span


def _member(parent: Any, key: str, kind: type[T]) -> T:
    member = parent.get(key) if isinstance(parent, Mapping) else None
    if not isinstance(member, kind):
        what = "a string" if kind is str else "a list" if kind is list else "a whole number"
        raise DataError(f"expected {quoted(key)} with {what}, as in Schema-Guided Dialogue.")
    return member


def _spoken_turns(text: str, path: Path, earlier: list[list[Example]]) -> list[list[Example]]:
    """Return the units that have words, without punctuation or markup, turn by turn."""
    n_calls = len({turn[0].document for turn in earlier})
    turns: list[list[Example]] = []
    previous, wrapped = None, None
    for number, line in enumerate(text.split("\n"), 1):
        if not (unit := _UNIT.match(line)):
            if _LIKE_A_UNIT.search(line):
                raise DataError(
                    f"expected a unit that begins like 'sd A.5 utt3:', not {quoted(line)}.",
                    file=path,
                    line=number,
                )
            # Transcribers left notes between calls. Within a call, a unit would lose words.
            wrapped = wrapped or (number if line.strip() else None)
            continue
        turn = int(unit["turn"]), unit["speaker"]
        if previous is None or (turn[0] == 1 and turn != previous and previous[0] != 1):
            n_calls += 1
        elif wrapped:
            problem = "this line has no speaker. Put each unit on one line."
            raise DataError(problem, file=path, line=wrapped)
        wrapped = None
        if turn != previous:
            turns.append([])
        previous = turn
        words = filter(is_word, Utterance.of(_MARKUP.sub(" ", line[unit.end() :])).words)
        if said := " ".join(words):
            act = _TAG_DETAILS.sub("", unit["tag"])
            turns[-1].append(Example(f"call {n_calls:04}", Utterance.of(said), ((act, ""),)))
    return [turn for turn in turns if turn]


_TARGETS = one_of("speech_act", "concepts", "domain_action")


def dialogue_act_dataset(
    source: Dialogues, *, target: Literal["speech_act", "concepts", "domain_action"]
) -> Dataset:
    """Return a row for each turn of some dialogues, with its words as the text feature ``text``.

    Args:
        source: Schema-Guided Dialogue: files, a folder of ``dialogues_*.json`` files, or dialogues
            as dicts. Switchboard's file ``discourse``, if it is given alone, has a row for each
            unit, with its tag as the speech act and no concepts.
        target: The label. ``"speech_act"`` is the turn's distinct acts, and ``"concepts"`` its
            distinct slots or intents, each sorted and joined by ``+``. ``"domain_action"`` is the
            pair of the two.

    Returns:
        The labelled rows, grouped by dialogue.
    """
    _TARGETS.check(target, "target", "dialogue_act_dataset")
    examples = read_dialogues(source, arguments=False).examples
    return labelled({"text": [example.utterance.text for example in examples]}, examples, target)


def labelled(
    texts: dict[str, Any], examples: Sequence[Example], target: str, **nominal: Any
) -> Dataset:
    """Return text and nominal features, with the examples' labels and dialogues."""
    labels = [getattr(example, target) for example in examples]
    table = {**texts, **nominal, target: labels, "document": [each.document for each in examples]}
    return Dataset.from_table(
        table, target=target, group="document", text=[*texts], nominal=[*nominal]
    )
