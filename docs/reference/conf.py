"""Sphinx's settings for the API reference. A broken link is an error."""

import cuelearn

project, release = "cuelearn", cuelearn.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
nitpicky = True
autodoc_typehints = "none"  # many name private aliases, and the docstrings say it in words
autodoc_default_options = {"members": True, "imported-members": True}
autodoc_member_order = "groupwise"
napoleon_attr_annotations = False
napoleon_use_ivar = True
napoleon_use_rtype = False
html_show_copyright = False
html_sidebars = {"**": ["localtoc.html", "searchfield.html"]}
rst_prolog = ".. |colon| replace:: :"


def keep_colon(app, what, name, thing, options, lines):
    """Napoleon would take the words before a colon in a property's first line for its type."""
    if what in ("attribute", "property") and lines:
        lines[0] = lines[0].replace(": ", r"\ |colon| ")


def hide_private_fields(app, what, name, thing, options, signature, returns):
    """Users never call a class that takes private fields, so it shows no arguments."""
    if any(field.name.startswith("_") for field in getattr(thing, "__attrs_attrs__", ())):
        return "", None
    return None


def setup(app):
    app.connect("autodoc-process-docstring", keep_colon, priority=0)
    app.connect("autodoc-process-signature", hide_private_fields)
