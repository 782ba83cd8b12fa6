"""Discourse cues: corpus readers, feature extractors, four studies and a tagger for raw text."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.discourse._clause_boundaries import (
    CONJUNCTION_FEATURE_SETS,
    RelativeFrequencies,
    conjunction_dataset,
    split_utterance,
)
from cuelearn.discourse._datasets import token_dataset
from cuelearn.discourse._passages import Passage, Phrase, Token
from cuelearn.discourse._relations import (
    PlannedCue,
    cue_occurrence_dataset,
    cue_placement_dataset,
    plan_cues,
)
from cuelearn.discourse._segments import Contributor, Segment, Unit
from cuelearn.discourse.corpora._concordance import read_concordance
from cuelearn.discourse.corpora._conllu import is_conllu as is_conllu, read_conllu
from cuelearn.discourse.corpora._gum import read_gum
from cuelearn.discourse.corpora._rst_segments import read_rst
from cuelearn.discourse.corpora._speech import read_rhapsodie, read_switchboard, read_treebank
from cuelearn.discourse.corpora._textgrid import is_textgrid as is_textgrid, read_textgrid
from cuelearn.discourse.cues._contexts import CUE_PHRASES, FRENCH_CUE_PHRASES
from cuelearn.discourse.cues._dataset import cue_phrase_dataset, cue_phrase_sample
from cuelearn.discourse.cues._features import CUE_FEATURE_SETS, hirschberg_litman_model
from cuelearn.discourse.dialogue._analyzer import DialogueAnalyzer, DialogueUnit
from cuelearn.discourse.dialogue._corpora import (
    dialogue_act_dataset,
    is_dialogue_file as is_dialogue_file,
)
from cuelearn.discourse.dialogue._grammar import PhraseGrammar
from cuelearn.discourse.studies._study import STUDIES, Study, run_study
from cuelearn.discourse.tagger._tagging import Cue, tag_cues, tagger_model, to_ssml

__all__ = [
    "CONJUNCTION_FEATURE_SETS",
    "CUE_FEATURE_SETS",
    "CUE_PHRASES",
    "FRENCH_CUE_PHRASES",
    "STUDIES",
    "Contributor",
    "Cue",
    "DialogueAnalyzer",
    "DialogueUnit",
    "Passage",
    "Phrase",
    "PhraseGrammar",
    "PlannedCue",
    "RelativeFrequencies",
    "Segment",
    "Study",
    "Token",
    "Unit",
    "conjunction_dataset",
    "cue_occurrence_dataset",
    "cue_phrase_dataset",
    "cue_phrase_sample",
    "cue_placement_dataset",
    "dialogue_act_dataset",
    "hirschberg_litman_model",
    "plan_cues",
    "read_concordance",
    "read_conllu",
    "read_gum",
    "read_rhapsodie",
    "read_rst",
    "read_switchboard",
    "read_textgrid",
    "read_treebank",
    "run_study",
    "split_utterance",
    "tag_cues",
    "tagger_model",
    "to_ssml",
    "token_dataset",
]

__path__ += _former_modules(__name__)
