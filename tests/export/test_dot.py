"""Graphviz draws the exported graphs."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

import cuelearn as cl
from cuelearn.export import to_dot
from cuelearn.models import literal
from tests.export.composites import SMALL
from tests.models.strategies import AWKWARD, chain, models

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")

SVG = "{http://www.w3.org/2000/svg}"


def drawn(model, kind, **options):
    """Return the lines of text of each node or edge in the picture."""
    done = subprocess.run(
        ["dot", "-Tsvg"], input=to_dot(model, **options).encode(), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    groups = ElementTree.fromstring(done.stdout).iterfind(f".//{SVG}g[@class='{kind}']")
    return [[line.text.strip() for line in group.iter(SVG + "text")] for group in groups]


@settings(max_examples=25)
@given(models)
def test_any_model_is_drawn_whole(model):
    expected = model.n_nodes if isinstance(model, cl.Tree) else 2 * len(model.rules) + 1
    assert len(drawn(model, "node")) == expected


def test_names_and_values_stay_text():
    texts = [literal(text) for text in AWKWARD if text.strip(" ")]
    lines = [f"elseif {texts[4]} = {text} then {text}" for text in texts]
    tree = cl.parse_model("\n".join(lines).removeprefix("else"))
    assert drawn(tree, "node") == [[text] for text in (texts[4], *texts)]
    assert drawn(tree, "edge") == [[f"= {text}"] for text in texts]


def test_rules_are_drawn_in_the_order_in_which_they_win():
    text = "if x > 1: a [a: 2, b: 1]\nif x > 2 and y = u: b [b: 9]\ndefault a []\n"
    assert drawn(cl.parse_model(text + "conflicts: most accurate"), "node") == [
        ["x > 2", "and y = u"],
        ["b", "9 of 9"],
        ["x > 1"],
        ["a", "2 of 3"],
        ["a", "no cases"],
    ]


def test_patches_lead_to_the_key_and_the_key_to_its_models():
    model = cl.parse_model(SMALL)
    assert drawn(model, "node") == [
        [text] for text in ("x = 1", "c", "key", "a", "x = 2", "a", "b")
    ]
    assert sorted(drawn(model, "edge")) == [["= k"], ["else"], ["no"], ["no"], ["yes"], ["yes"]]


def test_a_depth_limit_folds_subtrees_and_later_rules():
    assert drawn(chain(9), "node", max_depth=2) == [["x"], ["even"], ["x"], ["odd"], ["8 leaves"]]
    rules = cl.parse_model("if x = 1: a\nif x = 2: b\nif x = 3: a\ndefault b")
    assert drawn(rules, "node", max_depth=1) == [["x = 1"], ["a"], ["2 more rules"]]
    with pytest.raises(cl.SettingError, match="max_depth must be"):
        to_dot(rules, max_depth=-1)


def test_a_long_set_of_values_is_cut_short():
    values = ", ".join(f"word{n}" for n in range(3000))
    edges = drawn(
        cl.parse_model(f"if x in {{{values}}} then\n if y > 1: a\n else b\nelse b"), "edge"
    )
    assert len(edges[0]) == 8 and edges[0][-1].endswith("…")
