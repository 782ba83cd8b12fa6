"""Turn passages into a data set with a row for each cue phrase."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from cuelearn._errors import (
    DataError,
    Option,
    SettingError,
    Wording,
    listed,
    quoted,
    suggestion,
    warn,
)
from cuelearn._files import read_text
from cuelearn._settings import BOOLEAN
from cuelearn.data import Dataset
from cuelearn.discourse._datasets import has_labels, is_instance, metadata_names, passage_dataset
from cuelearn.discourse._passages import DISCOURSE, SENTENTIAL, Passage, Passages, Token
from cuelearn.discourse._sources import Paths, corpus_files, given_or_read
from cuelearn.discourse._tokenizer import is_word, tokenize
from cuelearn.discourse.corpora._gum import is_gum, read_gum
from cuelearn.discourse.corpora._speech import (
    is_rhapsodie,
    is_switchboard,
    read_rhapsodie,
    read_switchboard,
)
from cuelearn.discourse.corpora._textgrid import is_textgrid, read_textgrid
from cuelearn.discourse.cues._contexts import (
    CONJUNCTS,
    CUE_PHRASES,
    FRENCH_CUE_PHRASES,
    Contexts,
    Stream,
    find_cues,
    phrase_name,
    phrase_names,
    warn_of_hidden_cue,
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

_POS = "part_of_speech"


def cue_phrase_dataset(
    source: Passages,
    *,
    features: str | Iterable[str] | None = None,
    lexicon: Iterable[str] = CUE_PHRASES,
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
        features: Names of features, of sets in :data:`CUE_FEATURE_SETS`, of the sets ``"extra"``
            and ``"neighbours"``, or of the passages' metadata. By default, those of Litman's 15
            features that the source has.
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
    tokens = [None, *(token for passage in passages for token in (*passage.tokens, None))]
    metadata = metadata_names(passages)
    names = available_features(passages) if features is None else feature_names(features, metadata)
    names = list(dict.fromkeys([*names, *(EXTRA if extra else ())]))
    if labels is not None:
        check_labels(labels, {token.label for token in tokens if token} - {None})

    chosen = None if only is None else phrase_names(only, "only")
    is_default = lexicon is CUE_PHRASES
    known = _default_lexicon(passages) if is_default else phrase_names(lexicon)
    known = [*known, *(chosen or ())]
    starts = list(accumulate((len(passage.tokens) + 1 for passage in passages), initial=1))
    stream = Stream.of_passages(passages)
    warn_of_hidden_cue(stream.spellings, known)
    nodes = {
        start + passage.node[0]: start + passage.node[1] - 1
        for passage, start in zip(passages, starts, strict=False)
        if passage.node
    }
    cues = find_cues(stream, known, nodes)
    if chosen is None:
        _warn_of_lost_rows(cues, tokens, known, is_default=is_default)

    owners = (np.searchsorted(starts, cues.firsts, side="right") - 1).tolist()
    firsts = cues.firsts.tolist()
    places = [(passages[n], first - starts[n]) for n, first in zip(owners, firsts, strict=True)]
    wanted = set(known if chosen is None else chosen).difference(() if conjuncts else CONJUNCTS)
    labelled = has_labels(passages)
    rows = [
        row
        for row, phrase in enumerate(cues.phrases)
        if phrase in wanted and is_instance(*places[row], labelled=labelled)
    ]
    if not rows:
        raise DataError(
            f"The corpus has none of the lexicon's cue phrases{' with a label' * labelled}: "
            f"{listed(sorted(wanted))}. Name others with ",
            Option("lexicon"),
            ".",
        )
    own = [name for name in names if name in LITMAN_FEATURES or name in FROM_RAW_TEXT]
    columns = _columns(cues, tokens, own)
    return passage_dataset(
        {name: np.asarray(cells, dtype=object)[rows].tolist() for name, cells in columns.items()},
        [places[row] for row in rows],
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
    known = sorted(found, key=str)
    for label in labels:
        if label not in known:
            hint = suggestion(label, known, "The labels are")
            raise SettingError(Option("labels"), f": nothing is labelled {quoted(label)}. {hint}")


def _default_lexicon(passages: Sequence[Passage]) -> Sequence[str]:
    """Return the lexicon that the tagger, too, will take from a model of these rows."""
    spans = (passage.tokens[slice(*passage.node)] for passage in passages if passage.node)
    if nodes := {phrase_name(token.text for token in span) for span in spans}:
        return CUE_PHRASES if nodes <= set(CUE_PHRASES) else sorted(nodes)
    words = {token.text for each in passages for token in each.tokens if token.label is not None}
    is_french = words and all(phrase_name([word]) in FRENCH_CUE_PHRASES for word in words)
    return FRENCH_CUE_PHRASES if is_french else CUE_PHRASES


def _warn_of_lost_rows(
    cues: Contexts, tokens: Sequence[Token | None], known: Sequence[str], *, is_default: bool
) -> None:
    """Warn of nodes outside the lexicon, and of words labelled one by one outside the default."""
    lost = set(cues.phrases).difference(known)
    if is_default and any(t and t.label is None and is_word(t.text) for t in tokens):
        outside = (token for token, inside in zip(tokens, cues.in_cue, strict=True) if not inside)
        lost |= {phrase_name([t.text]) for t in outside if t and t.label is not None}
    if lost:
        problem = (
            f"These get no row, as the lexicon lacks them: {listed(sorted(lost))}. Add them to "
        )
        warn(problem, Option("lexicon"), ", or choose the rows with ", Option("only"), ".")


def available_features(passages: Sequence[Passage]) -> list[str]:
    """Return those of Litman's features that the passages can give."""
    tokens = [token for passage in passages for token in passage.tokens]
    lacking = set() if any(map(has_prosody, tokens)) else set(PROSODIC)
    if not any(token.pos for token in tokens):
        lacking.add(_POS)
    return [name for name in LITMAN_FEATURES if name not in lacking]


def _columns(cues: Contexts, tokens: Sequence[Token | None], names: list[str]) -> dict[str, Any]:
    firsts = (tokens[first] for first in cues.firsts.tolist())
    annotated = {_POS: [(token and token.pos) or "NA" for token in firsts]}
    if _POS in names and not any(token and token.pos for token in tokens):
        problem = f"The corpus has no part-of-speech tags, from which {quoted(_POS)} could come."
        if set(names) <= {_POS, "token"}:
            raise DataError(problem)
        warn(f"{problem} It is 'NA' in every row, and tells nothing.")
    if prosodic := [name for name in names if name in PROSODIC]:
        if not any(map(has_prosody, tokens)):
            raise DataError(
                f"The corpus has no accents or phrase boundaries, from which {listed(prosodic)} "
                "could come."
            )
        annotated |= prosodic_features(cues, tokens)
    return {
        name: annotated[name] if name in annotated else FROM_RAW_TEXT[name](cues) for name in names
    }


def read_cue_corpus(source: Paths, *, unknown: bool = False) -> list[Passage]:
    """Read files by their names. ``unknown`` is that of :func:`read_rhapsodie`."""
    files = corpus_files(
        source,
        lambda path: is_switchboard(path) or is_gum(path) or is_textgrid(path),
        "Switchboard 'disfluency' file, GUM or Rhapsodie .conllu file, or .TextGrid file",
    )
    formats = set(map(_format, files))
    if len(formats) > 1:
        raise DataError(
            f"These files are in several formats, {listed(sorted(formats))}, whose labels mean "
            "different things. Name one corpus",
            Wording(" or, to pool them, join the lists that their readers return"),
            ".",
        )
    if formats == {"Rhapsodie"}:
        return read_rhapsodie(files, unknown=unknown)
    if formats == {"GUM"}:
        return read_gum(files)
    return read_textgrid(files) if formats == {"TextGrid"} else read_switchboard(files)


def _format(path: Path) -> str:
    if is_gum(path):
        return "Rhapsodie" if is_rhapsodie(path) else "GUM"
    return "TextGrid" if is_textgrid(path) else "Switchboard"  # whose files have no suffix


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
    lines = read_text(Path(__file__).with_name("sample.txt")).splitlines()
    sentences = [line for line in lines if line and not line.startswith("#")]
    return cue_phrase_dataset(
        Passage(_sample_tokens(sentence), f"sentence {number:03}")
        for number, sentence in enumerate(sentences, start=1)
    )


def _sample_tokens(sentence: str) -> Iterator[Token]:
    label = SENTENTIAL
    for text in tokenize(sentence):
        if text in ("[", "]"):
            label = DISCOURSE if text == "[" else SENTENTIAL
        else:
            yield Token(text, label=label)
