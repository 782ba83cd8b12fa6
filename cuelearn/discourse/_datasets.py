"""Put extracted features together as a data set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cuelearn._errors import DataError, quoted
from cuelearn.data import Dataset
from cuelearn.discourse._passages import Passage


def as_dataset(
    columns: Mapping[str, Any],
    *,
    target: str,
    labels: Sequence[str | None],
    documents: Sequence[str | None],
    describe: Callable[[int], str],
    metadata: Mapping[str, Any] | None = None,
) -> Dataset:
    """Return the rows with their labels and documents, of which all rows have one or none does.

    ``describe`` names a row, by its number, in a message.
    """
    table = dict(columns)
    for name, cells in ((target, labels), ("document", documents)):
        if any(cell is not None for cell in cells):
            if None in cells:
                row = cells.index(None)
                what = "label" if name == target else name
                raise DataError(f"{describe(row)} has no {what}, though others have.")
            table[name] = cells
    return Dataset.from_table(
        table,
        target=target if target in table else None,
        group="document" if "document" in table else None,
        metadata={
            f"{name} (metadata)" if name in table else name: cells
            for name, cells in (metadata or {}).items()
        },
    )


def passage_dataset(
    columns: Mapping[str, Any],
    rows: Sequence[tuple[Passage, int]],
    *,
    target: str,
    from_metadata: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
) -> Dataset:
    """Return a row for each (passage, place of a token), with the passage's metadata.

    ``from_metadata`` names the metadata that become features, and ``labels`` renames classes.
    """
    passages = [passage for passage, _ in rows]
    tokens = [passage.tokens[place] for passage, place in rows]
    names = dict.fromkeys([*metadata_names(passages), *from_metadata])
    metadata = {name: [passage.metadata.get(name) for passage in passages] for name in names}
    if taken := [name for name in from_metadata if name in (*columns, target, "document")]:
        raise DataError(f"The metadata {quoted(taken[0])} has another column's name. Rename it.")
    renamed: Mapping[Any, str] = labels or {}
    return as_dataset(
        {**columns, **{name: metadata.pop(name) for name in from_metadata}},
        target=target,
        labels=[renamed.get(token.label, token.label) for token in tokens],
        documents=[passage.document for passage in passages],
        describe=lambda row: f"{quoted(tokens[row].text)} in {quoted(str(passages[row]))}",
        metadata=metadata,
    )


def metadata_names(passages: Sequence[Passage]) -> list[str]:
    return list(dict.fromkeys(name for passage in passages for name in passage.metadata))


def has_labels(passages: Sequence[Passage]) -> bool:
    return any(token.label is not None for passage in passages for token in passage.tokens)


def is_instance(passage: Passage, place: int, *, labelled: bool) -> bool:
    """Say whether a token gets a row, or is only context, in a corpus with or without labels."""
    if passage.node is not None and place != passage.node[0]:
        return False
    return not labelled or passage.tokens[place].label is not None
