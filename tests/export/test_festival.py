"""Festival and wagon_test run the exported trees."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import cuelearn as cl
from cuelearn.export import to_festival
from cuelearn.models import literal
from tests.export.composites import composite_cases
from tests.export.running import needs
from tests.models.strategies import chain, records_for, rule_sets, schemas, strings, trees

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "cues.csv"


def text_of(value):
    return value if isinstance(value, str) else literal(value)


def scheme(cell):
    if not isinstance(cell, str):
        return repr(float(cell))
    return '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"'


def festival(folder, script):
    """Return what a script passes to `(say x)`."""
    # The first answer is the warning that Festival prints when it has no voice, or nothing.
    prelude = '(define (say x) (format t "%s\x1e" x)) (say "")\n'
    (folder / "script.scm").write_bytes((prelude + script).encode())
    done = subprocess.run(["festival", "-b", "script.scm"], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().split("\x1e")[1:-1]


def questions(model, records, variable=None):
    """Return a script that says the class of each record, whose features it calls f0, f1..."""
    names = {name: f"f{n}" for n, name in enumerate(model.schema.feature_names)}
    exported = to_festival(model, names, variable=variable)
    lines = [
        exported if variable else f"(set! cart '{exported})",
        '(set! utt (Utterance Text "")) (utt.relation.create utt \'Word)',
        "(set! item (utt.relation.append utt 'Word))",
    ]
    for record in records:
        lines += [f"(item.set_feat item '{names[n]} {scheme(x)})" for n, x in record.items()]
        lines.append("(say (wagon_predict item cart))")
    return "\n".join(lines) + "\n"


def single_precision(records):
    return [
        {name: float(np.float32(x)) if isinstance(x, float) else x for name, x in record.items()}
        for record in records
    ]


_strings = strings.filter(lambda text: not {"\0", "\x1e"} & set(text))
_schemas = schemas(_strings, st.integers(-3, 3), kinds=("nominal", "numeric"))
_thresholds = st.integers(-12, 12).map(lambda n: n / 4) | st.sampled_from([2.0**-20, 2.0**70])


@needs("festival")
@pytest.mark.slow
def test_any_model_agrees_on_known_values(tmp_path):
    script, expected = [], []

    @settings(max_examples=80)
    @given(trees(_schemas, _thresholds) | rule_sets(_schemas, _thresholds))
    def collect(model):
        records = single_precision(records_for(model, unknowns=False, count=12))
        for variable in (None, "cart"):
            script.append(questions(model, records, variable))
            expected.extend(map(text_of, model.predict(records).tolist()))

    collect()
    assert festival(tmp_path, "".join(script)) == expected


@needs("festival")
@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("if x != a then yes\ndefault no", "other", "yes"),
        ("if x = a then no\nelse yes", "other", "yes"),
        ("if x = a then no [no: 1]\nelseif x = b then yes [yes: 5]", "other", "yes"),
        ("if x = true then yes\ndefault no", True, "yes"),
        ("if x = 007 then yes\ndefault no", "7", "no"),
        ("if x <= 0.1 then yes\nelse no", 0.1, "yes"),
        ("if x >= 0.1 then yes\nelse no", 0.1, "yes"),
        ("if x = 0.1 then yes\nelse no", 0.1, "yes"),
    ],
)
def test_single_questions(tmp_path, text, cell, expected):
    assert festival(tmp_path, questions(cl.parse_model(text), [{"x": cell}])) == [expected]


@needs("festival")
def test_an_undeclared_value_fails_a_rule_as_in_the_model(tmp_path):
    x = cl.Feature("x", "nominal", ("a", "b"), declared=True)
    schema = cl.Schema((x,), cl.Feature("class", "nominal", ("no", "yes")))
    model, records = cl.parse_model("if x != a then yes\ndefault no", schema), [{"x": "c"}]
    script = questions(model, records) + questions(model, records, "cart")
    assert festival(tmp_path, script) == [model.predict_one(records[0])] * 2 == ["no", "no"]


@needs("festival")
@pytest.mark.parametrize("variable", [None, "cart"])
def test_keyed_and_patched_models(tmp_path, variable):
    script, expected = "", []
    for model, records in composite_cases():
        is_keyed = isinstance(getattr(model, "model", model), cl.PerKeyModel)
        if is_keyed and "words" not in model.features_used:
            known = [
                {name: cell for name, cell in record.items() if name != "words"}
                for record in records
                if None not in record.values() and record["tag"].startswith("t")
            ]
            script += questions(model, known, variable)
            expected += map(model.predict_one, known)
    assert len(expected) > 100 and festival(tmp_path, script) == expected


@needs("festival")
def test_a_key_without_a_model_stops_festival(tmp_path):
    model = cl.parse_model("for key = a\nalways yes\nfor key = b\nalways no")
    with pytest.raises(AssertionError, match="no-model-for-this-key"):
        festival(tmp_path, questions(model, [{"key": "c"}]))


@needs("festival")
@pytest.mark.slow
def test_a_deep_tree(tmp_path):
    script = questions(chain(5000), [{"x": 4998}, {"x": 4999}])
    assert festival(tmp_path, script) == ["even", "odd"]


@needs("festival")
@pytest.mark.slow
def test_ten_thousand_branches_rules_or_levels(tmp_path):
    lines = [f"if x = w{n} then c{n % 3} [c{n % 3}: {n + 2}, c3: 1]" for n in range(10_000)]
    wide, rules = (
        cl.parse_model(text)
        for text in ("\nelse".join(lines), "\n".join([*lines, "default c3 []"]))
    )
    records = [{"x": x} for x in ("w0", "w4999", "w5000", "w9998", "new")]
    script = questions(wide, records) + questions(rules, records, "cart")
    script += questions(deep := chain(7000), [{"x": 6998}, {"x": 6999}], "cart")
    common = ["c0", "c1", "c2", "c2"]
    assert festival(tmp_path, script) == [*common, "c0", *common, "c3", "even", "odd"]
    with pytest.raises(cl.ModelError, match=r"5,000 levels.*name a variable"):
        to_festival(deep)


@needs("festival")
def test_a_model_places_phrase_breaks(tmp_path):
    model = cl.parse_model("if next in {but, so} then B\ndefault NB")
    script = f"""
        {to_festival(model, {"next": "n.name"}, variable="phrase_cart_tree")}
        (Parameter.set 'Phrase_Method 'cart_tree)
        (set! utt (Utterance Words (we tried but failed so left)))
        (Initialize utt) (Classic_Phrasify utt) ; what Phrasify runs once a voice is loaded
        (mapcar (lambda (word) (say (item.feat word 'pbreak))) (utt.relation.items utt 'Word))
    """
    assert festival(tmp_path, script)[:5] == ["NB", "B", "NB", "B", "NB"]


@needs("wagon_test")
@pytest.mark.parametrize("learner", [cl.C45Classifier(grouping=True), cl.RuleClassifier()])
def test_wagon_test_agrees_with_a_learned_model(tmp_path, learner):
    data = cl.read_dataset(EXAMPLE)
    fields = [
        f"({f.name} {' '.join(map(scheme, f.values)) or 'float'})"
        for f in (data.schema.target, *data.schema.features)
    ]
    rows = [[data.classes[0], *record.values()] for record in data.records()]
    (tmp_path / "desc").write_text(f"({' '.join(fields)})")
    (tmp_path / "data").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    (tmp_path / "tree").write_text(to_festival(learner.fit(data)))
    command = ["wagon_test", "-desc", "desc", "-data", "data", "-tree", "tree", "-predict_val"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert output.split() == list(map(scheme, learner.predict(data)))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("if pos = n: a", {"feature_names": {"pso": "gpos"}}, "no feature 'pso'.*mean 'pos'"),
        ("if pos = n: a", {"feature_names": {"pos": 1}}, "not a string"),
        ("if pos = n: a", {"feature_names": ["gpos"]}, "must be a dict"),
        ("if pos = n: a", {"variable": "two words"}, "variable must be a name"),
        ("if words has so: a", {}, "text feature 'words'"),
        ("if n.lisp_pos = n: a", {}, "as a function"),
        ('if pos = "\\u0000": a', {}, "null character"),
        ('if pos in {1, "1"}: a', {}, "cannot tell 1 from '1'"),
    ],
)
def test_what_festival_cannot_do_is_refused(text, options, message):
    with pytest.raises(cl.CuelearnError, match=message):
        to_festival(cl.parse_model(text + "\ndefault b"), **options)


@pytest.mark.slow
def test_rules_that_unfold_into_a_huge_tree_are_shared_in_scheme():
    rules = [f"if a{n} > 0 and b{n} > 0 then yes" for n in range(30)]
    model = cl.parse_model("\n".join([*rules, "default no"]))
    assert len(to_festival(model, variable="cart")) < 200 * len(rules)
    with pytest.raises(cl.ModelError, match="name a variable"):
        to_festival(model)


def test_shares_near_zero_are_left_out_and_silence_is_a_symbol():
    text = "if x = a then _epsilon_ [_epsilon_: 5000, k: 1]\nelse k [k: 9, _epsilon_: 1]"
    lines = to_festival(cl.parse_model(text)).splitlines()
    assert lines[1:] == [" (((_epsilon_ 0.9998) _epsilon_))", ' (((_epsilon_ 0.1) ("k" 0.9) "k")))']
