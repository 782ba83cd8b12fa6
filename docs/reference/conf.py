"""Sphinx's settings for the API reference. A broken link is an error."""

import cuelearn

project, release = "cuelearn", cuelearn.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
nitpicky = True
autodoc_typehints = "none"  # many name private aliases, and the docstrings say it in words
autodoc_default_options = {"members": True, "imported-members": True}
autodoc_member_order = "groupwise"
napoleon_use_ivar = True
napoleon_use_rtype = False
html_show_copyright = False
html_sidebars = {"**": ["localtoc.html", "searchfield.html"]}
