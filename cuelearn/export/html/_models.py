"""A model as a web page."""

from __future__ import annotations

from typing import Any

from cuelearn.export._common import exportable
from cuelearn.export.html._page import page
from cuelearn.models import model_html as model_html


def to_html(model: Any, title: str | None = None) -> str:
    """Show a model on one HTML page, which loads nothing and has no script.

    Args:
        model: A readable model, or a learner that has fitted one.
        title: The page's title; by default "Model".

    Returns:
        The page, with a tree as rows that fold, and rules as a table.

    Example:
        >>> from cuelearn import export, parse_model
        >>> page = export.to_html(parse_model("always a"), title="Cues")
        >>> "<h1>Cues</h1>" in page
        True
    """
    model = exportable(model)
    return page("Model" if title is None else title, model_html(model))
