import csv
import io
import runpy
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import export
from cuelearn.cli import _predicting
from cuelearn.data.files import _rows

RULES = "if length = 1 then discourse\nif accent = L* then discourse\ndefault sentential\n"


@pytest.fixture
def model(cues):
    model = cl.C45Classifier().fit(cues).model_
    cl.save_model(model, "m.json")
    Path("rules.txt").write_text(RULES)
    return model


def table(text):
    return list(csv.reader(io.StringIO(text)))


def test_predictions_are_the_models_however_the_file_is_cut(run, model, cues, monkeypatch):
    printed = run("predict", "m.json", "cues.csv", "--keep", "token,pause")
    header, *rows = table(printed)
    assert header == ["token", "pause", "prediction", "P(discourse)", "P(sentential)"]
    assert [row[0] for row in rows] == [record["token"] for record in cues.records()]
    assert [row[2] for row in rows] == list(model.predict(cues))
    assert np.allclose(np.array(rows)[:, 3:].astype(float), model.predict_proba(cues), atol=1e-6)

    monkeypatch.setattr(_rows, "_MOST_CHARACTERS", 1)
    monkeypatch.setattr(_predicting, "_MOST_PROBABILITIES", 14)
    assert run("predict", "m.json", "cues.csv", "--keep", "token,pause", "-o", "out.csv") == ""
    assert Path("out.csv").read_text() == printed


def test_probabilities_stand_under_their_class_when_classes_are_declared_unsorted(run):
    Path("t.arff").write_text("@relation t\n@attribute x real\n@attribute y {z,a}\n@data\n1,z\n")
    run("fit", "t.arff", "--learner", "c45", "--save", "m.json")
    assert run("predict", "m.json", "t.arff") == "prediction,P(a),P(z)\nz,0,1\n"


def test_only_the_tested_columns_are_needed(run, fail, model):
    Path("t.csv").write_text("ACCENT;pause;Length;position\nH*;oops;1;\n")
    assert run("predict", "m.json", "t.csv", "--no-probabilities") == "prediction\ndiscourse\n"
    Path("t.csv").write_text("accent,lenght,position\nH*,1,1\n")
    assert "no column 'length'" in fail("predict", "m.json", "t.csv")


def test_a_file_without_rows_gives_only_a_header(run, model):
    Path("t.csv").write_text("accent,length,position\n")
    assert run("predict", "m.json", "t.csv") == "prediction,P(discourse),P(sentential)\n"


def test_mostly_unseen_values_get_one_warning(run, model):
    Path("t.csv").write_text("accent,length,position\n" + "high,2,1\n" * 3)
    assert len(table(run("predict", "m.json", "t.csv", warning="mostly unseen"))) == 4


def test_no_cell_is_a_formula(run):
    Path("m.txt").write_text('if x > 0 then "=1+1"\ndefault "@b"')
    Path("t.csv").write_text("x,+id\n1,-A1\n-1,-2\n")
    assert table(run("predict", "m.txt", "t.csv", "--keep", "+id")) == [
        ["'+id", "prediction", "P(=1+1)", "P(@b)"],
        ["'-A1", "'=1+1", "1", "0"],
        ["-2", "'@b", "0", "1"],
    ]


def test_a_fault_far_down_leaves_the_old_output_whole(fail, model, folder):
    Path("t.csv").write_text("accent,length,position\n" + "H*,1,1\n" * 200_000 + "H*,x,1\n")
    Path("out.csv").write_text("old")
    before = set(folder.iterdir())
    assert "line 200002" in fail("predict", "m.json", "t.csv", "-o", "out.csv")
    assert (Path("out.csv").read_text(), set(folder.iterdir())) == ("old", before)


def test_a_hand_written_model_reads_numbers_that_it_does_not_mention(run, model):
    Path("t.csv").write_text("length,accent\n2,L*\n3.0,H*\n")
    printed = run("predict", "rules.txt", "t.csv", "--no-probabilities")
    assert printed.split() == ["prediction", "discourse", "sentential"]


def test_what_show_prints_is_a_model(run, model):
    for flags in ([], ["--no-counts"]):
        Path("m.txt").write_text(run("show", "m.json", *flags))
        assert ("[" in Path("m.txt").read_text()) == (not flags)
        saved, shown = (
            run("predict", name, "cues.csv", "--no-probabilities") for name in ("m.json", "m.txt")
        )
        assert saved == shown


def test_importances(run, model):
    name, share = next(iter(model.feature_importances.items()))
    assert run("show", "m.json", "--importances").split()[2:4] == [name, f"{share:.1%}"]


def test_explanations_are_the_models(run, model, cues):
    expected = [f"row {n}: {model.explain(r)}\n" for n, r in enumerate(cues.records(), 1)]
    assert run("explain", "m.json", "cues.csv") == "".join(expected)
    assert run("explain", "m.json", "cues.csv", "--row", "7") == expected[6]
    record = {"length": 2, "position": 1, "accent": None}
    printed = run("explain", "m.json", "length=2", "position=1", "accent=?")
    assert printed == f"{model.explain(record)}\n"
    assert "length = 1" in run("explain", "rules.txt", "length=1", "accent=H*", "other=3")


@pytest.mark.parametrize(
    ("flags", "exporter", "options"),
    [
        ("-o out.dot", export.to_dot, {}),
        ("-o out.HTML --title Cues", export.to_html, {"title": "Cues"}),
        (
            "-o out.txt --format festival --rename length=n.len --variable t",
            export.to_festival,
            {"feature_names": {"length": "n.len"}, "variable": "t"},
        ),
    ],
)
def test_exports_are_the_librarys(run, model, flags, exporter, options):
    run("export", "m.json", *flags.split())
    assert Path(flags.split()[1]).read_text("utf-8").strip() == exporter(model, **options).strip()


def test_a_hand_written_model_exports(run, model):
    Path("rules.py").write_text(run("export", "rules.txt", "--format", "python"), "utf-8")
    assert runpy.run_path("rules.py")["predict"]({"length": 3, "accent": "L*"}) == "discourse"
    run("export", "rules.txt", "-o", "rules.json")
    assert str(cl.load_model("rules.json")) == str(cl.parse_model(RULES))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict cues.csv m.json", "cues.csv: line 1"),
        ("predict cut.json cues.csv", "cut.json: line"),
        ("predict m.json cues.csv --keep tokn", "Did you mean 'token'"),
        ("explain m.json cues.csv --row 121", "only 1 to 120"),
        ("explain m.json lenght=1", "Did you mean 'length'"),
        ("explain m.json length=2", "no key 'position'; write ? for"),
        ("explain m.json length=two", "not a number"),
        ("explain m.json length=1 length=2", "twice"),
        ("explain m.json length=1 2", "NAME=VALUE"),
        ("explain bayes.json cues.csv", "a tree, a rule set or a scorecard"),
        ("export m.json", "Pass --format"),
        ("export m.json --format dot --title T", "--title needs --format html"),
    ],
)
def test_a_mistake_is_one_line(fail, model, cues, command, message):
    Path("cut.json").write_text(Path("m.json").read_text()[:200])
    cl.save_model(cl.BayesClassifier().fit(cues).model_, "bayes.json")
    assert message in fail(*command.split())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict m.json cues.csv -o ./cues.csv", "would replace"),
        ("predict m.json cues.csv -o m.json", "would replace"),
        ("fit cues.csv --save cues.csv", "would replace"),
        ("convert cues.csv cues.csv --ignore pause", "would replace"),
        ("select cues.csv --save out -o out", "would replace"),
        ("fit cues.csv --save -", "Name a file"),
        ("predict m.json cues.csv -o out.xlsx", "the output is text"),
        ("predict m.json cues.csv --keep token,token", "two columns 'token'"),
        ("fit m.json", "cannot be read as a table"),
        ("explain m.json length=1 --row 2", "--row is for a table"),
    ],
)
def test_a_mistaken_command_changes_no_file(model, fail, folder, command, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in fail(*command.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_tsv_file_gets_tabs_and_kept_columns_match_in_any_case(model, run):
    run("predict", "m.json", "cues.csv", "--keep", "Token", "--no-probabilities", "-o", "out.TSV")
    assert Path("out.TSV").read_text().startswith("Token\tprediction\nnow\tdiscourse\n")


def test_a_typed_record_is_read_as_a_row_of_a_file_is(model, run):
    typed = run("explain", "m.json", "Length = 0,5", "--decimal", ",")
    assert typed == run("explain", "m.json", "length=0.5")


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("x0,x1\n,\n0,1\n\n,\n3,1\n,\n", []),
        (",\n0,1\n,\n3,1\n,\n", ["--no-header"]),
        ('x0\n\n0\n""\n3\n""\n\n', []),
    ],
)
def test_predictions_line_up_with_rows_whose_cells_are_all_empty(run, content, flags):
    Path("m.txt").write_text("if x0 > 1 then high\nif x0 <= 1 then low\ndefault none")
    Path("t.csv").write_text(content)
    printed = run("predict", "m.txt", "t.csv", "--no-probabilities", *flags)
    assert printed.split()[1:] == ["none", "low", "none", "high", "none"]
    assert run("explain", "m.txt", "t.csv", "--row", "4", *flags).startswith("row 4: high")
