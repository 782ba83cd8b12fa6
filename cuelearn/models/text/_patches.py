"""Read hand-written exceptions, and put them in front of a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from cuelearn._errors import ModelError, Option, listed, quoted, suggestion, warn
from cuelearn.data import Feature, Schema, Value, as_tokens, type_name
from cuelearn.models._condition import Condition
from cuelearn.models._model import as_model
from cuelearn.models._readable import ReadableModel
from cuelearn.models._typos import warn_of_typos
from cuelearn.models.composite._patched import PatchedModel
from cuelearn.models.composite._per_key import PerKeyModel
from cuelearn.models.text._literals import literal
from cuelearn.models.text._schema import as_in, checked_rule, infer_schema
from cuelearn.models.text._syntax import Statement, Syntax


def patch_model(model: Any, rules: str, *, new_classes: bool = False) -> PatchedModel:
    """Return the model with these rules asked first. The first that matches always wins.

    A rule may name values that training never saw, so the same text fits next month's model.

    Args:
        model: A tree, a rule set or a keyed model, or a fitted learner that has one. If it is
            already patched, the new rules go before the old.
        rules: Lines such as ``if word = yesterday then past``.
        new_classes: Let a rule give a class that the model lacks. By default that is taken for a
            typo, and refused.

    Example:
        >>> import cuelearn as cl
        >>> model = cl.parse_model("if tag = vbd then past\\ndefault present")
        >>> patched = cl.patch_model(model, "if tag = vbn then past")
        >>> patched.predict_one({"tag": "vbn"})
        'past'
    """
    model = as_model(model)
    if not isinstance(model, ReadableModel):
        kind = type(model).__name__
        raise ModelError(f"Only a tree, a rule set or a keyed model takes patches, not a {kind}.")
    lines = list(Syntax(rules).statements())
    for line in lines:
        if line.keyword not in ("if", "elseif", "patch") or not line.tests:
            raise line.token.error("A patch is a rule: if CONDITION then CLASS.")
    result = patched(model, lines, new_classes)
    if isinstance(keyed := result.model, PerKeyModel):  # a new word is usual, but not a new key
        tests = (test for patch in result.patches[: len(lines)] for test in patch.conditions)
        keys = [key for test in tests if test.feature == keyed.key for key in test.operands]
        warn_of_typos(keyed.key, keys, keyed.models, n_rows=1)
    return result


def patched(model: ReadableModel, lines: Sequence[Statement], new_classes: bool) -> PatchedModel:
    schema = widened_for(model.schema, lines, new_classes)
    patches = tuple(evolve(checked_rule(line, schema), counts=None) for line in lines)
    if isinstance(model, PatchedModel):
        return PatchedModel(schema, (*patches, *model.patches), model.model)
    return PatchedModel(schema, patches, model)


def widened_for(schema: Schema, lines: Sequence[Statement], new_classes: bool) -> Schema:
    """Return the schema with the values, and if allowed the classes, that the lines bring."""
    features, target = {feature.name: feature for feature in schema.features}, schema.target
    if schema.hand_written:  # a hand-written model knows only what it mentions
        features |= {f.name: f for f in infer_schema(lines).features if f.name not in features}
    added: dict[str, dict[Value, None]] = {}
    types = {name: set(map(type_name, feature.values)) for name, feature in features.items()}
    for line in lines:
        for condition, token in line.tests:
            feature = features.get(as_in(features, condition.feature))
            if feature is None or feature.kind not in condition._meaning.kinds:
                continue  # checked_rule says what is wrong
            if feature.kind == "text":
                _warn_of_lost_words(condition, token.line)
            if feature.kind != "nominal":
                continue
            new = added.setdefault(feature.name, {})
            for value in condition.operands:
                if types[feature.name] and type_name(value) not in types[feature.name]:
                    raise token.error(_of_another_type(value, feature))
                if as_in(feature.codes, value) not in feature.codes:
                    new[value] = None
        if line.outcome and as_in(target.codes, label := line.outcome.label) not in target.codes:
            if not (new_classes or schema.hand_written):
                hint = suggestion(label, target.values)
                problem = f"There is no class {quoted(label)}. {hint} To add it, pass "
                raise line.outcome.token.error(problem, Option("new_classes", True), ".")
            target = evolve(target, values=(*target.values, label))

    def widened(feature: Feature) -> Feature:
        if feature.name not in added:
            return feature
        values = (*feature.values, *added[feature.name])
        return evolve(feature, values=values, open=feature.open or not feature.declared)

    return evolve(schema, features=tuple(map(widened, features.values())), target=target)


def _of_another_type(value: Value, feature: Feature) -> str:
    example = feature.values[0]
    return (
        f"{quoted(feature.name)} has values such as {quoted(example)}, but {quoted(value)} is of "
        "another type."
    ) + f' Write "{literal(value)}".' * isinstance(example, str)


def _warn_of_lost_words(condition: Condition, line: int) -> None:
    for word in condition.operands:
        if isinstance(word, str) and (tokens := as_tokens(word, condition.feature)) != [word]:
            warn(
                f"A string is cut into words in lower case, so {quoted(word)} matches only in a "
                f"list of tokens. In a string it becomes: {listed(tokens or [])}.",
                line=line,
                column=condition.feature,
            )
