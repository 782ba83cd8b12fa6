"""Files of format 1 must load for ever. Add samples; never change one."""

import json
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.models._model import _KINDS
from cuelearn.models.composite._transforms import TRANSFORMS

FOLDER = Path(__file__).with_name("format1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_sample_predicts_as_when_it_was_saved(name):
    model, expected = cl.load_model(FOLDER / f"{name}.model.json"), EXPECTED["models"][name]
    records = EXPECTED["records"]
    assert repr(model.predict(records).tolist()) == expected["labels"]
    assert np.allclose(model.predict_proba(records), expected["probabilities"], rtol=0, atol=1e-9)


def test_every_kind_of_model_and_transform_has_a_sample():
    text = "".join(path.read_text(encoding="utf-8") for path in FOLDER.glob("*.model.json"))
    assert [kind for kind in (*_KINDS, *TRANSFORMS) if f'"kind": "{kind}"' not in text] == []
