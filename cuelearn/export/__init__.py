"""Models and results for other tools and for eyes."""

from cuelearn.export._dot import to_dot
from cuelearn.export._festival import to_festival
from cuelearn.export._html import to_html
from cuelearn.export._plots import (
    plot_confusion,
    plot_coverage,
    plot_intervals,
    plot_learning_curve,
)
from cuelearn.export._python import to_python
from cuelearn.export._report import to_report

__all__ = [
    "plot_confusion",
    "plot_coverage",
    "plot_intervals",
    "plot_learning_curve",
    "to_dot",
    "to_festival",
    "to_html",
    "to_python",
    "to_report",
]
