"""What several exporters need."""

from __future__ import annotations

from typing import Any

from cuelearn._errors import ModelError
from cuelearn.data import Value
from cuelearn.models import Model, RuleSet, Tree, as_model

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")


def exportable(given: Any) -> Tree | RuleSet:
    """Return the tree or rule set that was given, or that a given learner has learned."""
    model = as_model(given)
    if isinstance(model, Tree | RuleSet):
        return model
    has_final = isinstance(getattr(model, "final", None), Tree | RuleSet)
    hint = " Its .final model can be, but that reads the derived features." if has_final else ""
    raise ModelError(
        f"Only a tree or a rule set can be exported, not a {type(model).__name__}.{hint}"
    )


def class_colours(model: Model) -> dict[Value, str]:
    """Return a colour for each class; they repeat after eight."""
    return {label: _COLOURS[place % len(_COLOURS)] for place, label in enumerate(model.classes)}
