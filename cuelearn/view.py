"""The parts that every readable model is made of. ``model.view`` gives the top one.

Explanations, figures, web pages and exports read a model through these parts alone. So a
:class:`~cuelearn.ReadableModel` of your own gets them all by describing itself with them.
"""

from cuelearn.models import FirstMatch, Leaf, Part, Split, Sum, walk

__all__ = ["FirstMatch", "Leaf", "Part", "Split", "Sum", "walk"]
