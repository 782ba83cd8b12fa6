"""What fit, predict, evaluate and diff do for a model of sequences."""

from __future__ import annotations

from argparse import BooleanOptionalAction
from typing import Any

from cuelearn._errors import DataError, SettingError, quoted
from cuelearn._files import PathLike, read_text
from cuelearn.cli._learners import one_learner
from cuelearn.cli._messages import flag
from cuelearn.cli._parsing import Arguments, Parser, add_choice, given
from cuelearn.cli._tables import layout
from cuelearn.data import spell, split_entry
from cuelearn.learners import SequenceClassifier

_SETTINGS = ("width", "history", "reverse", "align")
_FOR_ROWS = ("target", "group", "nominal", "text", "ignore", "metadata", "keep", "unlabelled")


def add_sequences(parser: Parser) -> None:
    group = parser.add_argument_group("sequences")
    purpose = "each line has a word, or a sentence and a tab, and then its labels"
    add_choice(group, "--sequences", ["letters", "words"], purpose)
    group.add_argument("--width", metavar="N", type=int, help="on each side (default: 4)")
    group.add_argument("--history", metavar="N", type=int, help="earlier labels (default: 3)")
    for name, purpose in (
        ("--reverse", "label the last item first (default: whichever is better)"),
        ("--align", "learn which labels belong to which item (default: for letters)"),
    ):
        group.add_argument(name, action=BooleanOptionalAction, help=purpose)


def sequence_learner(arguments: Arguments) -> SequenceClassifier | None:
    """Return the learner that --sequences asks for, if it was given."""
    settings = given(arguments, *_SETTINGS)
    if arguments.sequences is None:
        if settings:
            raise SettingError(f"{flag(next(iter(settings)))} needs --sequences.")
        return None
    (learner,) = one_learner(arguments, "--sequences").values()
    return SequenceClassifier(learner, **{"align": arguments.sequences == "letters", **settings})


def read_sequences(
    arguments: Arguments, path: PathLike, model: Any = None, needs_labels: bool = True
) -> tuple[list[Any], list[Any] | None]:
    """Read a file as --sequences says, or as a model needs it."""
    items = arguments.sequences if model is None else model.window.items
    if items == "dicts":
        raise SettingError("This model's items are dicts, which only Python can give it.")
    for name, value in (given(arguments, *_FOR_ROWS) | layout(arguments)).items():
        if name != "encoding" and value != []:
            raise SettingError(f"{flag(name)} is for a table, not for sequences.")
    known = set() if needs_labels else set(map(spell, model.labels))
    # Without a tab, a line that may be a sequence alone is one, if a sequence can have spaces.
    is_whole = items != "letters" or (known and " " in model.schema.feature("letter").values)
    sequences: list[Any] = []
    labels: list[list[str]] = []
    for number, line in enumerate(read_text(path, **given(arguments, "encoding")).split("\n"), 1):
        if not line.strip() or (items == "letters" and line.startswith(";;;")):
            continue
        try:
            word, own = split_entry(line + "\t" if is_whole else line, items != "letters")
            if not own and needs_labels:
                raise DataError(f"{quoted(word)} has no labels.")
            if own and known and known.isdisjoint(own):
                raise DataError(f"expected one word, perhaps with its labels, not {quoted(line)}.")
        except DataError as error:
            raise DataError(error, file=path, line=number) from None
        sequences.append(word if items == "letters" else word.split())
        labels.append(own)
    return sequences, labels if all(labels) else None
