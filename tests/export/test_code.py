"""The exports to Python, JavaScript and C are run, and must agree with the model."""

import enum
import json
import math
import re
import sys
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings

import cuelearn as cl
from benchmarks import workloads
from cuelearn.export import to_c, to_dot, to_festival, to_html, to_javascript, to_python
from tests.export.composites import composite_cases
from tests.export.running import (
    SANITIZERS,
    WARNINGS,
    assert_agree,
    needs,
    output_of,
    python_module,
    run_c,
    run_javascript,
    run_python,
)
from tests.models.strategies import chain, every_kind, records_for

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")

every_language = pytest.mark.parametrize(
    ("export", "run"),
    [
        pytest.param(to_python, run_python, id="python"),
        pytest.param(
            to_javascript, run_javascript, id="javascript", marks=[needs("node"), pytest.mark.slow]
        ),
        pytest.param(to_c, run_c, id="c", marks=[needs("g++"), pytest.mark.slow]),
    ],
)


@cache
def random_cases():
    cases = []

    @settings(max_examples=100)
    @given(every_kind)
    def collect(model):
        cases.append((model, records_for(model)))

    collect()
    for model, _ in cases[:30]:  # read back from text, a model has no unseen values
        records = records_for(model, unknowns=False)
        cases.append((cl.parse_model(str(model)), [*records, dict.fromkeys(records[0])]))
    return cases


def fits_c(model, records):
    """C has no null character, and takes the number 1 and the string "1" for one value."""
    cells = [cell for record in records for cell in record.values()]
    return model.schema.features and not any("\0" in str(cell) for cell in cells)


@every_language
def test_any_model_agrees_on_any_record(export, run, tmp_path):
    cases = []
    for model, records in random_cases()[:: 3 if export is to_c else 1]:
        with suppress(cl.ModelError):
            export(model)
            cases += [(model, records)] if export is not to_c or fits_c(model, records) else []
    assert len(cases) >= 25
    assert_agree(run, cases, tmp_path)


@cache
def special_cases():
    data = cl.Dataset.from_table(*workloads.mixed_missing(600))
    learners = cl.C45Classifier(grouping=True), cl.RuleClassifier()
    cases = [(learner.fit(data).model_, data.records()[:100]) for learner in learners]
    cases.append((chain(1500), [{"x": x} for x in (0, 9, 10, 11, 1499, 1500, None)]))
    long_rule = " and ".join(f"x != {n}" for n in range(1500))
    cases.append((cl.parse_model(f"if {long_rule} then a\ndefault b"), [{"x": 1499}, {"x": 1500}]))
    branches = [
        f"if x = w{n} then {'abc'[n % 3]} [{f'a: {n}' * (n % 5 == 0)}]" for n in range(2000)
    ]
    wide = cl.parse_model("\nelse".join(branches))
    cases.append((wide, [{"x": x} for x in ("w0", "w1", "w1995", "w1999", "w", None)]))
    pure = [f"if x = {n} then c{n} [c{n}: 1e6]" for n in range(70)]
    for text in (
        "\nelse".join(pure) + "\nelse c0 [c0: 1e6]\nunknown values: take else",
        "\n".join([*pure, "default c0"]),
    ):
        cases.append((cl.parse_model(text + "\nsmoothing: 8"), [{"x": x} for x in (0, 69, None)]))
    unmentioned = cl.parse_model("if x != a then b\ndefault c")
    cases.append((unmentioned, [{"x": x} for x in ("a", "other", "", None)]))
    hostile = cl.parse_model(
        'if "__proto__" = "??/" then "__proto__"\nif "*/ MODEL_" has "</script>" then constructor\n'
        f'default "{"é" * 3000}"'
    )
    cells = [("??/", ""), ("\\", "a </script>"), ("??", "</script>s")]
    cases.append((hostile, [{"__proto__": x, "*/ MODEL_": text} for x, text in cells]))
    return cases


@every_language
def test_learned_deep_wide_and_hostile_models(export, run, tmp_path):
    assert_agree(run, special_cases(), tmp_path)


@every_language
def test_keyed_and_patched_models(export, run, tmp_path):
    assert_agree(run, composite_cases(), tmp_path)


@every_language
def test_a_key_without_a_model_gets_no_class(export, run, tmp_path):
    model = cl.parse_model("for key = a\nalways yes\nfor key = b\nalways no")
    (answers,) = run([(model, [{"key": key} for key in ("a", "c", None)])], tmp_path)
    assert [answer is None for answer in answers] == [False, True, True]


def test_smoothing_does_not_store_every_class_for_every_rule():
    rules = "".join(f"if x = w{n} then c{n} [c{n}: {n + 1}]\n" for n in range(200)) + "default c0"
    plain, smoothed = (to_c(cl.parse_model(rules + end)) for end in ("", "\nsmoothing: 8"))
    assert len(smoothed) < 1.5 * len(plain)


@needs("node")
def test_javascript_cuts_a_string_as_python_does(tmp_path):
    words = ["so", "οδος", "i̇", "¿", "ß"]
    model = cl.parse_model(
        "".join(f'if x has "{w}" then c{n}\n' for n, w in enumerate(words)) + "default no"
    )
    between = [chr(code) for code in range(0x3001) if chr(code).isspace()] + list(
        "\ufeff\u200b-'…\\]^"
    )
    texts = [*(f"a{gap}SO{gap}b" for gap in between), "ΟΔΟΣ.", "İ", "¿qué", "ẞ", "😀so", ["SO"], []]
    assert_agree(run_javascript, [(model, [{"x": text} for text in texts])], tmp_path)


@needs("node")
def test_javascript_refuses_a_bad_record(tmp_path):
    model = cl.parse_model("if toString > 1 and words has a then a\ndefault b")
    (tmp_path / "model.mjs").write_text(to_javascript(model))
    (tmp_path / "main.mjs").write_text("""import { predict } from "./model.mjs";
      for (const record of [{}, {toString: "2"}, {toString: Infinity}, {toString: 2, words: [1]}])
        try { predict(record) } catch (error) { console.log(error.message) }""")
    absent, string, infinite, words = output_of("node", "main.mjs", folder=tmp_path).splitlines()
    assert 'no key "toString"' in absent and "not a string or an array" in words
    assert "not a finite number" in string and "not a finite number" in infinite


@needs("g++")
@pytest.mark.slow
def test_c_reads_numbers_and_booleans_as_text_and_compiles_alone_when_optimised(tmp_path):
    data = cl.Dataset.from_table({"x": [True, False], "n": [2, 3]}, [1, 2], nominal=["n"])
    model = cl.parse_model("if x = true and n = 2 then 1\ndefault 2", data)
    (tmp_path / "model.h").write_text(to_c(model))
    (tmp_path / "empty.h").write_text(to_c(cl.parse_model("always a"), "empty"))
    (tmp_path / "main.c").write_text("""#include <stdio.h>
      #include "model.h"
      #include "model.h"
      #include "empty.h"
      int main(void) {
        const char *texts[][2] = {{"true", "2"}, {"True", "2.0"}, {"1", "2"}, {"0", "2"}};
        double shares[1];
        for (int row = 0; row < 4; row++) {
          model_value values[] = {{texts[row][0], 0}, {texts[row][1], 0}};
          printf("%s ", model_classes[model_predict(values)]);
        }
        empty_predict_proba(NULL, shares);
        printf("%s %s %g", model_features[1], empty_classes[empty_predict(NULL)], shares[0]);
      }\n""")
    for compiler in (["gcc", "-std=c99"], ["g++", "-x", "c++"]):
        output_of(*compiler, *WARNINGS, "-O2", "main.c", "-o", "main", folder=tmp_path)
        assert output_of("./main", folder=tmp_path) == "1 1 1 2 n a 1"
    output_of("gcc", "-x", "c", *WARNINGS, "-fsyntax-only", "model.h", folder=tmp_path)


@pytest.mark.parametrize(
    ("export", "text", "message"),
    [
        (to_c, 'if x = "a\\u0000": a', "null character"),
        (to_c, 'if x in {1, "1"}: a', "cannot tell 1 from '1'"),
        (to_c, 'if x = a: true\nif x = b: "true"', "cannot tell True from 'true'"),
        (to_c, 'if x has "of course": a', "at spaces"),
        (lambda model: to_c(model, "my-model"), "if x = a: a", "name must be a name in C"),
        (to_javascript, 'if x = a: 1.0\nif x = b: "1"', "classes 1.0 and '1' are the same"),
    ],
)
def test_what_a_language_cannot_hold_is_refused(export, text, message):
    with pytest.raises(cl.CuelearnError, match=message):
        export(cl.parse_model(text + "\ndefault b"))


def test_the_python_module_runs_without_any_package(tmp_path):
    model = cl.parse_model('if words has ŋ then "it\'s"\ndefault b')
    (tmp_path / "model.py").write_text(to_python(model), encoding="utf-8")
    script = "import json, model; print(json.dumps(model.predict({'words': 'a, \\u014a!'})))"
    assert (
        json.loads(output_of(sys.executable, "-S", "-E", "-c", script, folder=tmp_path)) == "it's"
    )


def test_python_refuses_a_bad_record_and_takes_a_dataframe_null_as_unknown():
    pandas = pytest.importorskip("pandas")
    predict = python_module(cl.parse_model("if x > 1 then a\ndefault b"))["predict"]
    assert (predict({"x": pandas.NA}), predict({"x": np.float32(2)})) == ("b", "a")
    low = cl.parse_model("if x <= 0.1 then low\nelse high")
    narrow = {"x": np.float32(0.1)}
    assert python_module(low)["predict"](narrow) == low.predict_one(narrow) == "low"
    with pytest.raises(KeyError, match="x"):
        predict({"X": 2})
    for cell in ("2", math.inf):
        with pytest.raises(ValueError, match="not a finite number"):
            predict({"x": cell})


@pytest.mark.parametrize("base", [int, str])
def test_an_enum_is_written_as_its_value(base):
    members = list(enum.Enum("Tone", {"LOW": base(1), "HIGH": base(2)}, type=base)) * 3
    model = cl.C45Classifier().fit({"x": [0, 1] * 3}, members).model_
    assert python_module(model)["predict"]({"x": 1}) == base(2)
    assert cl.parse_model(str(model)).predict_one({"x": 1}) == base(2)
    assert "Tone" not in to_c(model) + to_javascript(model)


@pytest.mark.parametrize("export", [to_python, to_javascript, to_c, to_festival, to_dot, to_html])
def test_every_export_takes_a_fitted_learner_and_refuses_other_models(export):
    X, y = {"x": [1, 2, 3, 4]}, list("aabb")
    tree = cl.C45Classifier()
    with pytest.raises(cl.NotFittedError):
        export(tree)
    assert export(tree.fit(X, y)) == export(tree.model_)
    with pytest.raises(cl.ModelError, match="not a MemoryModel"):
        export(cl.MemoryClassifier().fit(X, y))
    with pytest.raises(cl.ModelError, match=r"Its \.final model is one"):
        export(cl.PipelineClassifier(final=tree).fit(X, y))


SENTENCES = [
    *["Thanks!", "THANKS,bye", "  thanks\u00a0a lot", "thanksgiving", "(Été)", "¿ÉTÉ?", "ete"],
    *["ΟΔΟΣ", "ΟΔΟΣ.", "ΟΔΟΣΑ", "Σ", "İ", "好。", "很好", "no" * 40, "", "what…now", "\U00010400"],
]


@needs("gcc")
def test_c_cuts_a_sentence_as_python_does(tmp_path):
    words = "thanks", "été", "οδος", "σ", "i̇", "好", "…", "\U00010428"
    rules = "".join(f'if said has "{word}" then c{n}\n' for n, word in enumerate(words))
    model = cl.parse_model(rules + "default none")
    (tmp_path / "m.h").write_text(to_c(model))
    texts = ("".join(f"\\{byte:03o}" for byte in text.encode()) for text in SENTENCES)
    calls = (
        f'{{model_value v[] = {{{{"{t}", 0}}}}; puts(model_classes[model_predict(v)]);}}'
        for t in texts
    )
    main = '#include <stdio.h>\n#include "m.h"\nint main(void) {' + "\n".join(calls) + "}\n"
    (tmp_path / "main.c").write_text(main)
    output_of("gcc", "-std=c99", *WARNINGS, *SANITIZERS, "main.c", folder=tmp_path)
    expected = model.predict({"said": SENTENCES}).tolist()
    assert output_of("./a.out", folder=tmp_path).split() == expected
    assert set(expected) == set(model.classes)


def test_no_two_c_models_of_different_names_share_a_name():
    header = to_c(cl.parse_model("start with a 0\nif x has w then b +1"), "m")
    names = set(re.findall(r"\bm(_\w+)", header))
    prefixes = {a.removesuffix(b) for a in names for b in names if a != b and a.endswith(b)}
    assert prefixes == {"_n"}
    with pytest.raises(cl.SettingError, match="cue_n_features is a name of the model 'cue'"):
        to_c(cl.parse_model("always a"), "cue_n")


DATED = 'if day > "2022-03-01 12:30" then late\nif day >= 1900-03-01 then early\ndefault old'
DAYS = ["2022-03-01", "2022-03-01T12:30:00.001", "2022-03-01 14:00:00+02:00", "1900-02-28", None]


@pytest.mark.parametrize("run", [run_python, pytest.param(run_javascript, marks=needs("node"))])
def test_a_script_takes_dates(run, tmp_path):
    model, records = cl.parse_model(DATED), [{"day": day} for day in DAYS]
    assert model.predict(records).tolist() == ["early", "late", "early", "old", "old"]
    assert_agree(run, [(model, records)], tmp_path)
