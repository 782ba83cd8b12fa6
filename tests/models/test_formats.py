"""Files of every released format must load for ever. Add samples; never change one."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.models._model import _KINDS
from cuelearn.models._pipeline import TRANSFORMS

FOLDERS = sorted(Path(__file__).parent.glob("format[0-9]*"))
SAMPLES = [path for folder in FOLDERS for path in sorted(folder.glob("*.model.json"))]


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_sample_predicts_as_when_it_was_saved(path):
    recorded = json.loads(path.with_name("expected.json").read_text(encoding="utf-8"))
    model, records = cl.load_model(path), recorded["records"]
    expected = recorded["models"][path.name.removesuffix(".model.json")]
    assert repr(model.predict(records).tolist()) == expected["labels"]
    assert np.allclose(model.predict_proba(records), expected["probabilities"], rtol=0, atol=1e-9)


def test_every_kind_of_model_and_transform_has_a_sample():
    text = "".join(path.read_text(encoding="utf-8") for path in SAMPLES)
    for path in Path(__file__).parents[1].glob("release/*/files.gz"):
        text += "".join(json.loads(gzip.decompress(path.read_bytes())).values())
    assert [kind for kind in (*_KINDS, *TRANSFORMS) if f'"kind": "{kind}"' not in text] == []
