import re
from pathlib import Path

import pytest

import cuelearn as cl

BOTH = {"tree": cl.TreeClassifier(), "rules": cl.RuleClassifier()}
TREE = {"tree": cl.TreeClassifier()}
SETS = {"prosody": ("accent", "pause"), "place": ("position", "length")}
RULES = "if length <= 1 then discourse\ndefault sentential\n"


@pytest.fixture(autouse=True)
def files(folder):
    Path("sets.txt").write_text("# Two kinds\nprosody: accent, pause\n\nplace:position,length,\n")
    Path("rules.txt").write_text(RULES)


def test_evaluate_prints_the_comparison_and_each_report(run, cues):
    expected = cl.compare(BOTH, cues, folds=3, repeats=2)
    printed = run("evaluate", "cues.csv", "--folds", "3", "--repeats", "2")
    reports = [f"{name}: {expected[name].report()}" for name in BOTH]
    assert printed == "\n\n".join(["The target is 'usage'.", str(expected), *reports]) + "\n"


def test_the_seed_deals_the_folds(run, cues):
    expected = cl.compare(TREE, cues, random_state=5)
    assert str(expected) != str(cl.compare(TREE, cues))
    assert str(expected) in run("evaluate", "cues.csv", "--learner", "tree", "--seed", "5")


def test_a_test_set_is_read_in_the_terms_of_training(run):
    Path("train.csv").write_text("x,id,y\n" + "1,a,yes\nnone,b,no\nmany,c,no\n" * 3)
    Path("test.csv").write_text("Y;X\nyes;1\nno;1\n")
    printed = run("evaluate", "train.csv", "--test", "test.csv", "--ignore", "id")
    assert "tree: error 50.0%" in printed and "2 test rows" in printed


def test_a_hand_written_model_is_tested_on_the_last_column(run, fail, cues):
    expected = cl.evaluate(cl.parse_model(RULES), cues).report()
    assert run("evaluate", "cues.csv", "--model", "rules.txt") == expected + "\n"
    Path("t.csv").write_text("token,length\nnow,1\n")
    assert "of labels" in fail("evaluate", "t.csv", "--model", "rules.txt")
    Path("t.csv").write_text("length,usage\n1,discourse\n2,\n")
    assert "line 3: the label" in fail("evaluate", "t.csv", "--model", "rules.txt")


def test_compare_takes_feature_sets_a_baseline_and_a_test(run, cues):
    flags = "--feature-sets sets.txt --baseline rules.txt --significance paired-t --folds 3"
    baseline = cl.parse_model(RULES)
    expected = cl.compare(
        BOTH, cues, feature_sets=SETS, baseline=baseline, significance="paired_t", folds=3
    )
    printed = run("compare", "cues.csv", "--pairwise", *flags.split())
    assert printed == f"{expected}\n\n{expected.pairwise()}\n"
    printed = run("compare", "cues.csv", "--pairwise", *flags.split(), "--format", "csv")
    assert printed == expected.pairwise().to_csv()


def test_compare_adds_single_features_and_tokenized_sets(run, cues):
    flags = "--learner tree --features accent,pause --single --plus token -o out.csv"
    run("compare", "cues.csv", *flags.split())
    text = Path("out.csv").read_text()
    assert text.count("\ntree,") == 2 * (1 + len(cues.feature_names)) - 1
    assert 'tree,"accent, pause+",' in text and "tree,position+," in text


@pytest.mark.parametrize("form", ["markdown", "latex"])
def test_compare_ranks_over_several_files(run, cues, form):
    run("convert", "cues.csv", "b.arff")
    entrants = {**TREE, "rules.txt": cl.parse_model(RULES)}
    expected = cl.compare(entrants, {"cues.csv": cues, "b.arff": cues})
    flags = f"--learner tree --model rules.txt --format {form}"
    assert run("compare", "cues.csv", "b.arff", *flags.split()) == getattr(expected, f"to_{form}")()


def test_select_reports_the_search_and_saves_its_model(run, cues):
    search = cl.search_subsets(TREE["tree"], cues, prefer_root="position", max_features=2, folds=3)
    flags = "--prefer-root position --max-features 2 --folds 3 --save m.json --no-nested"
    assert run("select", "cues.csv", *flags.split()) == str(search).rpartition("\n\n")[0] + "\n"
    assert str(cl.load_model("m.json")) == str(search.model)


def test_select_gives_the_nested_estimate(run, cues):
    nested = cl.forward_search(TREE["tree"], cues, folds=3).estimate
    printed = run("select", "cues.csv", "--method", "forward", "--folds", "3")
    assert printed.endswith(f"inside each fold: {nested}.\n")


def test_select_works_within_each_feature_set(run, cues):
    expected = [
        f"Feature set: {name}\n\n{cl.rank_features(cues.select(names), by='gain_ratio')}\n"
        for name, names in SETS.items()
    ]
    flags = "--method rank --rank-by gain-ratio --feature-sets sets.txt"
    assert run("select", "cues.csv", *flags.split()) == "\n".join(expected)


def test_too_many_subsets_name_the_flags_that_help(fail):
    Path("t.csv").write_text(
        ",".join(f"x{n}" for n in range(31)) + "\n" + ("a," * 30 + "b\n" + "b," * 30 + "a\n") * 2
    )
    assert "--method forward, or set --max-features 4" in fail("select", "t.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("accent, pause\n", "line 1: expected a set's name"),
        ("a: pause\na: accent\n", "line 2: two sets"),
        ("# none\n", "no feature sets"),
        ("a: acent\n", "Did you mean 'accent'"),
    ],
)
def test_a_bad_file_of_feature_sets_is_one_line(fail, text, message):
    Path("sets.txt").write_text(text)
    assert message in fail("compare", "cues.csv", "--feature-sets", "sets.txt")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate cues.csv --folds 1", "folds"),
        ("evaluate cues.csv --jobs 0", "--jobs must be"),
        ("compare cues.csv ./cues.csv --pairwise", "take one FILE"),
        ("select cues.csv --method forward --prefer-root token", "needs --method subsets"),
        ("select cues.csv --feature-sets sets.txt --save m.json", "one feature set"),
    ],
)
def test_a_mistake_is_one_line(fail, command, message):
    assert message in fail(*command.split())


@pytest.mark.parametrize(
    "flags", ["--model m.txt", "--baseline m.txt", "--model m.txt --test n.csv"]
)
def test_a_model_that_has_numbers_for_categories_meets_learners(run, folder, flags):
    (folder / "n.csv").write_text("k,y\n" + "1,0\n2,1\n10,1\n" * 10)
    (folder / "m.txt").write_text("if k = 1 then 0\ndefault 1")
    printed = run("evaluate", "n.csv", "--nominal", "k", "--learner", "majority", *flags.split())
    assert re.search(r"m\.txt +0\.0%|Baseline.*: 0\.0%", printed)


def test_a_feature_named_class_is_not_taken_for_the_labels(run, folder):
    (folder / "n.csv").write_text("Class,survived\nfirst,yes\nthird,no\n")
    (folder / "m.txt").write_text("if Class = first then yes\ndefault no")
    assert run("evaluate", "n.csv", "--model", "m.txt").startswith("error 0.0%")


def test_nominal_accepts_the_labels_of_a_test_file_too(run, fail, folder):
    (folder / "n.csv").write_text("x,y\n1,a\n2,b\n")
    run("fit", "n.csv", "--save", "m.json")
    (folder / "n.csv").write_text("x,y\n1,a\n2,a.\n")
    assert "differ only in spelling" in fail("evaluate", "n.csv", "--model", "m.json")
    printed = run("evaluate", "n.csv", "--model", "m.json", "--nominal", "y")
    assert printed.startswith("error 50.0%")


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("evaluate cues.csv --folds 500", "500 folds need as many rows"),
        ("evaluate cues.csv --significance mcnemar --metric auc", "McNemar's test counts errors"),
        ("evaluate cues.csv --folds some", "argument --folds: expected a count or leave-one-out"),
        ("evaluate cues.csv --folds leave-one-out --repeats 2", "--repeats needs"),
        ("evaluate cues.csv --learner rules --default-class DM", "--default-class is 'DM'"),
        ("evaluate cues.csv --learner memory --text token", "--learner memory cannot"),
        ("size-curve cues.csv --plot sizes.docx", "--plot takes"),
        ("size-curve cues.csv --learner bayes", "this learner has no limit"),
        ("learning-curve cues.csv --sizes 500", "--sizes has 500"),
        ("select cues.csv --learner bayes --prefer-root length", "--prefer-root"),
    ],
)
def test_an_error_names_no_python_function(fail, command, start):
    assert fail(*command.split()).startswith(f"cuelearn: error: {start}")
