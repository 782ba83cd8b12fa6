"""What several exporters need."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeGuard

from cuelearn._errors import ModelError, quoted
from cuelearn.data import Feature, Value
from cuelearn.models import Model, RuleSet, Tree, as_model, literal

Exportable: TypeAlias = Tree | RuleSet

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")


def is_exportable(model: Model) -> TypeGuard[Exportable]:
    return isinstance(model, Exportable)


def exportable(given: Any) -> Exportable:
    """Return the tree or rule set that was given, or that a given learner has learned."""
    model = as_model(given)
    if is_exportable(model):
        return model
    has_final = isinstance(getattr(model, "final", None), Tree | RuleSet)
    hint = " Its .final model can be, but that reads the derived features." if has_final else ""
    raise ModelError(
        f"Only a tree or a rule set can be exported, not a {type(model).__name__}.{hint}"
    )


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
