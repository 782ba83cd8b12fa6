"""The flags for measures and error analysis, and the commands for curves and statistics."""

import csv
import io
from pathlib import Path

import pytest

import cuelearn as cl

TREE = cl.TreeClassifier()
EVALUATE = ("evaluate", "cues.csv", "--learner", "tree", "--folds", "3")
CODERS = "item,ann,bob\n1,a,a\n2,b,b\n3,a,\n4,b,a\n5,odd,odd\n"


@pytest.fixture(scope="module")
def estimate(cues):
    return cl.cross_validate(TREE, cues, folds=3)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_each_analysis_prints_what_python_gives(run, estimate):
    flags = "--measures --errors-by token,pause --bins 3 --stability --format markdown"
    printed = run(*EVALUATE, *flags.split(), "--together", "accent,pause", "--effects", "length")
    by_token, by_pause = estimate.errors_by("token"), estimate.errors_by("pause", bins=3)
    factors = estimate.importance([["accent", "pause"]]), estimate.effects("length")
    for result in (estimate.measures(), by_token, by_pause, estimate.stability(), *factors):
        assert result.to_markdown() in printed


def test_mistakes_count_rows_from_one(run, estimate):
    found = rows_of(run(*EVALUATE, "--mistakes", "3", "--format", "csv"))
    expected = estimate.mistakes(3).to_records()
    assert [(int(r["row"]), r["rule"]) for r in found] == [
        (r["row"] + 1, r["rule"]) for r in expected
    ]


def test_probabilities_are_the_held_out_ones(run, estimate):
    found = [float(row["P(discourse)"]) for row in rows_of(run(*EVALUATE, "--probabilities"))]
    assert found == estimate.probabilities[:, 0].tolist()


def test_a_test_file_keeps_its_groups(run):
    Path("rules.txt").write_text("if length <= 1 then discourse\nelse sentential")
    grouped = cl.read_dataset("cues.csv", group="token")
    expected = cl.evaluate(cl.parse_model(Path("rules.txt").read_text()), grouped)
    flags = ("--model", "rules.txt", "--group", "token", "--errors-by", "token")
    assert run("evaluate", "cues.csv", *flags) == (
        f"{expected.report()}\n\n{expected.errors_by('token')}\n"
    )


def test_a_report_has_the_model_the_measures_the_groups_and_the_mistakes(run):
    Path("t.csv").write_text(Path("cues.csv").read_text().replace("now", "<b>now"))
    run("evaluate", "t.csv", "--learner", "tree", "--group", "token", "--report", "page.html")
    page = Path("page.html").read_text("utf-8")
    for part in ("the model", "log loss", "errors by token", "the worst mistakes", "&lt;b&gt;now"):
        assert part in page
    for part in ("The data", "tree: importance", "effects of position", "Cramér", "<img"):
        assert part in page
    assert f"Made by TreeClassifier() in cuelearn {cl.__version__}." in page
    assert "<b>now" not in page


def test_a_comparison_takes_a_metric_and_a_caption(run, cues):
    flags = "--learner tree --folds 3 --metric macro-f1 --caption A&B --label tab:a -o t.tex"
    run("compare", "cues.csv", *flags.split())
    expected = cl.compare({"tree": TREE}, cues, folds=3, metric="macro_f1")
    assert Path("t.tex").read_text("utf-8") == expected.to_latex(caption="A&B", label="tab:a")


def test_a_distance_and_a_measure_have_their_own_flags(run, cues):
    flags = "--learner memory --folds 3 --distance mvdm --metric kappa"
    memory = {"memory": cl.MemoryClassifier(metric="mvdm")}
    expected = cl.compare(memory, cues, folds=3, metric="kappa")
    assert run("compare", "cues.csv", *flags.split()) == f"{expected}\n"


def test_a_search_takes_a_metric(run, cues):
    flags = "--method forward --learner tree --folds 3 --metric auc --format csv --no-nested"
    expected = cl.forward_search(TREE, cues, folds=3, metric="auc")
    found = rows_of(run("select", "cues.csv", *flags.split()))
    assert [float(row["auc"]) for row in found] == [step.auc for step in expected.steps.values()]


def test_keyed_learners_are_judged_against_each_keys_majority(run):
    Path("t.csv").write_text("word,x,y\n" + "a,1,a1\na,1,a1\na,1,a2\nb,1,b1\n" * 10)
    printed = run("evaluate", "t.csv", "--per-key", "word", "--folds", "2")
    assert "Baseline (majority class of each word): 25.0%" in printed
    assert "indistinguishable" in printed


def test_the_curves(run, cues):
    flags = ("cues.csv", "--folds", "3", "--sizes", "2,40")
    assert run("size-curve", *flags) == f"{cl.size_curve(TREE, cues, [2, 40], folds=3)}\n"
    curve = cl.learning_curve({"tree": TREE}, cues, sizes=[2, 40], folds=3, metric="kappa")
    printed = run("learning-curve", *flags, "--learner", "tree", "--metric", "kappa")
    assert printed == f"{curve}\n"
    coverage = cl.label_coverage(cues, sizes=[1, 3], random_state=2)
    assert run("label-coverage", "cues.csv", "--sizes", "1,3", "--seed", "2") == f"{coverage}\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["size-curve", "compare", "evaluate", "evaluate --importance", "evaluate --effects pause"],
)
def test_a_result_is_drawn(run, command):
    pytest.importorskip("matplotlib")
    run(*command.split(), "cues.csv", "--learner", "tree", "--folds", "2", "--plot", "a.png")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_crosstab_and_describe(run, cues):
    expected = cl.crosstab(cues, "pause", "usage", bins=3)
    assert run("crosstab", "cues.csv", "pause", "usage", "--bins", "3") == f"{expected}\n"
    assert run("describe", "cues.csv", "--target", "usage") == f"{cl.describe(cues)}\n"
    assert len(rows_of(run("describe", "cues.csv", "--format", "csv"))) == 7


def test_agreement_and_merging(run, fail):
    Path("c.csv").write_text(CODERS)
    printed = run("agreement", "c.csv", "--ignore", "item")
    assert "4      75.0%" in printed and "1 item" in printed
    merge = ("agreement", "c.csv", "--coders", "ann,bob", "--merge")
    assert "--min-judges 1" in fail(*merge)
    merged = rows_of(run(*merge, "--min-judges", "2"))
    assert [row["label"] for row in merged] == ["a", "b", "unknown", "unknown", "odd"]
    merged = rows_of(run(*merge, "--min-judges", "1", "--unknown", "x", "--ambiguous", "odd"))
    assert [row["label"] for row in merged] == ["a", "b", "a", "x", "x"]
    assert "no label in common" in fail("agreement", "c.csv")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate cues.csv --errors-by tokn", "Did you mean 'token'"),
        ("evaluate cues.csv --errors-by token --bins 3", "needs a numeric column"),
        ("evaluate cues.csv --mistakes -1", "--mistakes must be"),
        ("evaluate cues.csv --mistakes 1 --measures --format csv", "CSV holds one table"),
        ("evaluate cues.csv --effects pase", "Did you mean 'pause'"),
        ("evaluate cues.csv --plot a.png", "one picture"),
        ("evaluate cues.csv -o a.html", "pass --report"),
        ("describe cues.csv -o a.json", "pass --format"),
        ("evaluate cues.csv --caption x", "--format markdown or latex"),
        ("evaluate cues.csv --test cues.csv --significance paired-t", "--significance 'mcnemar'"),
        ("evaluate cues.csv --report cues.csv", "would replace"),
        ("size-curve cues.csv --learner bayes", "--setting"),
        ("learning-curve cues.csv --sizes 1,x", "whole numbers"),
        ("agreement cues.csv --coders token", "two coders"),
        ("agreement cues.csv --unknown x", "needs --merge"),
    ],
)
def test_a_mistake_is_one_line(fail, command, message):
    assert message in fail(*command.split())
