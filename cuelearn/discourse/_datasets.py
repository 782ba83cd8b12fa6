"""Put extracted features together as a data set, and make one with a row for each token."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

from cuelearn._errors import DataError, Option, SettingError, quoted, suggestion
from cuelearn.data import Dataset, name_list, windows
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._sources import as_list
from cuelearn.discourse._tokenizer import folded
from cuelearn.discourse.cues._contexts import Stream, find_cues, phrase_names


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


_EDGE = "(edge)"


def token_dataset(
    passages: Passage | Iterable[Passage],
    *,
    width: int = 2,
    lexicon: Iterable[str] | None = None,
    metadata_features: str | Iterable[str] = (),
) -> Dataset:
    """Make a row for each labelled token, with its neighbours, tags and metadata.

    The features are ``word``, in lower case, and ``pos`` and ``lemma`` if any token has one. Those
    of the tokens before end in ``_m1``, ``_m2``, ... and those after in ``_p1``, ``_p2``, ...
    Beyond the passage they are ``"(edge)"``.

    Args:
        passages: What a reader returns, or passages built in code. A token without a label is
            only context. If no token has one, each gets a row, to be predicted.
        width: How many neighbours to take on each side.
        lexicon: Words or phrases. If given, only the tokens that they cover get a row.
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
    wanted, known = name_list(metadata_features), metadata_names(given)
    for name in wanted:
        if name not in known:
            problem = f": the passages have no metadata {quoted(name)}. {suggestion(name, known)}"
            raise SettingError(Option("metadata_features"), problem)

    places = [(passage, place) for passage in given for place in range(len(passage.tokens))]
    labelled = has_labels(given)
    is_row = [is_instance(passage, place, labelled=labelled) for passage, place in places]
    if lexicon is not None:
        stream = Stream.of_passages(given)
        cues = find_cues(stream, phrase_names(lexicon))
        is_row = (cues.in_cue[~cues.is_break] & is_row).tolist()
    if not any(is_row):
        which = "" if lexicon is None else " of the lexicon"
        raise DataError(f"The passages have no {'labelled ' * labelled}token{which}.")

    columns = {
        name: list(compress(cells, is_row))
        for aspect, sequences in _aspects(given).items()
        for name, cells in windows(sequences, width=width, pad=_EDGE, name=aspect).items()
    }
    rows = list(compress(places, is_row))
    return passage_dataset(columns, rows, target="label", from_metadata=list(dict.fromkeys(wanted)))


def _aspects(passages: list[Passage]) -> dict[str, list[list[Any]]]:
    """Return the words of each passage, and likewise the tags and lemmas if there are any."""
    aspects: dict[str, list[list[Any]]] = {
        "word": [[folded(token.text) for token in each.tokens] for each in passages],
        "pos": [[token.pos for token in each.tokens] for each in passages],
        "lemma": [[t.lemma and folded(t.lemma) for t in each.tokens] for each in passages],
    }
    return {name: sequences for name, sequences in aspects.items() if any(map(any, sequences))}
