"""Speech acts, concepts and domain actions (Levin et al. 2003) from Schema-Guided Dialogue."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

from cuelearn._errors import DataError, quoted
from cuelearn._files import read_text
from cuelearn._settings import one_of
from cuelearn.data import Dataset
from cuelearn.discourse.corpora._sources import Paths, corpus_files

T = TypeVar("T")

_TARGETS = one_of("speech_act", "concepts", "domain_action")


def dialogue_act_dataset(
    source: Paths, *, target: Literal["speech_act", "concepts", "domain_action"]
) -> Dataset:
    """Return a row for each turn, with its utterance as the text feature ``text``.

    A speech act is the turn's distinct acts, and its concepts are its distinct slots or intents,
    each sorted and joined by ``+``. A domain action is the pair of the two. Rows are grouped by
    dialogue. From a folder, the files named ``dialogues_*.json`` are read.
    """
    _TARGETS.check(target, "target", "dialogue_act_dataset")
    rows = []
    for path in corpus_files(source, _holds_dialogues, "dialogues_*.json files"):
        for dialogue, text, action in _turns(path):
            label = {"speech_act": action[0], "concepts": action[1], "domain_action": action}
            rows.append({"text": text, target: label[target], "document": dialogue})
    if not rows:
        raise DataError("The corpus has no turns.")
    return Dataset.from_table(rows, target=target, group="document", text=["text"])


def _holds_dialogues(path: Path) -> bool:
    return path.name.lower().startswith("dialogues_") and path.suffix.lower() == ".json"


def _turns(path: Path) -> Iterator[tuple[str, str, tuple[str, str]]]:
    """Yield the dialogue's id, the utterance and the domain action of each turn in a file."""
    text = read_text(path)
    try:
        dialogues = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path}: this is not valid JSON: {error}.") from None
    if not isinstance(dialogues, list):
        raise DataError(f"{path}: expected a list of dialogues, as in Schema-Guided Dialogue.")
    for number, dialogue in enumerate(dialogues, 1):
        where = f"{path}, dialogue {number}"
        name = _member(dialogue, "dialogue_id", str, where)
        for count, turn in enumerate(_member(dialogue, "turns", list, where), 1):
            place = f"{where}, turn {count}"
            yield name, _member(turn, "utterance", str, place), _domain_action(turn, place)


def _domain_action(turn: Any, where: str) -> tuple[str, str]:
    acts, concepts = set(), set()
    for frame in _member(turn, "frames", list, where):
        for action in _member(frame, "actions", list, where):
            acts.add(_member(action, "act", str, where))
            slot = _member(action, "slot", str, where)
            intents = _member(action, "values", list, where) if slot == "intent" else []
            concepts.add(str(intents[0]) if intents else slot)
    return "+".join(sorted(acts)), "+".join(sorted(concepts - {""}))


def _member(parent: Any, key: str, kind: type[T], where: str) -> T:
    member = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(member, kind):
        what = "a string" if kind is str else "a list"
        raise DataError(
            f"{where}: expected {quoted(key)} with {what}, as in Schema-Guided Dialogue."
        )
    return member
