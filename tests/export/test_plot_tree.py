"""The picture of a tree: what it says, and that it fits and nothing overlaps."""

from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import cuelearn as cl
from benchmarks import workloads
from cuelearn.cli import main
from cuelearn.export import plot_tree
from tests.models.strategies import chain

TREE = """
if length <= 0.123456789 then a [a: 1200, b: 300]
elseif length > 0.123456789 then
    if word = "$x^{$" then b [b: 9]
    elseif word = rare then a []
    elseif word = other then a [a: 3, b: 1]
"""
WORDS = ", ".join(f"w{n}" for n in range(500))


def texts(figure):
    return [text.get_text().replace("\n", " ") for text in figure.axes[0].texts]


def assert_tidy(figure):
    width, height = figure.get_size_inches()
    assert width <= 6.501 and height <= 9.001
    figure.set_dpi(200)
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.axes[0].apply_aspect()
    boxes = [text.get_window_extent(renderer).padded(-1) for text in figure.axes[0].texts]
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_leaf_has_its_test_class_cases_and_bar_and_an_empty_one_is_left_out():
    figure = plot_tree(cl.parse_model(TREE))
    shown = texts(figure)
    assert {"length ≤ 0.1235", 'word = "$x^{$"', "1,500", "80%", "100%", "75%"} <= set(shown)
    assert "word = rare" not in shown
    widths = [patch.get_width() for patch in figure.axes[0].patches if patch.get_height() == 9]
    assert widths[0] == pytest.approx(4 * widths[1]) and widths[2] == pytest.approx(5 * widths[1])
    assert_tidy(figure)


def test_long_classes_are_wrapped_and_stay_apart():
    first, second = (f"request-information+{word}+availability+room" for word in ("price", "date"))
    figure = plot_tree(cl.parse_model(f'if x > 1 then "{first}"\nelseif x <= 1 then "{second}"'))
    assert [text.replace(" ", "") for text in texts(figure)[-4::2]] == [first, second]
    assert_tidy(figure)


def test_thresholds_are_not_rounded_into_one():
    tree = cl.parse_model("if x <= 1.00000011:\n if x <= 1.00000002: a\n else b\nelse c")
    assert {"x ≤ 1.0000001", "x ≤ 1"} <= set(texts(plot_tree(tree)))


def test_tests_inside_an_else_form_a_chain_and_words_lose_their_quotes():
    text = """if x in {"and", ",", "1"} then "true"
else
    if y in {1, "2"} then b
    else c
unknown values: take else"""
    shown = texts(plot_tree(cl.parse_model(text)))
    assert set(shown[:3]) == {'if x in {and, ",", 1}', 'else if y in {1, "2"}', "else"}
    assert shown[-6:] == ["true", "1", "b", "2", "c", "3"]


def test_patches_come_first_and_keys_are_branches():
    keyed = cl.parse_model("for key = k\nalways a [a: 3]\nfor key = l\nalways b [b: 5, c: 1]")
    shown = texts(plot_tree(cl.patch_model(keyed, "if key = m then c")))
    assert set(shown[:4]) == {"patch: if key = m", "else", "key = k", "key = l"}
    assert shown[9:21] == [
        *["c", "1"], *["a", "2", "3", "100%", "44–100"], *["b", "3", "6", "83%", "44–97"]
    ]  # fmt: skip


def test_many_patches_leave_room_for_the_tree():
    patches = "\n".join(f"if word = w{n} then a" for n in range(30))
    shown = texts(plot_tree(cl.patch_model(cl.parse_model(TREE), patches), max_leaves=8))
    assert {"patch: if word = w2", "patch: 27 more", "word = other"} <= set(shown)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        lambda: cl.parse_model("always a"),
        lambda: chain(300),
        lambda: cl.parse_model(f"always a [a: 9, {', '.join(f'{c * 30}: 1' for c in 'BCDEF')}]"),
        lambda: cl.C45Classifier(min_cases=12).fit(*workloads.numeric(1500)),
        lambda: cl.parse_model(f"if x in {{{WORDS}}}:\n if y > 1: a\n else b\nelse b"),
    ],
)
def test_any_tree_fits_a_page(make):
    assert_tidy(plot_tree(make()))


def test_a_wide_test_is_drawn_as_a_set_for_each_class_heaviest_first():
    lines = [f"if x = w{n} then {'ab'[n % 2]} [{'ab'[n % 2]}: {n}]" for n in range(1000)]
    shown = texts(plot_tree(cl.parse_model("\nelse".join(lines))))
    tests = sorted(text[:17] + text[-13:] for text in shown if text.startswith("x "))
    assert tests == ["x in {w998, w996,… 499 in all}", "x in {w999, w997,… 500 in all}"]
    assert {"249,500", "250,000"} <= set(shown)


@pytest.mark.parametrize("limit", [{"max_depth": 1}, {"max_leaves": 2}])
def test_a_limit_folds_subtrees(limit):
    shown = texts(plot_tree(cl.parse_model(TREE), **limit))
    assert {"2 leaves", "13"} <= set(shown) and "word = other" not in shown


def test_it_draws_on_the_callers_axes():
    figure = Figure((3, 2))
    assert plot_tree(cl.parse_model(TREE), ax=figure.add_subplot()) is figure
    assert_tidy(figure)


def test_bad_input():
    with pytest.raises(cl.ModelError, match="use plot_rules"):
        plot_tree(cl.parse_model("if x = 1: a\ndefault b"))
    with pytest.raises(cl.SettingError, match="max_leaves must be"):
        plot_tree(cl.parse_model(TREE), max_leaves=0)


@pytest.mark.parametrize(
    ("name", "flags", "part"),
    [
        ("tree.png", ["--max-leaves", "2"], b"\x89PNG"),
        ("tree.h", ["--name", "cue"], b"int cue_predict("),
        ("tree.mjs", [], b"export function predictProba("),
        ("tree.dot", ["--max-depth", "1"], b"3 leaves"),
    ],
)
def test_the_command_goes_by_the_extension(tmp_path, name, flags, part):
    (tmp_path / "tree.txt").write_text(TREE)
    assert main(["export", str(tmp_path / "tree.txt"), "-o", str(tmp_path / name), *flags]) == 0
    assert part in (tmp_path / name).read_bytes()
