"""Train the tagger's default model: ``python -m cuelearn.discourse.tagger._training GUM``."""

from __future__ import annotations

import argparse

from cuelearn._errors import CuelearnError
from cuelearn._files import PathLike, write_text
from cuelearn.data import Dataset, count_units
from cuelearn.discourse._sources import corpus_files
from cuelearn.discourse.corpora._gum import is_gum, read_gum
from cuelearn.discourse.cues._dataset import cue_phrase_dataset
from cuelearn.discourse.cues._english import EXTRA
from cuelearn.discourse.cues._features import TEXTUAL
from cuelearn.discourse.tagger._tagging import MODEL_FILE
from cuelearn.learners import C45Classifier
from cuelearn.models import Condition

_CC_BY_GENRES = ("academic", "court", "interview", "news")
"""The texts of GUM's other genres may only be shared alike, or not commercially."""

# In writing, the previous word adds no accuracy to its type, and its sets are long to read.
_FEATURES = [name for name in TEXTUAL | EXTRA if name != "previous_word"]

_CREDIT = """\
# The default model of cuelearn.discourse.tag_cues. To rebuild it:
#     python -m cuelearn.discourse.tagger._training GUM_FOLDER
# Trained on {n_cues:,} cue phrases in {n_documents} academic, court, interview and news documents
# of the Georgetown University Multilayer corpus (GUM), https://github.com/amir-zeldes/gum: see
# Zeldes (2017), Language Resources and Evaluation 51(3). It was annotated by Georgetown
# University's students and staff, whom its LICENSE.txt names. The annotations are CC BY 4.0, and
# these texts CC BY 4.0 or 2.5. The two classes follow by rule from its signals and dependencies.
"""


def training_data(gum: PathLike) -> Dataset:
    """Return the cues of the CC BY genres, as the tagger would see them in the raw text."""
    prefixes = tuple(f"GUM_{genre}_" for genre in _CC_BY_GENRES)
    files = corpus_files(
        gum, lambda path: is_gum(path) and path.name.startswith(prefixes), "CC BY document of GUM"
    )
    return cue_phrase_dataset(read_gum(files, retokenize=True), features=_FEATURES)


def model_text(data: Dataset) -> str:
    credit = _CREDIT.format(n_cues=len(data), n_documents=count_units(data))
    model = C45Classifier(grouping=True, confidence=0.05, min_cases=5).fit(data).model_
    # Without these lines, a text that lacks one of the values would raise a warning of a typo.
    declarations = [
        f"feature {Condition(feature.name, 'in', feature.values)}"
        for feature in map(model.schema.feature, model.features_used)
        if feature.kind == "nominal"
    ]
    return "\n".join([credit, *declarations, "", str(model), ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"Train the tagger, and write {MODEL_FILE}.")
    parser.add_argument("gum", metavar="GUM_FOLDER", help="with GUM's .conllu and .rs4 files")
    try:
        write_text(MODEL_FILE, model_text(training_data(parser.parse_args().gum)))
    except CuelearnError as error:
        parser.error(str(error))
