import contextlib
import datetime
import random
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings

import cuelearn as cl
from cuelearn.models._files import from_json, to_json
from cuelearn.models.text._parser import parse_conditions, parse_rules
from tests.models import kinds
from tests.models.strategies import chain, models, records_for

TREE = """\
if composition = alone then discourse  [discourse: 9]
elseif composition != alone then
    if position <= 1.5 then
        if accent in {deaccented, L*} then discourse  [discourse: 12.5, sentential: 1]
        elseif accent in {H*, complex} then sentential  []
    elseif position > 1.5 then sentential  [sentential: 30, discourse: 2]"""

RULES = """\
if (2 <= position < 5) and (token not in {now, "and"}) then sentential  [sentential: 7]
if "the text" has well then discourse  [discourse: 20]
default discourse  [discourse: 5, sentential: 4]
conflicts: most accurate rule wins
unseen values: count as other values"""


@pytest.mark.parametrize("text", [TREE, RULES, "always yes", 'always ("a b", 1, true)  [(): 2]'])
def test_printed_text_reads_back_and_prints_the_same(text):
    assert str(cl.parse_model(text)) == text


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@settings(max_examples=150)
@given(models)
def test_a_parsed_model_predicts_as_its_source(model):
    records = records_for(model, unknowns=False)
    expected = [repr(label) for label in model.predict(records).tolist()]
    for text in (str(model), model.to_text(counts=False)):
        assert text.replace("\n", "").isprintable()
        for schema in (None, model.schema):
            parsed = cl.parse_model(text, schema)
            assert (type(parsed), parsed.size) == (type(model), model.size)
            assert [repr(label) for label in parsed.predict(records).tolist()] == expected
            assert [repr(parsed.predict_one(record)) for record in records] == expected


def test_counts_are_not_rounded_when_that_would_change_the_winner():
    text = "if x > 0: a [a: 1.001]\nif x > 0: b [b: 1.002]\ndefault a\nconflicts: most accurate"
    model = cl.parse_model(text)
    assert cl.parse_model(str(model)).predict_one({"x": 1}) == "b"
    assert "[b: 2]" in str(cl.parse_model(text.replace("1.002", "2.002")))


def test_without_counts_the_first_match_wins_outright():
    model = cl.parse_model("if x > 0 then b\nif x > 1 then a\ndefault a")
    assert model.rank({"x": 2}) == [("b", 1.0), ("a", 0.0)]


def test_a_deep_tree_prints_in_linear_space_and_reads_back():
    tree = chain(2000)
    assert len(str(tree)) < 200 * tree.n_nodes
    parsed = cl.parse_model(str(tree))
    assert np.array_equal(parsed._parents, tree._parents) and str(parsed) == str(tree)


def test_a_test_gets_the_counts_of_its_leaves():
    root = cl.parse_model(TREE).root
    assert (root.counts, root.label) == ({"discourse": 23.5, "sentential": 31}, "sentential")


@pytest.mark.parametrize(
    "typed",
    [
        "IF x >= 2 AND pos <> n THEN yes\r\nDEFAULT no\r\n",
        "\ufeff# a comment\n\n  if ((x≥2) ∧ (pos ≠ n)) then yes  # another\n  default is on no",
        "if 2 <= x && pos is not 'n' -> yes\notherwise no",
        "if 2<=x&pos!=n->yes\notherwise->no",
        "if (x >= 2.0\n    and pos = ¬n)\n  then\n    yes\ndefault: no",
        "if x >= +2e0 & pos != “n”: yes else: no",
        "conflict = first\nif x >= 2 and pos != (n) => 'yes'\ndefault = no",
    ],
)
def test_rules_as_people_type_them(typed):
    assert cl.parse_model(typed) == cl.parse_model(
        "if (x >= 2) and (pos != n) then yes\ndefault no"
    )


@pytest.mark.parametrize(
    "typed",
    [
        "if x<1: a\nelif x<3:\n\tif y==u: b\n\telse: c\nelse: a",
        "if x < 1 then a\nelse if 1 <= x < 3 then\n if y is u then b\n if y != u then c\nelse a",
    ],
)
def test_trees_as_people_type_them(typed):
    assert str(cl.parse_model(typed)).splitlines() == [
        "if x < 1 then a",
        "elseif x < 3 then",
        "    if y = u then b",
        "    elseif y != u then c",
        "elseif x >= 3 then a",
    ]


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        (
            "position in intermediate phrase = first",
            ("position in intermediate phrase", "=", "first"),
        ),
        ("position in phrase not in [1, 2,]", ("position in phrase", "not in", (1, 2))),
        ("has verb = TRUE", ("has verb", "=", True)),
        ("next words contains it's", ("next words", "has", "it's")),
        ("token = and", ("token", "=", "and")),
        ("P-P = L-H%", ("P-P", "=", "L-H%")),
        ("agent = 007", ("agent", "=", "007")),
        ('x = "1"', ("x", "=", "1")),
        ("x > −.5", ("x", ">", -0.5)),
        (r'x = "a\\b\n\u00e9"', ("x", "=", "a\\b\né")),
    ],
)
def test_one_condition(typed, parts):
    assert parse_conditions(typed) == (cl.Condition(*parts),)


def test_rules_without_a_default():
    rules = parse_rules("if 3 >= x > 1 then a\nif y = u then b")
    assert list(map(str, rules)) == ["if 1 < x <= 3 then a", "if y = u then b"]


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("", (1, 1), "no rules"),
        ("when x > 1 then a", (1, 1), "starts with 'if'"),
        ("if x > 1 then a", (1, 1), "default no"),
        ("if x > 1 then a\nif y > 1 then b", (2, 1), "default no"),
        ("if x > 1 a\ndefault b", (1, 10), "'and' or 'then'"),
        ("if x > 1.5kg then a\ndefault b", (1, 4), "not a finite number"),
        ("if x > 1e999 then a\ndefault b", (1, 8), "too large"),
        ("if x = u or v then a\ndefault b", (1, 10), "no 'or'"),
        ("if not x = u then a\ndefault b", (1, 4), "To negate"),
        ("if x = not u then a\ndefault b", (1, 12), "several words"),
        ("if x = ? then a\ndefault b", (1, 8), "unknown value"),
        ("if (x > 1 then a\ndefault b", (1, 11), "')'"),
        ("if x in {u v} then a\ndefault b", (1, 12), "',' or '}'"),
        ("if x in u then a\ndefault b", (1, 9), "a set"),
        ("if 1 < x > 3 then a\ndefault b", (1, 10), "one way"),
        ('if x = "u then a\ndefault b', (1, 8), "not closed"),
        ('if x = "a\\q" then a\ndefault b', (1, 8), "no escape"),
        ("if x > 1 then very good\ndefault b", (1, 20), "end of the line"),
        ("if x > 1 then a [a: -1]\ndefault b", (1, 21), "0 or more"),
        ("if x > 1 then a [a: 1, a: 2]\ndefault b", (1, 24), "twice"),
        ("if x > 1 then\ndefault b", (1, 1), "needs a class"),
        ("if x > 1 then a\ndefault", (2, 8), "the text ends"),
        ("default b\nif x > 1 then a", (2, 1), "follow the default"),
        ("if x > 1 then a\n  if y > 1 then c\ndefault b", (2, 3), "not nested"),
        ("if x > 1 then a\nif x = u then a\ndefault b", (2, 4), "is numeric"),
        ("if x has u then a\nif x = u then a\ndefault b", (2, 4), "is text"),
        ("default b\nconflicts: last", (2, 12), "first rule wins"),
        ("if x > 1 then a\nelseif y > 1 then b", (2, 1), "test one feature"),
        ("if x > 1 and y > 1 then a\nelseif x < 1 then b", (1, 14), "one condition"),
        ("if x > 1 then\nelse b", (1, 1), "indented 'if'"),
        ("if x > 1 then\n  if y > 1 then a\nelse b", (2, 3), "needs an 'elseif'"),
        ("if x > 1 then\n  if y > 1 then a\n  else b\n else b", (4, 2), "not indented like"),
        ("always " + "(" * 5000, (1, 24), "at most 16 deep"),
        ("if " + "(" * 5000, (1, 1004), "at most 1,000 deep"),
        ("if " + "a " * 5000 + "= 1 then b", (1, 6), "an operator"),
    ],
)
def test_an_error_gives_its_line_and_column(text, place, message):
    start = "line {}, column {}: ".format(*place)
    with pytest.raises(cl.ModelError, match=f"^{start}.*{re.escape(message)}"):
        cl.parse_model(text)


def test_grouping_may_be_nested_up_to_the_limit():
    assert parse_conditions("(" * 1000 + "x > 1" + ")" * 1000) == (cl.Condition("x", ">", 1),)


def test_text_past_the_limit_is_refused():
    with pytest.raises(cl.ModelError, match="at most 20,000,000 characters"):
        cl.parse_model(" " * 20_000_001)
    branches = "".join(f"elseif x = v{n} then c{n}\n" for n in range(7100))
    with pytest.raises(cl.ModelError, match="nodes × classes is 50,431,302, above 50,000,000"):
        cl.parse_model("if x = u then a\n" + branches)


DATA = cl.Dataset.from_table(
    {
        "pos": ["first", "later"] * 20,
        "code": ["1", "2"] * 20,
        "n": [1, 2] * 20,
        "words": [["now"], []] * 20,
    },
    ["discourse", "sentential"] * 20,
)


def one_rule(condition, schema=None, label="discourse"):
    return cl.parse_model(f"if {condition} then {label}\ndefault sentential", schema)


@pytest.mark.parametrize(
    ("condition", "label", "message"),
    [
        ("pso = first", "discourse", "column 4: There is no feature 'pso'. Did you mean 'pos'"),
        ("pos = frist", "discourse", "no value 'frist'. Did you mean 'first'"),
        ("code = 1", "discourse", "no value 1. Did you mean '1'"),
        ("pos > 1", "discourse", "is nominal"),
        ("n > 1", "discorse", "column 15: There is no class 'discorse'. Did you mean 'discourse'"),
    ],
)
def test_a_schema_catches_typos_at_once(condition, label, message):
    with pytest.raises(cl.ModelError, match=message):
        one_rule(condition, DATA, label)


@pytest.mark.parametrize(
    ("condition", "kind", "message"),
    [
        ("pso = first", cl.DataError, "'pso'.*Did you mean 'pos'"),
        ("pos = 1", cl.DataError, "'first' is not a number"),
        ("code = true", cl.DataError, "another type"),
        ('n != "one"', cl.DataError, "another type"),
        ("pos = frist", cl.CuelearnWarning, "'frist'.*Did you mean 'first'"),
        ("pos != First", cl.CuelearnWarning, "Did you mean 'first'"),
        ("words has Now", cl.CuelearnWarning, "Did you mean 'now'"),
    ],
)
def test_without_a_schema_typos_are_caught_on_meeting_data(condition, kind, message):
    model, records = one_rule(condition), DATA.records()
    for ask, given_ in [
        (model.predict, DATA),
        (model.predict, records),
        (model.predict_one, records[0]),
    ]:
        with warnings.catch_warnings(), pytest.raises(kind, match=message):
            warnings.simplefilter("error")
            ask(given_)


def test_a_value_unlike_any_in_the_data_and_a_misspelt_class_give_warnings():
    with pytest.warns(cl.CuelearnWarning, match="The data have: 'first', 'later'"):
        one_rule("pos = beginning").predict(DATA)
    with pytest.warns(cl.CuelearnWarning, match="Did you mean 'discourse'"):
        one_rule("n > 1", label="discorse").predict(DATA)


@pytest.mark.filterwarnings("error")
def test_an_open_feature_takes_other_values_in_silence():
    model = one_rule("token not in {now, word1}")
    cells = ["now", "well", "word12", None]
    expected = ["sentential", "discourse", "discourse", "sentential"]
    assert model.predict({"token": cells}).tolist() == expected
    assert [model.predict_one({"token": cell}) for cell in cells] == expected


def test_a_hand_written_model_never_matches_columns_by_position():
    with pytest.raises(cl.DataError, match="no column 'b'"):
        one_rule("b > 0 and a > 0").predict(np.ones((1, 2)))
    assert one_rule("x0 > 0").predict(np.eye(3)).tolist() == ["discourse", *["sentential"] * 2]


PIECES = [
    *"(){}[],:#\"'\\=<>!@\n\t 0-.e", "if ", " then ", " and ", "else", "default ",
    "always ", " in ", "feature ", "conflicts ", "1e400", "¬", "\ud800", "\nfor ", "\npatch ",
    "\nsmoothing: ", " has any of ", " has no value",
]  # fmt: skip


TEXTS = [
    TREE,
    RULES,
    "feature x in {1, a}\nif x = 1 then (a, 1)\nelse (b,)",
    kinds.SECTIONS,
    "patch if token = anew and position < 2 then cue" + kinds.SECTIONS,
    "patch if x has a value then c\nif y = a then b\nelse c\nunknown values: take else",
]


def fuzz_text(rng):
    """Damage a text. It must be refused with our own error, or give a model that works."""
    text = rng.choice(TEXTS)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        piece = rng.choice(["", rng.choice(PIECES), text[other : other + rng.randint(1, 60)]])
        text = text[:start] + piece + text[start + rng.choice([0, 1, 4, 30]) :]
    try:
        model = cl.parse_model(text)
    except cl.ModelError as error:
        assert re.match(r"line \d+, column \d+: ", str(error)), text
        return None
    blank = dict.fromkeys(model.schema.feature_names)
    with contextlib.suppress(cl.DataError):  # a keyed model may have lost its fallback
        assert model.predict([blank])[0] == model.explain(blank).label, text
    assert from_json(to_json(model)) == model, text
    assert cl.parse_model(str(model)).size == model.size, text
    return model


def test_damaged_text_is_refused_or_works():
    rng = random.Random(0)
    results = [fuzz_text(rng) for _ in range(1500)]
    assert 0 < results.count(None) < len(results)


def test_learned_words_are_not_taken_for_typos_of_other_words():
    words = {"word": ["proteins", *(f"w{letter}" * n for letter in "abcdef" for n in range(1, 11))]}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cl.parse_model("if word = protein then a [a: 5]\ndefault b [b: 9]").predict(words)
    with pytest.warns(cl.CuelearnWarning, match="Did you mean 'proteins'"):
        cl.parse_model("if word = protein then a\ndefault b").predict(words)


def test_a_column_of_mixed_types_takes_an_unseen_value_alike_when_read_back():
    data = cl.Dataset.from_table({"x": [1, "a", "b"]}, ["p", "q", "p"], nominal=["x"])
    model = cl.parse_model("if x != a then p\ndefault q", data)
    assert str(model).startswith("feature x in {1, a, b} or other\n")
    for twin in (model, cl.parse_model(str(model))):
        assert twin.predict({"x": ["new", 1, "a", None]}).tolist() == ["p", "p", "q", "q"]


def test_listed_values_without_or_other_are_all_that_a_feature_has():
    """The first release printed this line, and took any other value for unknown."""
    model = cl.parse_model("feature x in {1, a, b}\nif x != a then p\ndefault q")
    assert model.predict({"x": ["new", 1, "a"]}).tolist() == ["q", "p", "q"]


@pytest.mark.parametrize("smoothing", ["", "\nsmoothing: 0", "\nsmoothing: 4"])
def test_smoothing_does_not_decide_how_unseen_values_count(smoothing):
    data, new = cl.Dataset.from_table({"word": [*"aabc"]}, [*"xxyy"]), {"word": "new"}
    typed = "if word != a then y [y: 2]\ndefault x [x: 2]"
    printed = str(cl.parse_model(typed, data))
    closed = str(cl.parse_model(typed + "\nunseen values: count as missing", data))
    for schema in (data, None):
        for text, expected in ((typed, "y"), (printed, "y"), (closed, "x")):
            model = cl.parse_model(text + smoothing, schema)
            assert (model.predict_one(new), model.predict_one({"word": "b"})) == (expected, "y")


def test_dates_print_and_read_back(tmp_path):
    text = 'if 2020-01-01 < day <= "2021-06-30 12:00" then a\ndefault b\nconflicts: first rule wins'
    cl.save_model(cl.parse_model(text), tmp_path / "m.json")
    model = cl.load_model(tmp_path / "m.json")
    assert str(model) == text and '"2020-01-01"' in (tmp_path / "m.json").read_text()
    days = [datetime.date(2020, 1, 1), np.datetime64("2020-01-02"), "2021-06-30 12:01", None]
    assert [model.predict_one({"day": day}) for day in days] == ["b", "a", "b", "b"]
    assert model.predict({"day": days}).tolist() == ["b", "a", "b", "b"]


def test_class_weights_without_counts_are_refused():
    with pytest.raises(cl.ModelError, match=r"line 3.*has none"):
        cl.parse_model("if x = 1 then a\ndefault b\nclass weights: [a: 3]")
