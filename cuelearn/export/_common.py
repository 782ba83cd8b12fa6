"""What several exporters need."""

from __future__ import annotations

from typing import Any

from cuelearn._errors import ModelError, Wording, quoted
from cuelearn.data import Feature, Value
from cuelearn.models import Model, PatchedModel, PerKeyModel, RuleSet, Tree, as_model, literal

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")


def is_exportable(model: Model) -> bool:
    return _obstacle(model) is None


def exportable(given: Any) -> Model:
    """Return the model that was given or learned, if it is made of trees and rule sets alone."""
    if (obstacle := _obstacle(model := as_model(given))) is None:
        return model
    has_final = isinstance(getattr(obstacle, "final", None), Tree | RuleSet)
    raise ModelError(
        f"Only trees and rule sets can be exported, not a {type(obstacle).__name__}.",
        Wording(" Its .final model can be, but that reads the derived features." * has_final),
    )


def _obstacle(model: Model) -> Model | None:
    if isinstance(model, PatchedModel):
        return _obstacle(model.model)
    if isinstance(model, PerKeyModel):
        return next(filter(None, map(_obstacle, model._sections)), None)
    return None if isinstance(model, Tree | RuleSet) else model


def class_colours(model: Model) -> dict[Value, str]:
    """Return a colour for each class; they repeat after eight."""
    return {label: COLOURS[place % len(COLOURS)] for place, label in enumerate(model.classes)}


def leaves_text(count: int) -> str:
    return f"{count:,} {'leaf' if count == 1 else 'leaves'}"


def text_of(value: Value) -> str:
    """Return a value for a language in which every value is a string."""
    return str.__str__(value) if isinstance(value, str) else literal(value)


def check_distinct(feature: Feature, language: str) -> None:
    """Refuse two values that such a language would take for one."""
    strings = {value for value in feature.values if isinstance(value, str)}
    for value in feature.values:
        if not isinstance(value, str) and literal(value) in strings:
            raise ModelError(
                f"{language} cannot tell {quoted(value)} from {quoted(literal(value))} in "
                f"{quoted(feature.name)}."
            )
