"""Put extracted features together as a data set, and make one with a row for each token."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np
from attrs import evolve

from cuelearn._errors import DataError, Option, SettingError, quoted
from cuelearn.data import Dataset, windows
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._sources import as_list, known_names
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.cues._contexts import (
    Lexicon,
    find_cues,
    phrase_name,
    phrase_names,
    stream_of,
)

TIMING = ("duration", "pause_before", "pause_after")
"""In seconds. A pause is unknown at the edge of a passage."""

EDGE, ABSENT = "(edge)", "(none)"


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
        nominal=[name for name, cells in columns.items() if str in map(type, cells)],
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


def tokens_of(passages: Iterable[Passage]) -> Iterator[Token]:
    return chain.from_iterable(passage.tokens for passage in passages)


def field_names(passages: Sequence[Passage]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(token.fields for token in tokens_of(passages))))


def check_not_label(name: str, passages: Sequence[Passage], argument: str) -> None:
    """Refuse as a feature the field that the labels came from, or a column that holds it."""
    tokens = [t for t in tokens_of(passages) if t.label is not None and name in t.fields]
    if tokens and all(
        t.label in (t.fields[name], *re.split("[|=]", t.fields[name])) for t in tokens
    ):
        raise SettingError(Option(argument), f": {quoted(name)} would give the label away.")


def has_times(passages: Sequence[Passage]) -> bool:
    return any(token.start is not None for token in tokens_of(passages))


def timing(spans: Iterable[tuple[Passage, int, int]]) -> dict[str, list[float | None]]:
    """Return the TIMING of each (passage, first token, last token). Marks have no times."""
    columns: dict[str, list[float | None]] = {name: [] for name in TIMING}
    for passage, first, last in spans:
        tokens = passage.tokens
        start, end = tokens[first].start, tokens[last].end
        before = after = None
        if start is not None:
            ends = (tokens[place].end for place in reversed(range(first)))
            starts = (tokens[place].start for place in range(last + 1, len(tokens)))
            before, after = (next((t for t in ts if t is not None), None) for ts in (ends, starts))
        for name, (a, b) in zip(TIMING, [(start, end), (before, start), (end, after)], strict=True):
            columns[name].append(None if a is None or b is None else round(max(b - a, 0.0), 6))
    return columns


def has_labels(passages: Sequence[Passage]) -> bool:
    return any(token.label is not None for token in tokens_of(passages))


def is_instance(passage: Passage, place: int, *, labelled: bool) -> bool:
    """Say whether a token gets a row, or is only context, in a corpus with or without labels."""
    if passage.node is not None and place != passage.node[0]:
        return False
    return not labelled or passage.tokens[place].label is not None


def token_dataset(
    passages: Passage | Iterable[Passage],
    *,
    width: int = 2,
    lexicon: Iterable[str] | None = None,
    fields: str | Iterable[str] = (),
    metadata_features: str | Iterable[str] = (),
) -> Dataset:
    """Make a row for each labelled token, with its neighbours, tags and metadata.

    The features are ``word``, in lower case, and ``pos`` and ``lemma`` if any token has one. Those
    of the tokens before end in ``_m1``, ``_m2``, ... and those after in ``_p1``, ``_p2``, ...
    Beyond the passage they are ``"(edge)"``. Tokens with times also have ``duration``,
    ``pause_before`` and ``pause_after``.

    A concordance has a row for each node, whose neighbours lie outside it. A node of several words
    is described by its first, and the whole of it is the metadata ``node``.

    Args:
        passages: What a reader returns, or passages built in code. A token without a label is
            only context. If no token has one, each gets a row, to be predicted.
        width: How many neighbours to take on each side.
        lexicon: Words or phrases. If given, only the tokens that they cover get a row.
        fields: Names in ``Token.fields``, such as ``"DEPREL"`` or ``"Tense"``, to take as the
            tag is taken. A token that lacks one has ``"(none)"``.
        metadata_features: The names of metadata to use as features too.

    Returns:
        A data set with the target ``label``, grouped by document.

    Example:
        >>> from cuelearn.discourse import Passage, Token, token_dataset
        >>> passage = Passage([Token("So", label="discourse"), "we", "left"])
        >>> token_dataset(passage, width=1).records()
        [{'word': 'so', 'word_m1': '(edge)', 'word_p1': 'we'}]
    """
    given: list[Passage] = as_list(passages)
    for item in given:
        if not isinstance(item, Passage):
            raise DataError(f"Expected passages, such as read_conllu returns, not {quoted(item)}.")
    if any(passage.node and passage.node[1] > passage.node[0] + 1 for passage in given):
        given = [evolve(each, metadata={"node": node_name(each)} | each.metadata) for each in given]
    lack = "the passages have no"
    from_metadata = known_names(metadata_features, metadata_names(given), "metadata_features", lack)
    from_fields = known_names(fields, field_names(given), "fields", lack)
    for name in from_fields:
        check_not_label(name, given, "fields")

    kept = list(map(_places_with_node_as_one, given))
    places = [(passage, place) for passage, own in zip(given, kept, strict=True) for place in own]
    labelled = has_labels(given)
    is_row = [is_instance(passage, place, labelled=labelled) for passage, place in places]
    if lexicon is not None:
        tokens, starts = stream_of(given)
        in_cue = find_cues(tokens, Lexicon.of(phrase_names(lexicon))).in_cue()
        positions = [start + n for start, own in zip(starts, kept, strict=True) for n in own]
        is_row = (in_cue[positions] & np.array(is_row, dtype=bool)).tolist()
    if not any(is_row):
        noun = "labelled token" if labelled else "token"
        raise DataError(
            f"The passages have no {noun}{'' if lexicon is None else ' of the lexicon'}."
        )

    sequences = [[each.tokens[n] for n in own] for each, own in zip(given, kept, strict=True)]
    columns = {
        name: list(compress(cells, is_row))
        for aspect, values in _aspects(sequences, from_fields).items()
        for name, cells in windows(values, width=width, pad=EDGE, name=aspect).items()
    }
    rows = list(compress(places, is_row))
    if has_times(given):
        columns |= timing((each, n, each.node[1] - 1 if each.node else n) for each, n in rows)
    return passage_dataset(columns, rows, target="label", from_metadata=from_metadata)


def node_name(passage: Passage) -> str | None:
    return passage.node and phrase_name(
        token.text for token in passage.tokens[slice(*passage.node)]
    )


def _places_with_node_as_one(passage: Passage) -> list[int]:
    start, stop = passage.node or (0, 0)
    return [place for place in range(len(passage.tokens)) if not start < place < stop]


def _aspects(sequences: list[list[Token]], fields: list[str]) -> dict[str, list[list[Any]]]:
    """Return the words of each sequence, and likewise its tags, lemmas and fields if it has any."""
    aspects: dict[str, list[list[Any]]] = {
        "word": [[folded(token.text) for token in each] for each in sequences],
        "pos": [[token.pos for token in each] for each in sequences],
        "lemma": [[token.lemma and folded(token.lemma) for token in each] for each in sequences],
        **{
            name: [[t.fields.get(name, ABSENT) for t in each] for each in sequences]
            for name in fields
        },
    }
    return {name: values for name, values in aspects.items() if any(map(any, values))}
