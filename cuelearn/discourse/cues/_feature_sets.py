"""Litman's feature sets, under her names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from cuelearn._errors import Option, SettingError, quoted, suggestion
from cuelearn.discourse.cues._english import EXTRA
from cuelearn.discourse.cues._textual import NEIGHBOURS, TEXTUAL

# Figure 2 of the paper.
_SINGLE = {
    "P-L": "intonational_length",
    "P-P": "intonational_position",
    "I-L": "intermediate_length",
    "I-P": "intermediate_position",
    "I-C": "intermediate_composition",
    "A": "accent",
    "A*": "accent_type",
    "C-P": "preceding_cue",
    "C-S": "succeeding_cue",
    "O-P": "preceding_orthography",
    "O-P*": "preceded_by_orthography",
    "O-S": "succeeding_orthography",
    "O-S*": "succeeded_by_orthography",
    "POS": "part_of_speech",
}
# Table 3.
_MULTIPLE = {
    "prosody": "P-L P-P I-L I-P I-C A A*",
    "hl93features": "I-P I-C A A*",
    "phrasing": "P-L P-P I-L I-P I-C",
    "length": "P-L I-L",
    "position": "P-P I-P",
    "intonational": "P-L P-P",
    "intermediate": "I-L I-P I-C",
    "text": "C-P C-S O-P O-P* O-S O-S* POS",
    "adjacency": "C-P C-S",
    "orthography": "O-P O-P* O-S O-S*",
    "preceding": "C-P O-P O-P*",
    "succeeding": "C-S O-S O-S*",
    "speech-text": " ".join(_SINGLE),
}
_PLAIN = {
    name: tuple(_SINGLE[member] for member in members.split())
    for name, members in ({name: name for name in _SINGLE} | _MULTIPLE).items()
}

CUE_FEATURE_SETS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    _PLAIN | {f"{name}+": (*features, "token") for name, features in _PLAIN.items()}
)
"""Litman's 27 feature sets, and their tokenized forms, whose names end in ``+``."""

LITMAN_FEATURES = CUE_FEATURE_SETS["speech-text+"]
FROM_RAW_TEXT = TEXTUAL | EXTRA | NEIGHBOURS


def feature_names(features: str | Iterable[str], metadata: Iterable[str]) -> list[str]:
    """Return the features meant by names of features, of sets and of metadata."""
    known = {name: (name,) for name in (*LITMAN_FEATURES, *FROM_RAW_TEXT, *metadata)}
    meanings = {**known, **CUE_FEATURE_SETS, "extra": (*EXTRA,), "neighbours": (*NEIGHBOURS,)}
    names = (
        list(features)
        if isinstance(features, Iterable) and not isinstance(features, str)
        else [features]
    )
    if not names:
        raise SettingError(Option("features"), ": name at least one feature or set.")
    for name in names:
        if not isinstance(name, str) or name not in meanings:
            hint = suggestion(name, meanings)
            raise SettingError(
                Option("features"), f": there is no feature or set {quoted(name)}. {hint}"
            )
    return list(dict.fromkeys(feature for name in names for feature in meanings[name]))
