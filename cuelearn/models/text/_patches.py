"""Read hand-written exceptions, and put them in front of a model."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import islice, permutations
from typing import Any, cast

from attrs import evolve

from cuelearn._errors import ModelError, Option, listed, quoted, suggestion, warn
from cuelearn.data import Feature, Schema, Value, as_tokens, likeness, split_entry, type_name
from cuelearn.models._condition import INEQUALITIES, Condition, simplified
from cuelearn.models._literals import literal
from cuelearn.models._model import as_model
from cuelearn.models._patched import PatchedModel
from cuelearn.models._readable import ReadableModel
from cuelearn.models._rule import Rule
from cuelearn.models._sequence import SequenceModel
from cuelearn.models._typos import warn_of_typos
from cuelearn.models.text._schema import as_in, checked_rule, infer_schema
from cuelearn.models.text._syntax import Statement, Syntax
from cuelearn.models.text._tokens import Token

_MOST_COMPARISONS = 100_000  # of one patch with another
_MOST_CONDITIONS = 100  # in a patch that is checked
_RULE = re.compile(r"\s*($|#|(patch\s+)?(if|elseif|elif)\b.*(\bthen\b|[=<>→]))", re.IGNORECASE)
_ENTRY = re.compile(r'\s*patch\s+("(\\.|[^"\\])*"|\S+)\s*=\s*\[')


def patch_model(
    model: Any,
    rules: str | Mapping[str, Any],
    *,
    new_classes: bool = False,
    new_values: bool = False,
) -> Any:
    """Return the model with these rules asked first. The first that matches always wins.

    A rule may name values that training never saw, so the same text fits next month's model.

    Args:
        model: A readable model, or a fitted learner that has one. If it is already
            patched, the new rules go before the old.
        rules: Lines such as ``if word = yesterday then past``. A model of a word's letters
            also takes whole words with their labels: as a lexicon's lines, or as a dict.
        new_classes: Let a rule give a class that the model lacks. By default that is taken for a
            typo, and refused.
        new_values: Let a rule name a value that differs from a known one only in case, spacing
            or the like, as ``US`` does from ``us``. By default that is refused too.

    Example:
        >>> import cuelearn as cl
        >>> model = cl.parse_model("if tag = vbd then past\\ndefault present")
        >>> patched = cl.patch_model(model, "if tag = vbn then past")
        >>> patched.predict_one({"tag": "vbn"})
        'past'
    """
    model = as_model(model)
    if isinstance(model, SequenceModel):
        entries, rules = (list(rules.items()), "") if isinstance(rules, Mapping) else _apart(rules)
        if rules.strip():
            inner = patch_model(model.model, rules, new_classes=new_classes, new_values=new_values)
            model = evolve(model, schema=inner.schema, model=inner)
        return model._with_entries(reversed(entries), new_classes)
    if not isinstance(model, ReadableModel):
        kind = type(model).__name__
        raise ModelError(f"Only a tree, rules or a scorecard takes patches, not a {kind}.")
    lines = list(Syntax(cast(str, rules)).statements())
    for line in lines:
        if line.keyword not in ("if", "elseif", "patch") or not line.tests:
            raise line.token.error("A patch is a rule: if CONDITION then CLASS.")
    result = patched(model, lines, new_classes)
    if not new_values:
        _check_new_values(model.schema, lines)
    _warn_of_idle(result.patches[: len(lines)], lines)
    return result


def _apart(text: str) -> tuple[list[tuple[str, Any]], str]:
    """Return the whole words of some patches, and the rules on the lines that they had."""
    entries, rules = [], []
    for line in str(text).splitlines():
        if _ENTRY.match(line):
            entries += [statement.setting for statement in Syntax(line).statements()]
        elif not _RULE.match(line):
            entries.append(split_entry(line))
        rules.append(line if _RULE.match(line) and not _ENTRY.match(line) else "")
    return entries, "\n".join(rules)


def patched(model: ReadableModel, lines: Sequence[Statement], new_classes: bool) -> PatchedModel:
    for line in lines:
        if line.outcome and line.outcome.points is not None:
            raise line.token.error("A patch decides alone, so it has no points.")
    schema = widened_for(model.schema, lines, new_classes)
    patches = tuple(evolve(checked_rule(line, schema), counts=None) for line in lines)
    if isinstance(model, PatchedModel):
        return PatchedModel(schema, (*patches, *model.patches), model.model, made_by=model.made_by)
    return PatchedModel(schema, patches, model, made_by=model.made_by)


def widened_for(
    schema: Schema,
    lines: Sequence[Statement],
    new_classes: bool = False,
    *,
    only_open: bool = False,
) -> Schema:
    """Return the schema with the values, and if allowed the classes, that the lines bring."""
    if only_open:
        names = {f.name for f in schema.features if f.open and f.kind == "nominal"}
        own = ([t for t in line.tests if t.condition.feature in names] for line in lines)
        lines = [Statement("if", tests[0].token, tuple(tests)) for tests in own if tests]
        _check_new_values(schema, lines)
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


def _check_new_values(schema: Schema, lines: Sequence[Statement]) -> None:
    """Refuse a new value that is a known one spelled otherwise, and point out one that is near."""
    new: dict[Feature, dict[Value, Token]] = {}
    features = {f.name: f for f in schema.features if f.kind == "nominal"}
    for condition, token in (test for line in lines for test in line.tests):
        if feature := features.get(as_in(features, condition.feature)):
            values = (v for v in condition.operands if as_in(feature.codes, v) not in feature.codes)
            new.setdefault(feature, {}).update(dict.fromkeys(values, token))
    for feature, tokens in new.items():
        known = {likeness(value): value for value in feature.values} if tokens else {}
        for value, token in tokens.items():
            if (twin := known.get(likeness(value))) is not None:
                raise token.error(
                    f"{quoted(feature.name)} has the value {quoted(twin)}, not {quoted(value)}. "
                    "If that is another value, pass ",
                    Option("new_values", True),
                    " when you patch.",
                )
        warn_of_typos(feature.name, list(tokens), feature.values, n_rows=1)


def _warn_of_idle(patches: Sequence[Rule], lines: Sequence[Statement]) -> None:
    """Point out the first patch that no row can meet, or whose rows an earlier one takes."""
    earlier: dict[frozenset[Condition], int] = {}
    for patch, line in zip(patches, lines, strict=True):
        own, number = frozenset(simplified(patch.conditions)), line.token.line
        if _contradict(own):
            return warn("No row meets all the conditions of this patch.", line=number)
        rivals = [own] if own in earlier else islice(earlier, _MOST_COMPARISONS // len(patches))
        for rival in rivals:
            if frozenset(simplified((*simplified(patch.conditions), *rival))) == own:
                problem = f"This patch never fires: that of line {earlier[rival]} takes its rows."
                return warn(problem, line=number)
        earlier[own] = number
    return None


def _contradict(conditions: frozenset[Condition]) -> bool:
    """Say whether two of some simplified conditions can never both hold."""
    for one, other in permutations(conditions, 2) if len(conditions) <= _MOST_CONDITIONS else ():
        if one.feature != other.feature:
            continue
        if one.operator == "has no value" or one.opposite() == other:
            return True
        if one.operator in ("=", "in") and other.operator in INEQUALITIES:
            if not any(INEQUALITIES[other.operator](v, other.value) for v in one.operands):
                return True
        elif one.operator in ("=", "in") and other.operands:
            return True  # or they would have been joined
        elif ">" in one.operator and "<" in other.operator:
            holds = INEQUALITIES[one.operator], INEQUALITIES[other.operator]
            if not (holds[0](other.value, one.value) and holds[1](one.value, other.value)):
                return True
    return False


def _of_another_type(value: Value, feature: Feature) -> str:
    example = feature.values[0]
    return (
        f"{quoted(feature.name)} has values such as {quoted(example)}, but {quoted(value)} is of "
        "another type."
    ) + (f' Write "{literal(value)}".' if isinstance(example, str) else "")


def _warn_of_lost_words(condition: Condition, line: int) -> None:
    for word in condition.operands:
        if isinstance(word, str) and (tokens := as_tokens(word, condition.feature)) != [word]:
            warn(
                f"A string is cut into words in lower case, so {quoted(word)} matches only in a "
                f"list of tokens. In a string it becomes: {listed(tokens or [])}.",
                line=line,
                column=condition.feature,
            )
