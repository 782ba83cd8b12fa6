"""Discourse cues: corpus readers, feature extractors, four studies and a tagger for raw text."""

from cuelearn._migrations import former_modules as _former_modules
from cuelearn.discourse._passages import Passage, Token
from cuelearn.discourse._segments import Contributor, Segment, Unit
from cuelearn.discourse._token_dataset import token_dataset
from cuelearn.discourse.conjunctions._dataset import conjunction_dataset, split_utterance
from cuelearn.discourse.conjunctions._features import CONJUNCTION_FEATURE_SETS
from cuelearn.discourse.conjunctions._frequencies import RelativeFrequencies
from cuelearn.discourse.corpora._concordance import read_concordance
from cuelearn.discourse.corpora._conllu import is_conllu as is_conllu, read_conllu
from cuelearn.discourse.corpora._gum import read_gum
from cuelearn.discourse.corpora._rhapsodie import read_rhapsodie
from cuelearn.discourse.corpora._rst_segments import read_rst
from cuelearn.discourse.corpora._switchboard import read_switchboard
from cuelearn.discourse.corpora._textgrid import read_textgrid
from cuelearn.discourse.corpora._treebank import read_treebank
from cuelearn.discourse.cues._dataset import cue_phrase_dataset
from cuelearn.discourse.cues._feature_sets import CUE_FEATURE_SETS
from cuelearn.discourse.cues._hirschberg_litman import hirschberg_litman_model
from cuelearn.discourse.cues._lexicon import CUE_PHRASES, FRENCH_CUE_PHRASES
from cuelearn.discourse.cues._sample import cue_phrase_sample
from cuelearn.discourse.dialogue._analyzer import DialogueAnalyzer, DialogueUnit
from cuelearn.discourse.dialogue._corpora import is_dialogue_file as is_dialogue_file
from cuelearn.discourse.dialogue._datasets import dialogue_act_dataset
from cuelearn.discourse.dialogue._grammar import PhraseGrammar
from cuelearn.discourse.dialogue._utterances import Phrase
from cuelearn.discourse.relations._dataset import cue_occurrence_dataset, cue_placement_dataset
from cuelearn.discourse.relations._planning import PlannedCue, plan_cues
from cuelearn.discourse.studies._material import is_table as is_table
from cuelearn.discourse.studies._study import STUDIES, Study, run_study
from cuelearn.discourse.tagger._ssml import to_ssml
from cuelearn.discourse.tagger._tagging import Cue, tag_cues, tagger_model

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
