"""Models and results for other tools and for eyes."""

from cuelearn.export._dot import to_dot
from cuelearn.export._festival import to_festival
from cuelearn.export._html import to_html
from cuelearn.export._python import to_python

__all__ = ["to_dot", "to_festival", "to_html", "to_python"]
