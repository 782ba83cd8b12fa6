import base64
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import cuelearn as cl
from cuelearn import export
from tests.evaluation.tables import cues

TREE = cl.C45Classifier()
AWKWARD = r"_$\frac{$ <script>"


@pytest.fixture(scope="module")
def comparison():
    learners = {"tree": TREE, AWKWARD: cl.MajorityClassifier()}
    return cl.compare(learners, cues(), feature_sets={"one": ["position"], AWKWARD: ["token"]})


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_an_interval_plot_has_each_cell_and_the_baseline(comparison):
    figure = export.plot_intervals(comparison)
    (ax,) = figure.axes
    for number, learner in enumerate(comparison.learners):
        cells = [comparison[learner, name] for name in comparison.feature_sets]
        assert list(ax.lines[number].get_xdata()) == [cell.error for cell in cells]
        bars = [tuple(segment[:, 0]) for segment in ax.collections[number].get_segments()]
        assert bars == [cell.interval for cell in cells]
    assert ax.lines[-1].get_xdata()[0] == comparison.baseline.error
    assert texts(ax.get_yticklabels()) == ["one", AWKWARD]
    assert texts(ax.get_legend().get_texts()) == ["tree", AWKWARD, "baseline (majority class)"]
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("make", "first_row", "optimistic"),
    [
        (lambda: cl.compare(TREE, cues()), "C45Classifier", False),
        (lambda: cl.compare([TREE, TREE], {"a": cues(), "b": cues(60)}, folds=2), "a", False),
        (lambda: {"mine": cl.cross_validate(TREE, cues())}, "mine", False),
        (lambda: cl.search_subsets(TREE, cues()), "position, accent", True),
        (lambda: cl.forward_search(TREE, cues().select("accent")), "accent (kept)", True),
    ],
)
def test_other_results_on_the_callers_axes(make, first_row, optimistic):
    figure = Figure()
    ax = figure.add_subplot()
    assert export.plot_intervals(make(), ax=ax) is figure
    assert texts(ax.get_yticklabels())[0] == first_row
    assert ("optimistic" in ax.get_xlabel()) == optimistic


def test_curves():
    curve = cl.learning_curve({"tree": TREE}, cues(), sizes=[10, 50])
    (line,) = export.plot_learning_curve(curve).axes[0].lines
    assert line.get_xydata().tolist() == [
        [r["training_rows"], r["error"]] for r in curve.to_records()
    ]
    coverage = cl.label_coverage(list("aaaabbcdef"))
    drawn = [tuple(ax.lines[0].get_ydata()) for ax in export.plot_coverage(coverage).axes]
    assert drawn == [coverage.coverage, coverage.n_classes]


def test_importance_is_drawn_in_order_with_its_intervals():
    importance = cl.cross_validate(TREE, cues(), folds=3).importance({AWKWARD: ["token"]})
    (ax,), records = export.plot_importance(importance).axes, importance.to_records()
    assert texts(ax.get_yticklabels()) == [record["feature"] for record in records]
    assert list(ax.lines[0].get_xdata()) == [record["importance"] for record in records]
    bars = [tuple(segment[:, 0]) for segment in ax.collections[0].get_segments()]
    assert bars == [(record["low"], record["high"]) for record in records]


def test_effects_are_dots_for_words_and_lines_that_differ_in_grey_for_numbers():
    estimate = cl.cross_validate(TREE, cues(), folds=3)
    effects = estimate.effects("accent")
    (ax,) = export.plot_effects(effects).axes
    assert list(ax.lines[0].get_xdata()) == [r["probability"] for r in effects.to_records()[3:]]
    assert ax.get_xlabel().startswith("probability of sentential")
    (ax,) = export.plot_effects(estimate.effects("position"), estimate.classes).axes
    assert list(ax.lines[0].get_xdata()) == [1, 2, 3]
    assert len({line.get_linestyle() for line in ax.lines}) == 2
    with pytest.raises(cl.SettingError, match="must be among"):
        export.plot_effects(effects, ["other"])


def test_plots_follow_the_metric():
    comparison = cl.compare(TREE, cues(), metric="log_loss", folds=3)
    (ax,) = export.plot_intervals(comparison).axes
    assert list(ax.lines[0].get_xdata()) == [comparison["C45Classifier"].log_loss]
    assert ax.get_xlabel().startswith("log loss")
    curve = cl.learning_curve(TREE, cues(), sizes=[10, 50], metric="kappa", folds=3)
    (line,) = export.plot_learning_curve(curve).axes[0].lines
    assert list(line.get_ydata()) == [record["kappa"] for record in curve.to_records()]


def test_a_size_curve_rings_the_smallest_size_that_will_do():
    curve = cl.size_curve(TREE, cues(), sizes=[1, 2, 3, 12], folds=3)
    line, level, ring = export.plot_size_curve(curve).axes[0].lines
    assert line.get_xydata().tolist() == [[size, curve[size].error] for size in curve.sizes]
    assert level.get_ydata()[0] == curve[curve.best].error
    assert ring.get_xydata().tolist() == [[curve.smallest, curve[curve.smallest].error]]


def test_a_confusion_plot_shades_by_the_true_class():
    estimate = cl.cross_validate(TREE, cues())
    ax = export.plot_confusion(estimate).axes[0]
    assert np.diag(ax.images[0].get_array()).tolist() == list(estimate.recall.values())
    assert texts(ax.texts) == list(map(str, estimate.confusion.ravel()))
    assert texts(ax.get_xticklabels()) == ["discourse", "sentential"]


def test_rare_classes_are_pooled():
    labels = [99] * 50 + list(range(30))
    estimate = cl.cross_validate(cl.MajorityClassifier(), {"x": range(80)}, labels)
    ax = export.plot_confusion(estimate).axes[0]
    assert texts(ax.get_yticklabels()) == ["99", *map(str, range(18)), "12 others"]
    assert texts(ax.texts) == ["50", *["1"] * 18, "12"]


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
def test_mistakes_among_the_pooled_classes_do_not_pass_for_right():
    labels = [*range(19), *range(19), 20, 21, 22]
    model = cl.MemoryClassifier().fit({"x": labels}, labels)
    estimate = cl.evaluate(model, {"x": [*labels[:-3], 20, 22, 21]}, labels)
    ax = export.plot_confusion(estimate).axes[0]
    assert ax.get_title("right") == "Right in the last cell: 1 of 3"


def test_a_report_holds_every_part_and_loads_nothing(comparison):
    rules = cl.RuleClassifier().fit(cues())

    def report():
        parts = [AWKWARD, comparison, export.plot_intervals(comparison)]
        return export.to_report(AWKWARD, {AWKWARD: parts, "Model": rules})

    page = report()
    assert page == report()
    assert all(f"Made by {name}Classifier() in cuelearn" in page for name in ("C45", "Rule"))
    assert "<script" not in page and page.count("&lt;script&gt;") == 6
    assert f"{comparison['tree', 'one'].error:.1%}" in page and "no rule matches" in page
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', page)
    picture = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
    assert AWKWARD in ElementTree.fromstring(picture).itertext()


def test_a_report_has_room_for_the_rules_of_mistakes_in_a_wide_table_and_for_any_model():
    columns = {f"{AWKWARD} {n}": [AWKWARD, "b"] * 10 for n in range(8)}
    labels = [*"ab" * 9, *"ba"]
    mistakes = cl.cross_validate(TREE, columns, labels).mistakes()
    bayes = cl.BayesClassifier().fit(columns, labels)
    page = export.to_report("title", {"Mistakes": mistakes, "Model": bayes})
    assert page.count('<div class="cl-record">') == page.count("<code>") == len(mistakes) == 2
    assert "<script" not in page and "BayesModel: 8 features" in page


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: export.plot_intervals({}), "expected a comparison"),
        (lambda c: export.plot_intervals(c, ax=Figure()), "one matplotlib Axes"),
        (lambda c: export.plot_confusion(c), "cross_validate or evaluate"),
        (lambda c: export.plot_learning_curve(c), "result of learning_curve"),
        (lambda c: export.plot_effects(c.baseline.measures()), "result of Estimate.effects"),
        (lambda c: export.plot_coverage(c), "result of label_coverage"),
        (lambda c: export.to_report("title", [c]), "must be a dict"),
        (lambda c: export.to_report("title", {"a": 3}), "a part must be"),
    ],
)
def test_bad_input(comparison, call, message):
    with pytest.raises(cl.SettingError, match=message):
        call(comparison)


def test_without_matplotlib_the_extra_is_named(comparison, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(cl.MissingExtraError, match=r"\[plot\]"):
        export.plot_intervals(comparison)
