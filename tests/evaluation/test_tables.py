import csv
import io
import json
import pickle
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.evaluation import Grid, Tabular
from tests.evaluation.tables import cues

TREE = cl.C45Classifier()
RESULTS = {
    "estimate": lambda: cl.cross_validate(TREE, cues()),
    "comparison": lambda: cl.compare(TREE, cues(), significance="mcnemar"),
    "pairwise": lambda: cl.compare([TREE, TREE], cues()).pairwise(),
    "ranked": lambda: cl.compare([TREE, TREE], [cues(), cues(seed=1)], folds=2),
    "subsets": lambda: cl.search_subsets(TREE, cues(), measure="estimated"),
    "forward": lambda: cl.forward_search(TREE, cues()),
    "measures": lambda: cl.cross_validate(TREE, cues()).measures(),
    "errors": lambda: cl.cross_validate(TREE, cues()).errors_by("position"),
    "mistakes": lambda: cl.cross_validate(TREE, cues()).mistakes(5),
    "stability": lambda: cl.cross_validate(TREE, cues(), folds=2).stability(),
    "crosstab": lambda: cl.crosstab(cues(), "position", "class"),
    "sizes": lambda: cl.size_curve(TREE, cues(), [1, 2], folds=2, metric="auc"),
    "confusions": lambda: cl.cross_validate(TREE, cues(sample_weight=[0.1] * 120)).confusions(),
    "importance": lambda: cl.cross_validate(TREE, cues(), folds=2).importance(),
    "effects": lambda: cl.cross_validate(TREE, cues(), folds=2).effects("pause"),
    "description": lambda: cl.describe(cues()),
    "ranking": lambda: cl.rank_features(cues()),
    "curve": lambda: cl.learning_curve(TREE, cues(), sizes=[10, 50]),
    "coverage": lambda: cl.label_coverage(cues()),
    "agreement": lambda: cl.coder_agreement(list("aab"), list("abb")),
}


class Sample(Tabular):
    def __init__(self, *names):
        self.names = names

    def to_records(self):
        return [{"name": name, "rate": -0.5, "size": None} for name in self.names]

    def _blocks(self):
        rows = [[name, f"{9 + number}%"] for number, name in enumerate(self.names)]
        return ["Title", Grid(["name", "rate"], rows, most_on_screen=3)]


def cells_of(html):
    return [cell.text for cell in ElementTree.fromstring(html).iter("td")]


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_has_every_form(make, tmp_path):
    result = pickle.loads(pickle.dumps(make()))
    records = result.to_records()
    assert {type(value) for record in records for value in record.values()} <= {
        str, int, float, bool, tuple, type(None)
    }  # fmt: skip
    json.dumps(records, allow_nan=False)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    for record, row in zip(records, rows, strict=True):
        assert list(row) == list(record)
        assert all(float(row[key]) == v for key, v in record.items() if isinstance(v, float))

    def figures(text):
        return re.findall(r"\d+\.\d+", text)

    shown = figures(Tabular.__str__(result))
    assert shown
    assert shown == figures(result._repr_html_())
    assert shown == figures(result.to_markdown()) == figures(result.to_latex())
    for form in (result.to_csv, result.to_markdown, result.to_latex):
        assert form(tmp_path / "saved") == (tmp_path / "saved").read_text("utf-8")


def test_each_form_in_full():
    sample = Sample("now", "well")
    assert str(sample) == repr(sample) == "Title\n\nname  rate\nnow     9%\nwell   10%"
    assert sample.to_csv() == "name,rate,size\nnow,-0.5,\nwell,-0.5,\n"
    assert sample.to_markdown().splitlines() == [
        "Title",
        "",
        "| name | rate |",
        "| :--- | ---: |",
        "| now  |   9% |",
        "| well |  10% |",
    ]
    assert sample.to_latex().splitlines()[2:] == [
        r"\begin{tabular}{lr}",
        r"\hline",
        r"name & rate \\",
        r"\hline",
        r"now  &  9\% \\",
        r"well & 10\% \\",
        r"\hline",
        r"\end{tabular}",
    ]


def test_a_caption_stays_text_and_makes_a_float():
    sample = Sample("now")
    assert sample.to_markdown(caption="5% *off*").splitlines()[:4] == [
        *("Title", "", r"Table: 5% \*off\*", "")
    ]
    lines = sample.to_latex(caption="5% }\n", label="tab:cue_words").splitlines()
    assert lines[:4] == [
        *(r"\begin{table}", r"\centering"),
        *(r"\caption{5\% \}\textbackslash{}n}\label{tab:cue_words}", "Title"),
    ]
    assert lines[-2:] == [r"\end{tabular}", r"\end{table}"]
    with pytest.raises(cl.SettingError, match="label must be"):
        sample.to_latex(caption="a", label="}")
    with pytest.raises(cl.SettingError, match="needs a caption"):
        sample.to_latex(label="a")


@pytest.mark.parametrize("n_data_sets", [1, 2, 7])
@pytest.mark.parametrize("sets", [None, {"one": ["accent"], "two": ["position"]}])
def test_the_baseline_and_the_verdicts_are_in_the_table_itself(n_data_sets, sets):
    data = cues(200) if n_data_sets == 1 else [cues(200)] * n_data_sets
    result = cl.compare(TREE, data, feature_sets=sets, folds=np.arange(200) % 5)
    table = "\n".join(line for line in result.to_markdown().splitlines() if line.startswith("|"))
    error = f"{result.to_records()[0]['baseline_error']:.1%}"
    assert "baseline (majority class)" in table and table.count(error) >= n_data_sets
    assert len(re.findall(r"better|\d \+ ", table)) >= n_data_sets


def test_wide_and_combining_characters_line_up():
    lines = str(Sample("談話標", "e\u0301")).splitlines()
    assert lines[2:] == ["name    rate", "談話標    9%", "e\u0301        10%"]


def test_a_screen_shows_the_first_rows_and_a_document_all():
    sample = Sample(*"vwxyz")
    assert str(sample).endswith("x      11%\n\n... and 2 more; to_records() has them all.")
    assert len(cells_of(sample._repr_html_())) == 6
    assert "| z " in sample.to_markdown()


@pytest.mark.parametrize(
    ("name", "markdown", "latex"),
    [
        ("<script>&", r"\<script\>\&", r"\textless{}script\textgreater{}\&"),
        ("a|b", r"a\|b", r"a\textbar{}b"),
        ("[x](y)", r"\[x\](y)", "{[}x{]}(y)"),
        ("H*_$x$", r"H\*\_\$x\$", r"H{*}\_\$x\$"),
        ("a--b", r"a-\-b", "a-{-}b"),
        (
            '"x^2^"',
            r"\"x\^2\^\"",
            r"\texttt{\char34}x\textasciicircum{}2\textasciicircum{}\texttt{\char34}",
        ),
        ("!`'", r"!\`\'", r"!\textasciigrave{}\textquotesingle{}"),
        ("trib_pos", "trib_pos", r"trib\_pos"),
        (r"\input{x}", r"\\input{x}", r"\textbackslash{}input\{x\}"),
    ],
)
def test_a_users_text_stays_text(name, markdown, latex):
    sample = Sample(name)
    assert cells_of(sample._repr_html_())[0] == name
    assert sample.to_markdown().splitlines()[-1].startswith(f"| {markdown} ")
    assert sample.to_latex().splitlines()[-3].startswith(f"{latex} ")


def test_control_characters_are_spelled_out_and_formulas_neutralised():
    assert str(Sample("a\n\x1b[0m")).splitlines()[-1].startswith(r"a\n\x1b[0m")
    names = "=1+1", ("@x", "y"), "a\rb", 'a\n"b",'
    rows = csv.DictReader(io.StringIO(Sample(*names).to_csv(), newline=""))
    assert [row["name"] for row in rows] == ["'=1+1", "'@x, y", "a\nb", names[3]]


def test_a_paragraph_does_not_become_a_markdown_list():
    sets = cl.single_feature_sets(cues())
    text = cl.compare(cl.MajorityClassifier(), cues(), feature_sets=sets, folds=2).to_markdown()
    assert "\n\n\\+ better than" in text


def test_csv_has_every_key_and_a_header_even_without_rows():
    assert cl.Table([{"a": 1}, {"b": True, "a": 2}], []).to_csv() == "a,b\n1,\n2,True\n"
    model = cl.parse_model("always a")
    assert cl.diff_models(model, model, {"x": [1]}).to_csv().startswith("row,old,new,")
    assert cl.evaluate(model, {"x": [1]}, ["a"]).mistakes().to_csv().endswith("rule,x\n")


def test_latex_draws_ipa_itself_and_says_what_other_scripts_need():
    text = Sample("ʃɛ̃", "čé").to_latex()
    assert r"\cueipa{ʃ}{\char83}\cueipa{ɛ̃}{\accent3\char69}" in text and "čé" in text
    assert "tipa10" in text and "XeLaTeX" not in text
    assert Sample("слово").to_latex().startswith("% This needs XeLaTeX")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_with_ipa_compiles_without_a_package(engine, tmp_path):
    if not shutil.which(engine) or subprocess.run(["kpsewhich", "tipa10.tfm"]).returncode:
        pytest.skip(f"needs {engine} and tipa")
    table = Sample("ˈt͡ʃʰã́ːŋ n̩ ma˥˩", '"--!`').to_latex(caption="[ʃ]")
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}", "utf-8"
    )
    subprocess.run([engine, "-interaction=batchmode", "t"], cwd=tmp_path, check=True)
    assert b"Missing character" not in (tmp_path / "t.log").read_bytes()


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_pandoc_reads_values_back_as_they_were():
    values = ["a---b", '"q"', "it's", "x^2^", "H~2~O", "a...", "1. a", "(a) b", "Table: x", "@c"]
    text = cl.Table([], [*values, Grid(["value"], [[value] for value in values])]).to_markdown()
    html = subprocess.check_output(["pandoc", "--wrap=none"], input=text, text=True)
    page = ElementTree.fromstring(f"<div>{html}</div>")
    assert [each.text for tag in ("p", "td") for each in page.iter(tag)] == values * 2
