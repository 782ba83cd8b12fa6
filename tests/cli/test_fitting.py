import pytest

import cuelearn as cl
from cuelearn.cli import main
from cuelearn.cli._learners import _SETTINGS, LEARNERS, match_default_class


def test_the_demo_prints_two_models_and_their_errors(run):
    printed = run("demo")
    data = cl.discourse.cue_phrase_sample()
    for learner in (cl.TreeClassifier(), cl.RuleClassifier(default_class="sentential")):
        assert str(learner.fit(data).model_) in printed
        assert f"{cl.cross_validate(learner, data).error:.1%}" in printed
    assert "majority class" in printed and "model-labelled" in printed
    assert '"false"' not in printed  # Litman's value for "no mark" would read like the boolean


@pytest.mark.parametrize(
    ("flags", "learners"),
    [
        ("", [cl.TreeClassifier(), cl.RuleClassifier()]),
        ("--no-prune", [cl.TreeClassifier(), cl.RuleClassifier(prune=False)]),
        (
            "--learner c45 --grouping --min-cases 1 --confidence 0.9 --criterion gain",
            [cl.C45Classifier(grouping=True, min_cases=1, confidence=0.9, criterion="gain")],
        ),
        (
            "--learner rules --conflict first --no-negation --max-conditions 1 --seed 3",
            [cl.RuleClassifier(conflict="first", negation=False, max_conditions=1, random_state=3)],
        ),
        ("--learner c45rules,c45", [cl.C45RulesClassifier(), cl.C45Classifier()]),
    ],
)
def test_fit_prints_the_models_that_the_library_learns(run, cues, flags, learners):
    sections = run("fit", "cues.csv", *flags.split()).strip().split("\n\n")
    texts = [section.partition("\n")[2] for section in sections]
    assert texts == [str(learner.fit(cues).model_) for learner in learners]


def test_every_plain_setting_is_a_flag():
    settings = {name for make in LEARNERS.values() for name in make().get_params(deep=False)}
    assert settings - {*_SETTINGS, "metric"} <= {
        "random_state",
        "knowledge",
        "first",
        "final",
        "folds",
    }


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_is_saved_and_shown(run, cues, name):
    printed = run("fit", "cues.csv", "--learner", name, "--save", "m.json")
    expected = LEARNERS[name]().fit(cues).predict_proba(cues)
    assert (cl.load_model("m.json").predict_proba(cues) == expected).all()
    assert run("show", "m.json") == printed


@pytest.mark.parametrize(("flags", "kind"), [("", cl.Tree), ("--learner rules", cl.RuleSet)])
def test_the_tree_is_saved_unless_another_learner_is_named(run, flags, kind):
    run("fit", "cues.csv", "--save", "m.json", *flags.split())
    assert isinstance(cl.load_model("m.json"), kind)


def test_columns_take_their_roles(run):
    roles = "--target accent --group token --nominal position --ignore pause,usage --ignore length"
    run("fit", "cues.csv", "--save", "m.json", *roles.split())
    schema = cl.load_model("m.json").schema
    assert [(f.name, f.kind) for f in (*schema.features, schema.target)] == [
        (name, "nominal") for name in ("position", "preceding", "accent")
    ]


def test_the_default_class_takes_the_type_of_the_labels():
    rules = cl.RuleClassifier(default_class="true")
    match_default_class({"rules": rules}, cl.Dataset.from_table({"x": [1, 2]}, [True, False]))
    assert rules.default_class is True


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit", "required: FILE. See 'cuelearn fit --help'"),
        ("fix cues.csv", "invalid choice"),
        ("fit cues.csv --prun", "unrecognized"),
        ("fit absent.csv", "absent.csv: cannot be read"),
        ("fit cues.csv --target Usage", "Did you mean 'usage'"),
        ("fit cues.csv --learner tre", "Did you mean 'tree'"),
        ("fit cues.csv --save m.json --conflict first", "Pass --learner rules"),
        ("fit cues.csv --learner c45 --confidence 25", "--confidence must be a number above 0"),
        ("fit cues.csv --seed -1", "--seed must be"),
        ("fit cues.csv --k 3", "Pass --learner memory"),
        ("fit cues.csv --learner tree,rules --save m.json", "--save takes one learner"),
        ("fit cues.csv --save absent/m.json", "cannot be written"),
        ("convert cues.csv cues.txt", "must end in .arff"),
    ],
)
def test_a_mistake_is_one_line(fail, command, message):
    assert message in fail(*command.split())


@pytest.mark.parametrize("name", ["t.arff", "t.TSV", "t.csv"])
def test_a_converted_table_is_the_same_table(run, cues, name):
    run("convert", "cues.csv", name)
    converted = cl.read_dataset(name)
    assert (converted.schema, converted.records()) == (cues.schema, cues.records())
    assert list(converted.labels) == list(cues.labels)


def test_a_model_is_saved_though_standard_output_is_closed(folder, monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    assert main(["fit", "cues.csv", "--save", "m.json"]) == 0
    assert (folder / "m.json").exists()


def test_advice_names_flags_and_not_python(run, fail, folder):
    assert "--learner 'tree'" in fail("fit", "cues.csv", "--text", "token", "--learner", "c45")
    assert "--learner 'stacked'" in fail(
        "fit", "cues.csv", "--text", "token", "--learner", "memory"
    )
    assert "None" not in fail("fit", "cues.csv", "--seed", "-1")
    (folder / "m.txt").write_text("default a")
    assert "recount" not in fail("show", "m.txt", "--importances")
