"""Turn finished drafts into a model."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve

from cuelearn._arrays import TOLERANCE
from cuelearn.data import Schema
from cuelearn.learners.rules._row_sets import Draft, Rows, RowSets
from cuelearn.models import Condition, Conflict, Rule, RuleSet, with_unseen_values


def default_label(cases: RowSets, uncovered: Rows) -> int:
    """Return the heaviest class of these rows; on ties the heavier overall, then the first."""
    weights = cases.class_weights(uncovered)
    floor = max(weights) - TOLERANCE
    tied = [label for label, weight in enumerate(weights) if weight >= floor]
    return max(tied, key=lambda label: cases.weigh(cases.of_class[label]))


def assemble(cases: RowSets, drafts: Sequence[Draft], default: int, conflict: Conflict) -> RuleSet:
    """Return the rule set, with each rule's counts as the conflict strategy defines them."""
    rules, uncovered = [], cases.everything
    for draft in drafts:
        counted = draft.rows & uncovered if conflict == "first" else draft.rows
        rules.append(_rule(cases, draft, counted))
        uncovered &= ~draft.rows
    default_rule = _rule(cases, cases.draft((), default), uncovered)
    conditions = [condition for rule in rules for condition in rule.conditions]
    schema = with_unseen_values(_naming_all(cases.data.schema, conditions), conditions)
    return RuleSet(schema, tuple(rules), default_rule, conflict)


def _naming_all(schema: Schema, conditions: list[Condition]) -> Schema:
    """Return the schema with the values that given rules name, which the rows may lack."""
    features = {feature.name: feature for feature in schema.features}
    for condition in conditions:
        feature = features[condition.feature]
        if feature.kind == "nominal" and (
            new := [v for v in condition.operands if v not in feature.codes]
        ):
            features[feature.name] = evolve(feature, values=(*feature.values, *new))
    return Schema(tuple(features.values()), schema.target)


def _rule(cases: RowSets, draft: Draft, counted: Rows) -> Rule:
    classes = cases.data.classes
    weights = zip(classes, cases.class_weights(counted), strict=True)
    counts = tuple((label, float(weight)) for label, weight in weights if weight)
    return Rule(tuple(term.condition for term in draft.body), classes[draft.label], counts)
