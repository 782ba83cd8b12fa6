"""Trees whose else branch takes unknown and unseen values, and rows that fork."""

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.models import _tree_routing

TEXT = """\
if word in {now, well} then
    if position <= 1 then cue  [cue: 9, plain: 1]
    else plain  [plain: 5]
elseif words has any of {so, well} then cue  [cue: 4]
elseif word has no value then other  [other: 2]
else plain  [plain: 20, cue: 1]
unknown values: take else
smoothing: 8"""
DATA = cl.Dataset.from_table(
    {"word": ["now", "well", "so"], "position": [1, 2, 3], "words": ["so", "well", "x"]},
    ["cue", "plain", "other"],
    text=["words"],
)


@pytest.mark.parametrize("schema", [None, DATA])
def test_else_takes_unknown_and_unseen_values(schema):
    tree = cl.parse_model(TEXT, schema)
    table = {
        "word": ["now", "now", "zebra", None, None],
        "position": [1, None, 1, 1, 1],
        "words": ["", "", None, "oh well", None],
    }
    expected = ["cue", "plain", "plain", "cue", "other"]
    records = [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
    assert tree.predict(table).tolist() == list(map(tree.predict_one, records)) == expected
    assert tree.predict_proba(table).min() > 0
    assert (str(tree), tree.n_leaves, tree.depth) == (TEXT, 5, 3)
    assert tree.explain(records[1]).notes == ("position is unknown, so it took the else branch.",)


def test_without_the_line_an_unknown_value_takes_every_branch():
    text = "if x <= 1 then\n  if y = a then p [p: 9]\n  else q [q: 1]\nelse q [q: 1]"
    record = {"x": 1, "y": None}
    assert cl.parse_model(text).predict_one(record) == "p"
    assert cl.parse_model(text + "\nunknown values: take else").predict_one(record) == "q"


def test_the_new_words_are_still_ordinary_values():
    text = "if x is missing then\n unknown\nif y has any then smoothing\ndefault no"
    assert [str(rule) for rule in cl.parse_model(text).rules] == [
        "if x = missing then unknown",
        "if y has any then smoothing",
    ]


@pytest.mark.parametrize("line", ["unknown values: fork", "smoothing: -1", "smoothing: 1"])
def test_a_bad_or_repeated_setting_is_refused_with_its_line(line):
    with pytest.raises(cl.ModelError, match="line 9") as caught:
        cl.parse_model(f"{TEXT}\n{line}")
    assert caught.value.line == 9


def test_a_new_word_satisfies_a_negation_read_with_data():
    rules = cl.parse_model("if word != now then cue\ndefault plain", DATA)
    assert rules.predict({"word": ["zebra", "now", None]}).tolist() == ["cue", "plain", "plain"]


@pytest.mark.filterwarnings("error")
def test_a_short_tag_is_no_typo_of_another():
    rules = cl.parse_model("if pos = vb then verb\nif word = speak then verb\ndefault other")
    assert rules.predict_one({"pos": "vbd", "word": "speaks"}) == "other"


@pytest.mark.parametrize("parts_at_once", [7, 10**6])
def test_rows_that_fork_widely_get_what_each_gets_alone(monkeypatch, parts_at_once):
    monkeypatch.setattr(_tree_routing, "_PARTS_AT_ONCE", parts_at_once)
    rng = np.random.default_rng(0)
    lines = []
    for word in range(40):
        a, b = rng.integers(1, 9, 2)
        lines += [f"elseif word = w{word} then"]
        lines += [f"  if x <= {word % 5} then a [a: {a}, b: 1]", f"  else b [b: {b}]"]
    tree = cl.parse_model("\n".join(lines).removeprefix("else"))
    records = [{"word": word, "x": x} for word in (None, "w3") for x in (0, 2, 9, None)] * 3
    expected = [[dict(tree.rank(record))[label] for label in "ab"] for record in records]
    assert np.allclose(tree.predict_proba(records), expected)
