"""Our rules against those of the original c4.5rules."""

import json

import pytest

import cuelearn as cl
from benchmarks import suite

STABLE = (
    "audiology", "autos", "breast-w", "car", "colic", "hypothyroid", "iris", "kr-vs-kp", "lymph",
    "segment", "vote",
)  # fmt: skip


@pytest.mark.parametrize("name", STABLE)
def test_the_rules_are_those_of_release_8(shared, name):
    data = suite.load(shared, name)
    case = json.loads((shared / "reference" / "c45" / f"{name}.json").read_text())["rules"]
    assert case["stable"]
    model = cl.C45RulesClassifier().fit(data).model_

    ours = [
        (rule.label, [(c.feature, c.operator, c.value) for c in rule.conditions])
        for rule in model.rules
    ]
    theirs = [
        (
            rule["class"],
            [(c["feature"], c["op"], pytest.approx(c["value"])) for c in rule["conditions"]],
        )
        for rule in case["rules"]
    ]
    assert ours == theirs
    assert (model.default, model.n_conditions) == (case["default_class"], case["n_conditions"])
    assert model.predict(data).tolist() == [data.classes[code] for code in case["predictions"]]
