"""Speech acts, concepts and domain actions as data sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from cuelearn._settings import one_of
from cuelearn.data import Dataset
from cuelearn.discourse.dialogue._corpora import Dialogues, Example, read_dialogues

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


def labelled(texts: dict[str, Any], examples: Sequence[Example], target: str) -> Dataset:
    """Return text features, with the examples' labels and dialogues."""
    labels = [getattr(example, target) for example in examples]
    table = {**texts, target: labels, "document": [example.document for example in examples]}
    return Dataset.from_table(table, target=target, group="document", text=list(texts))
