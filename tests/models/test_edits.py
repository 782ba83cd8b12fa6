"""The slips that people make when they type or edit a model."""

import pytest

import cuelearn as cl
from cuelearn.models._files import from_json, to_json

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")


def tree(*tests):
    return "if " + "\nelseif ".join(f"x {test} then c{n}" for n, test in enumerate(tests))


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        (["<= 0", "> 1"], "line 2, column 1: No branch takes x = 1,"),
        (["< 1", "> 1"], "No branch takes x = 1,"),
        (["<= 0.2", "> 0.4"], "No branch takes x = 0.3,"),
        (["<= 1", "<= 5"], "No branch takes x = 6,"),
        (["> 5", ">= 1"], "No branch takes x = 0,"),
        (["> 1", "> 2", "<= 1"], "line 2, column 1: This branch is never taken"),
        (["<= 1", "> 1", "> 5"], "line 3, column 1: This branch is never taken"),
        (["in {a, b}", "= c", "= a"], "line 3, column 1: This branch is never taken"),
    ],
)
def test_a_gap_or_a_dead_branch_gets_a_warning(tests, message):
    with pytest.warns(cl.CuelearnWarning, match=message):
        cl.parse_model(tree(*tests))


@pytest.mark.parametrize(
    "tests", [["<= 1", ">= 2"], ["<= 2", "> 1"], ["< 1", "< 3", ">= 3"], ["= 1", "> 1"]]
)
def test_branches_that_may_be_meant_get_none(tests):
    assert cl.parse_model(tree(*tests)).n_leaves == len(tests)


def test_an_edited_file_gets_the_same_warnings():
    saved = to_json(cl.parse_model(tree("<= 1.5", "> 1.5")))
    with pytest.warns(cl.CuelearnWarning, match=r"nodes\[2\]: No branch takes x = 1,"):
        from_json(saved.replace("1.5", "0.5", 1))
    with pytest.warns(cl.CuelearnWarning, match=r"nodes\[1\]: This is the only branch"):
        from_json("\n".join(line for line in saved.splitlines() if "<=" not in line))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("if x = 1 then C#", "column 16: A # starts a comment"),
        ("if next = # then a", "column 11: A # starts a comment"),
        ("if x > 1,5 then a", "column 9: A number has no comma"),
        ("if (x > 1,000) then a", "column 10: A number has no comma"),
    ],
)
def test_a_sign_inside_a_value_is_named(rule, message):
    with pytest.raises(cl.ModelError, match=f"line 1, {message}"):
        cl.parse_model(f"{rule}\ndefault b")


@pytest.mark.parametrize(("held", "typed"), [("\u00e9", "e\u0301"), ("e\u0301", "\u00e9")])
def test_accents_match_the_schema_however_they_are_composed(held, typed):
    data = cl.Dataset.from_table({held: [held, "a"]}, [held, "b"])
    text = f"if {typed} in {{{typed}}} then {typed} [{typed}: 1]\ndefault b"
    assert cl.parse_model(text, data).predict(data).tolist() == [held, "b"]
    assert cl.evaluate(cl.parse_model(text), data).error == 0


@pytest.mark.parametrize("allowed", [3, [["a"]]])
def test_rank_names_what_is_not_a_class(allowed):
    with pytest.raises(cl.DataError, match="There is no class"):
        cl.parse_model("always a").rank({}, allowed)


@pytest.mark.parametrize(
    ("classes", "labels"),
    [(("1", "0"), ["0", "1"]), (('"1"', '"0"'), [0, 1]), (("true", "false"), ["FALSE", "TRUE"])],
)
def test_labels_of_another_type_are_no_typos(classes, labels):
    model = cl.parse_model("if x > 2 then {}\nelse {}".format(*classes))
    data = cl.Dataset.from_table({"x": [1, 5] * 20}, labels * 20)
    assert cl.evaluate(model, data).error == 0
    recounted = model.recount(data)
    assert recounted.classes == model.classes
    assert recounted.rules[0].counts == ((model.rules[0].label, 20),)
