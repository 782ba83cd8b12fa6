"""Train the tagger's default model: ``python -m cuelearn.discourse.tagger._training GUM``."""

from __future__ import annotations

import argparse

import numpy as np

from cuelearn._errors import CuelearnError
from cuelearn._files import PathLike, write_text
from cuelearn.data import Dataset
from cuelearn.discourse._sources import corpus_files
from cuelearn.discourse.corpora._gum import is_gum, read_gum
from cuelearn.discourse.cues._dataset import SAMPLE_FILE, cue_phrase_dataset, read_bracketed
from cuelearn.discourse.tagger._tagging import MODEL_FILE
from cuelearn.learners import TreeClassifier
from cuelearn.models import Condition

_CC_BY_GENRES = ("academic", "court", "interview", "news")
"""The texts of GUM's other genres may only be shared alike, or not commercially."""

# Each has few values, so no line of the model lists many.
_FEATURES = (
    "cue_group", "place_in_phrase", "in_fixed_expression", "previous_group", "next_group",
    "what_follows", "capitalized", "verb_follows",
)  # fmt: skip
_LINKS = ("also", "although", "because", "since", "then", "therefore")
_MARKED_IN_GUM = (*_LINKS, "and", "but", "however", "or", "so")

_CREDIT = """\
# The default model of cuelearn.discourse.tag_cues. To rebuild it, in cuelearn's repository:
#     python -m cuelearn.discourse.tagger._training GUM_FOLDER
# Trained on cue phrases in sentences that a language model wrote and labelled, which count three
# times, and in the academic, court, interview and news documents of the Georgetown University
# Multilayer corpus (GUM), https://github.com/amir-zeldes/gum: see Zeldes (2017), Language Resources
# and Evaluation 51(3). GUM was annotated by Georgetown University's students and staff, whom its
# LICENSE.txt names. The annotations are CC BY 4.0, and these texts CC BY 4.0 or 2.5. Its two
# classes follow by rule from its signals and dependencies.
"""


def training_data(gum: PathLike, sentences: PathLike = "benchmarks/cue_sentences.txt") -> Dataset:
    """Return the cues of the CC BY genres and of the made-up sentences, as raw text gives them."""
    prefixes = tuple(f"GUM_{genre}_" for genre in _CC_BY_GENRES)
    files = corpus_files(
        gum, lambda path: is_gum(path) and path.name.startswith(prefixes), "CC BY document of GUM"
    )
    made_up = [*read_bracketed(sentences), *read_bracketed(SAMPLE_FILE, "sample")]
    passages = [*read_gum(files, retokenize=True), *made_up]
    data = cue_phrase_dataset(passages, features=["token", *_FEATURES])
    copies = list(map(_copies, np.asarray(data.groups), data.records()))
    return data.take(np.repeat(np.arange(len(data)), copies)).select(_FEATURES)


def _copies(document: str, cue: dict[str, object]) -> int:
    if not document.startswith("GUM"):
        # The sample takes a link between two clauses for sentential, unlike the other sources.
        return 0 if document.startswith("sample") and cue["token"] in _LINKS else 3
    # GUM seldom marks "Now, ..." or "First we ...", which for Litman are discourse uses.
    place = cue["place_in_phrase"]
    return int(place != "alone" and (place != "first" or cue["token"] in _MARKED_IN_GUM))


def model_text(data: Dataset) -> str:
    # Without its groups: each made-up sentence is one, and its copies would not count.
    table = {name: [cue[name] for cue in data.records()] for name in _FEATURES}
    model = TreeClassifier(max_leaves=50).fit(table, data.labels).model_
    # Without these lines, a text that lacks one of the values would raise a warning of a typo.
    declarations = [f"feature {Condition(f.name, 'in', f.values)}" for f in data.schema.features]
    return "\n".join([_CREDIT, *declarations, "", str(model), ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"Train the tagger, and write {MODEL_FILE}.")
    parser.add_argument("gum", metavar="GUM_FOLDER", help="with GUM's .conllu and .rs4 files")
    try:
        write_text(MODEL_FILE, model_text(training_data(parser.parse_args().gum)))
    except CuelearnError as error:
        parser.error(str(error))
