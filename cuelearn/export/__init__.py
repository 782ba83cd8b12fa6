"""Models and results for other tools and for eyes."""

from cuelearn.export._html import to_html, to_report
from cuelearn.export.code._c import to_c
from cuelearn.export.code._scripts import to_javascript, to_python
from cuelearn.export.festival._cart import to_festival
from cuelearn.export.figures._axes import PICTURES as PICTURES, save_figure as save_figure
from cuelearn.export.figures._dot import to_dot
from cuelearn.export.figures._plots import (
    plot_confusion,
    plot_coverage,
    plot_effects,
    plot_importance,
    plot_intervals,
    plot_learning_curve,
    plot_size_curve,
)
from cuelearn.export.figures._rules import plot_rules, to_table
from cuelearn.export.figures._tree import plot_tree

__all__ = [
    "plot_confusion",
    "plot_coverage",
    "plot_effects",
    "plot_importance",
    "plot_intervals",
    "plot_learning_curve",
    "plot_rules",
    "plot_size_curve",
    "plot_tree",
    "to_c",
    "to_dot",
    "to_festival",
    "to_html",
    "to_javascript",
    "to_python",
    "to_report",
    "to_table",
]
