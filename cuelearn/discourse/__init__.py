"""Discourse cues: corpus readers, feature extractors, four studies and a tagger for raw text."""

from cuelearn.discourse._corpora._switchboard import read_switchboard
from cuelearn.discourse._cues._contexts import CUE_PHRASES
from cuelearn.discourse._cues._dataset import cue_phrase_dataset
from cuelearn.discourse._cues._sample import cue_phrase_sample
from cuelearn.discourse._passages import Passage, Token

__all__ = [
    "CUE_PHRASES",
    "Passage",
    "Token",
    "cue_phrase_dataset",
    "cue_phrase_sample",
    "read_switchboard",
]
