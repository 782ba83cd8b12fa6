"""A scorecard as a model: its sums, its text and its pictures."""

import math

import numpy as np
import pytest
from hypothesis import given

import cuelearn as cl
from cuelearn import export
from cuelearn.cli import main
from tests.models.strategies import records_for, scorecards

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")

CARD = """\
start with cue -1.2
start with word 0
if token in {but, so} then cue +2.4
if (token = "and") and (next in {i, we}) then cue +1.6
if pause > 0.2 then cue -0.7"""


def test_points_add_up_to_log_odds():
    card = cl.parse_model(CARD)
    record = {"token": "so", "next": None, "pause": 0.5}
    assert card.rank(record)[0] == ("cue", pytest.approx(1 / (1 + math.exp(-0.5))))
    explanation = card.explain(record)
    assert explanation.weights == (2.4, -0.7, -1.2)
    assert "by: if token in {but, so} then cue +2.4" in str(explanation)
    assert (str(card), card.n_terms) == (CARD, 3)


@given(scorecards())
def test_a_table_a_record_the_text_and_the_file_agree(tmp_path_factory, card):
    records = records_for(card)
    expected = card.predict(records).tolist()
    assert [card.predict_one(record) for record in records] == expected
    assert cl.parse_model(str(card), card.schema).predict(records).tolist() == expected
    cl.save_model(card, path := tmp_path_factory.mktemp("card") / "card.json")
    assert np.array_equal(cl.load_model(path).predict_proba(records), card.predict_proba(records))


def test_the_data_supply_a_class_that_has_no_points():
    data = cl.Dataset.from_table({"x": [0, 1, 1, 1]}, ["no", "yes", "yes", "no"])
    text = "start with yes -1\nif x > 0 then yes +2"
    card = cl.parse_model(text, data).recount(data)
    assert card.predict(data).tolist() == ["no", "yes", "yes", "yes"]
    assert (card.coverage, card.feature_importances) == ((0.75,), {"x": 1})
    with pytest.raises(cl.ModelError, match="only one class"):
        cl.parse_model(text)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("if pause > 1 then cue", "lines have points"),
        ("default cue", "lines have points"),
        ("start with cue 2", "two starts"),
        ("if pause > 1 then cue +1e9", "at most 1,000,000 points"),
    ],
)
def test_a_slip_is_named(line, cause):
    with pytest.raises(cl.ModelError, match=f"line 6.*{cause}"):
        cl.parse_model(f"{CARD}\n{line}")


def test_it_is_drawn_and_written_as_a_table(tmp_path):
    (tmp_path / "card.txt").write_text(CARD)
    card = cl.parse_model(CARD)
    bars = export.plot_rules(card).axes[0].patches
    assert [bar.get_width() for bar in bars] == [-1.2, 2.4, 1.6, -0.7]
    assert [b.get_width() for b in export.plot_rules(card, max_rules=1).axes[0].patches] == [2.4]
    for name in ("card.md", "card.tex", "card.png"):
        assert main(["export", str(tmp_path / "card.txt"), "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / "card.tex").read_text() == export.to_table(card).to_latex()
    assert "+2.4" in (tmp_path / "card.md").read_text()
    with pytest.raises(cl.ModelError, match="cannot add up"):
        export.to_festival(card)


def test_rules_are_listed_with_their_intervals():
    rules = cl.parse_model("if x > 1 then a [a: 8, b: 2]\ndefault b [b: 5]")
    first, default = export.to_table(rules).to_records()
    assert (first["if"], first["cases"], default["if"]) == ("x > 1", 10, "otherwise")
    assert (first["low"], first["high"]) == pytest.approx((0.490, 0.943), abs=0.001)
    assert len(export.plot_rules(rules).axes[0].lines) == 4


@pytest.mark.parametrize(
    "line", ["smoothing: 8", "class weights: [b: 9]", "conflicts: first rule wins"]
)
def test_a_setting_that_would_do_nothing_is_refused(line):
    with pytest.raises(cl.ModelError, match=r"line 3.*no such line"):
        cl.parse_model(f"start with b 0\nif x != u then a +1.2\n{line}")


def test_a_misspelt_class_does_not_become_a_new_one():
    with pytest.raises(cl.ModelError, match=r"line 3.*'pp' has no 'start with'"):
        cl.parse_model("start with NP 0\nstart with PP -1\nif verb = tell then pp -2")
