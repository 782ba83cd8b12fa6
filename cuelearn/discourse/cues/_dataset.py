"""Turn passages into a data set with a row for each cue phrase."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from cuelearn._errors import DataError, Option, SettingError, Wording, listed, quoted, warn
from cuelearn._files import PathLike, read_text
from cuelearn._settings import BOOLEAN
from cuelearn.data import Dataset
from cuelearn.discourse._datasets import (
    ABSENT,
    TIMING,
    check_not_label,
    field_names,
    has_labels,
    has_times,
    is_instance,
    metadata_names,
    node_name,
    passage_dataset,
    timing,
    tokens_of,
)
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Passages, Token
from cuelearn.discourse._sources import Paths, corpus_files, given_or_read, known_names
from cuelearn.discourse._tokenizer import is_word, tokenize
from cuelearn.discourse.corpora._gum import is_gum, read_gum
from cuelearn.discourse.corpora._speech import is_switchboard, read_rhapsodie, read_switchboard
from cuelearn.discourse.corpora._textgrid import is_textgrid, read_textgrid
from cuelearn.discourse.cues._contexts import (
    CONJUNCTS,
    CUE_PHRASES,
    FRENCH_CUE_PHRASES,
    Contexts,
    Lexicon,
    find_cues,
    normal_form,
    phrase_names,
    stream_of,
)
from cuelearn.discourse.cues._english import EXTRA
from cuelearn.discourse.cues._features import (
    FROM_RAW_TEXT,
    LITMAN_FEATURES,
    PROSODIC,
    feature_names,
    has_prosody,
    prosodic_features,
)

_Place: TypeAlias = tuple[Passage, int, int]
"""A passage, and the first and last token of a cue in it."""

_POS = "part_of_speech"
SAMPLE_FILE = Path(__file__).with_name("sample.txt")


def cue_phrase_dataset(
    source: Passages,
    *,
    features: str | Iterable[str] | None = None,
    lexicon: Iterable[str] | None = None,
    only: Iterable[str] | None = None,
    conjuncts: bool = True,
    extra: bool = False,
    labels: Mapping[str, str] | None = None,
) -> Dataset:
    """Make a row for each cue phrase, with Litman's features.

    A cue of several words takes the label and the tag of its first. If any token has a label, a cue
    without one is only context. So is every cue of a concordance but its nodes.

    Args:
        source: Switchboard, GUM, Rhapsodie or TextGrid files, or :class:`Passage` objects.
        features: Names of features, of sets in :data:`CUE_FEATURE_SETS`, of the sets ``"extra"``,
            ``"neighbours"`` and ``"timing"``, or of the passages' metadata or the tokens' fields.
            By default, those of Litman's 15 features that the source has, and ``"timing"`` if it
            has times but no prosody.
        lexicon: The words and phrases that count as cues, both for rows and as neighbours. By
            default :data:`CUE_PHRASES`, which gives way to :data:`FRENCH_CUE_PHRASES` if just those
            are labelled, and to a concordance's nodes if it lacks any of them.
        only: The cues that get a row. The rest of the lexicon still count as neighbours.
        conjuncts: False leaves out the rows of *and*, *or* and *but* (*et*, *ou* and *mais*).
        extra: True adds the set ``"extra"``, our own features of English.
        labels: New names for labels, such as ``{"DM": "discourse", "nonDM": "sentential"}``.

    Returns:
        A data set with the target ``usage`` and the passages' metadata, grouped by document.

    Example:
        >>> from cuelearn.discourse import Passage, cue_phrase_dataset
        >>> passage = Passage("And so we left.")
        >>> cue_phrase_dataset(passage, features="C-P+", only=["so"]).records()
        [{'preceding_cue': True, 'token': 'so'}]
    """
    BOOLEAN.check(conjuncts, "conjuncts", "cue_phrase_dataset")
    BOOLEAN.check(extra, "extra", "cue_phrase_dataset")
    passages = given_or_read(source, Passage, read_cue_corpus)
    metadata = metadata_names(passages)
    others = [*metadata, *field_names(passages)]
    names = available_features(passages) if features is None else feature_names(features, others)
    names = list(dict.fromkeys([*names, *(EXTRA if extra else ())]))
    if labels is not None:
        check_labels(labels, {token.label for token in tokens_of(passages)} - {None})

    chosen = None if only is None else phrase_names(only, "only")
    known = _default_lexicon(passages) if lexicon is None else phrase_names(lexicon)
    known += chosen or ()
    cues, spans = _cues(passages, Lexicon.of(known))
    tokens = [None, *(token for passage in passages for token in (*passage.tokens, None))]
    if lexicon is None and chosen is None:
        _check_no_label_is_lost(cues, tokens)
    wanted = set(known if chosen is None else chosen).difference(() if conjuncts else CONJUNCTS)
    labelled = has_labels(passages)
    rows = [
        row
        for row, (passage, first, _) in enumerate(spans)
        if cues.phrases[row] in wanted and is_instance(passage, first, labelled=labelled)
    ]
    if not rows:
        which = " with a label" if labelled else ""
        problem = (
            f"The corpus has none of the lexicon's cue phrases{which}: {listed(sorted(wanted))}."
        )
        raise DataError(problem, " Name others with ", Option("lexicon"), ".")

    own = [n for n in names if n in LITMAN_FEATURES or n in FROM_RAW_TEXT or n not in metadata]
    columns = _annotated_columns(own, passages, spans)
    if prosodic := [name for name in own if name in PROSODIC]:
        if not any(map(has_prosody, tokens)):
            problem = f"no accents or phrase boundaries, from which {listed(prosodic)} could come"
            raise DataError(f"The corpus has {problem}.")
        columns |= prosodic_features(cues, tokens)
    columns |= {name: FROM_RAW_TEXT[name](cues) for name in own if name in FROM_RAW_TEXT}
    return passage_dataset(
        {name: np.asarray(columns[name], dtype=object)[rows].tolist() for name in own},
        [spans[row][:2] for row in rows],
        target="usage",
        from_metadata=[name for name in names if name not in own],
        labels=labels,
    )


def check_labels(labels: Mapping[str, str], found: Iterable[object]) -> None:
    """Refuse a renaming of labels that is not a dict of strings, or that has a typo."""
    is_dict = isinstance(labels, Mapping)
    if not is_dict or not all(isinstance(name, str) for name in labels.values()):
        problem = f" must be a dict such as {{'DM': 'discourse'}}, not {quoted(labels)}."
        raise SettingError(Option("labels"), problem)
    known_names(labels, sorted(found, key=str), "labels", "nothing is labelled")


def _default_lexicon(passages: Sequence[Passage]) -> tuple[str, ...]:
    """Return the lexicon that the tagger, too, will take from a model of these rows."""
    if nodes := set(filter(None, map(node_name, passages))):
        return CUE_PHRASES if nodes <= set(CUE_PHRASES) else tuple(sorted(nodes))
    words = {normal_form(token.text) for token in tokens_of(passages) if token.label is not None}
    return FRENCH_CUE_PHRASES if words and words <= set(FRENCH_CUE_PHRASES) else CUE_PHRASES


def _cues(passages: Sequence[Passage], lexicon: Lexicon) -> tuple[Contexts, list[_Place]]:
    """Return the cues, and where each lies."""
    texts, starts = stream_of(passages)
    nodes = {
        start + passage.node[0]: start + passage.node[1] - 1
        for passage, start in zip(passages, starts, strict=True)
        if passage.node
    }
    cues = find_cues(texts, lexicon, nodes)
    if not nodes:  # a concordance's cues are found, however its contexts are cut
        lexicon.check_spaces(cues.spellings)
        for spelling in cues.spellings:  # a final period may be an abbreviation's
            if spelling[-1] in ",?!;:" and (normal_form(spelling[:-1]),) in lexicon.names:
                raise DataError(
                    f"The token {quoted(spelling)} hides a cue. Give each word and each mark as a "
                    "token of its own, or give the passage as one string."
                )
    owners = np.searchsorted(starts, cues.firsts, side="right") - 1
    places = np.stack([owners, cues.firsts, cues.lasts], axis=1).tolist()
    return cues, [(passages[n], first - starts[n], last - starts[n]) for n, first, last in places]


def _check_no_label_is_lost(cues: Contexts, tokens: Sequence[Token | None]) -> None:
    """Refuse words that were labelled one by one, but which the default lexicon lacks."""
    if any(token and token.label is None and is_word(token.text) for token in tokens):
        outside = (token for token, inside in zip(tokens, cues.in_cue(), strict=True) if not inside)
        if lost := {normal_form(t.text) for t in outside if t and t.label is not None}:
            problem = f"These words have labels but are not among the cues: {listed(sorted(lost))}."
            raise DataError(problem, " Name the cues that you want with ", Option("lexicon"), ".")


def available_features(passages: Sequence[Passage]) -> list[str]:
    """Return those of Litman's features that the passages can give. Times stand in for prosody."""
    is_prosodic = any(map(has_prosody, tokens_of(passages)))
    lacking = set() if is_prosodic else set(PROSODIC)
    if not any(token.pos for token in tokens_of(passages)):
        lacking.add(_POS)
    names = [name for name in LITMAN_FEATURES if name not in lacking]
    return [*names, *TIMING] if has_times(passages) and not is_prosodic else names


def _annotated_columns(
    names: list[str], passages: Sequence[Passage], spans: list[_Place]
) -> dict[str, Any]:
    """Return the tags, and whichever times and fields are named."""
    firsts = [passage.tokens[first] for passage, first, _ in spans]
    columns: dict[str, Any] = {_POS: [token.pos or "NA" for token in firsts]}
    if _POS in names and not any(token.pos for token in tokens_of(passages)):
        problem = f"The corpus has no part-of-speech tags, from which {quoted(_POS)} could come."
        if set(names) <= {_POS, "token"}:
            raise DataError(problem)
        warn(f"{problem} It is 'NA' in every row, and tells nothing.")
    if timed := [name for name in names if name in TIMING]:
        if not has_times(passages):
            raise DataError(f"The corpus has no times, from which {listed(timed)} could come.")
        columns |= timing(spans)
    for name in set(names).difference(LITMAN_FEATURES, FROM_RAW_TEXT, TIMING):
        check_not_label(name, passages, "features")
        columns[name] = [token.fields.get(name, ABSENT) for token in firsts]
    return columns


def read_cue_corpus(source: Paths, *, unknown: bool = False) -> list[Passage]:
    """Read files by their names. ``unknown`` is that of :func:`read_rhapsodie`."""
    wanted = "Switchboard 'disfluency' file, GUM or Rhapsodie .conllu file, or .TextGrid file"
    files = corpus_files(source, lambda p: is_switchboard(p) or is_gum(p) or is_textgrid(p), wanted)
    read, *others = set(map(_reader, files))
    if others:
        advice = Wording(" or, to pool them, join the lists that their readers return")
        problem = "These files are in several formats, whose labels mean different things."
        raise DataError(problem, " Name one corpus", advice, ".")
    return read_rhapsodie(files, unknown=unknown) if read is read_rhapsodie else read(files)


def _reader(path: Path) -> Callable[[Paths], list[Passage]]:
    if is_gum(path):
        return read_rhapsodie if path.name.lower().startswith("rhap_") else read_gum
    return read_textgrid if is_textgrid(path) else read_switchboard  # whose files have no suffix


def cue_phrase_sample() -> Dataset:
    """Return the cue phrases of about 300 made-up sentences, with Litman's textual features.

    A language model wrote and labelled them. They are for trying the library out: accuracy on them
    says nothing about real speech or text.

    Returns:
        A data set with the target ``usage``, grouped by sentence.

    Example:
        >>> from cuelearn.discourse import cue_phrase_sample
        >>> cue_phrase_sample().classes
        ('discourse', 'sentential')
    """
    return cue_phrase_dataset(read_bracketed(SAMPLE_FILE))


def read_bracketed(path: PathLike, name: str = "sentence") -> Iterator[Passage]:
    """Yield each line as a numbered document, in which [brackets] mark the discourse uses."""
    sentences = [line for line in read_text(path).splitlines() if line and line[0] != "#"]
    for number, sentence in enumerate(sentences, start=1):
        yield Passage(_bracketed_tokens(sentence), f"{name} {number:03}")


def _bracketed_tokens(sentence: str) -> Iterator[Token]:
    label = SENTENTIAL
    for text in tokenize(sentence):
        if text in ("[", "]"):
            label = DISCOURSE if text == "[" else SENTENTIAL
        else:
            yield Token(text, label=label)
