"""The models of a keyed model share its schema, so that each costs little to print and save."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import evolve

from cuelearn._errors import quoted
from cuelearn.data import Feature, Schema, Value, type_name
from cuelearn.models._condition import with_unseen_values
from cuelearn.models._model import Model
from cuelearn.models._readable import ReadableModel
from cuelearn.models.json._parts import OneLine
from cuelearn.models.json._reader import JsonReader
from cuelearn.models.rules._rule_set import RuleSet
from cuelearn.models.tree._printing import ELSE_LINE
from cuelearn.models.tree._tree import Tree

_KINDS: dict[str, type[Tree | RuleSet]] = {"tree": Tree, "rules": RuleSet}
_UNSMOOTHED = "smoothing: 0"


def shared_schema(schema: Schema, key: str, models: Iterable[Model]) -> Schema:
    """Return the schema without the values that no model needs. They count as unseen."""
    needed: defaultdict[str, set[Value]] = defaultdict(set)
    needed[key].update(schema.feature(key).values)
    for model in models:
        for name in model.features_used:
            is_enough = isinstance(model, Tree | RuleSet) and _can_share(model)
            values = model._mentioned(name) if is_enough else model.schema.feature(name).values  # type: ignore[attr-defined]
            needed[name].update(values)

    def trimmed(feature: Feature) -> Feature:
        if feature.kind != "nominal" or feature.declared:
            return feature
        # One value of each type stays, so that a patch cannot take 1 for "1".
        kept = needed[feature.name]
        examples = {type_name(value): value for value in reversed(feature.values)}
        kept.update(examples[name] for name in examples.keys() - map(type_name, kept))
        values = tuple(filter(kept.__contains__, feature.values))
        return evolve(feature, values=values, open=True)

    return evolve(schema, features=tuple(map(trimmed, schema.features)))


def sharing(model: Model, schema: Schema) -> Model:
    """Return a model with the shared schema's features, if it answers alike with them."""
    if not isinstance(model, Tree | RuleSet) or not _can_share(model):
        return model
    return evolve(
        model, schema=evolve(schema, target=evolve(schema.target, values=model.schema.classes))
    )


def section_lines(
    titles: list[str], models: Sequence[ReadableModel], counts: bool
) -> Iterator[str]:
    """Yield each model's text below its title. Shared settings stand once, at the end."""
    printed = (model._lines(counts and model._has_counts) for model in models)
    texts = [[line for line in lines if line != _UNSMOOTHED] for lines in printed]
    # A tree of one leaf has no else, so that line would change nothing in it.
    settings = [
        [line for line in text if line.startswith(("conflicts:", ELSE_LINE))]
        + [ELSE_LINE] * (isinstance(model, Tree) and model.size == 1)
        for model, text in zip(models, texts, strict=True)
    ]
    common = [line for line in settings[0] if all(line in others for others in settings)]
    smoothings = [
        next((x for x in text if x.startswith("smoothing:")), _UNSMOOTHED) for text in texts
    ]
    usual = Counter(smoothings).most_common(1)[0][0]
    common = [line for line in (*common, usual) if any(line in text for text in texts)]
    for title, text, own in zip(titles, texts, smoothings, strict=True):
        yield title
        yield from (f"    {line}" for line in text if line not in common)
        if own == _UNSMOOTHED != usual:
            yield f"    {own}"
    yield from sorted(common, reverse=True)


def section_json(model: Model, schema: Schema, value: Value | None = None) -> dict[str, Any]:
    target = evolve(schema.target, values=model.schema.classes)
    if not isinstance(model, Tree | RuleSet) or model.schema != evolve(schema, target=target):
        return {"for": value, "model": model}
    members = model._to_json(as_table=True) if isinstance(model, Tree) else model._to_json()
    classes = [schema.target.codes[label] for label in model.schema.classes]
    return OneLine({"for": value, "kind": model._KIND, "classes": classes, **members})


def read_section(saved: JsonReader, schema: Schema) -> Model:
    if (whole := saved.get("model")) is not None:
        return read_inner_model(whole, schema)
    codes = saved["classes"].integers(None, at_most=len(schema.classes) - 1).tolist()
    saved["classes"].check_distinct(codes)
    if not codes:
        raise saved["classes"].error("there must be at least one class.")
    target = evolve(schema.target, values=tuple(schema.classes[code] for code in codes))
    kind = _KINDS[saved["kind"].choice(_KINDS, "kind of model")]
    return kind._from_json(evolve(schema, target=target), saved)


def read_inner_model(saved: JsonReader, outer: Schema) -> Model:
    """Return a whole saved model, if the outer one has its features, values and classes."""
    model, kinds = Model._load(saved), {feature.name: feature.kind for feature in outer.features}
    for feature in map(model.schema.feature, model.features_used):
        if kinds.get(feature.name) != feature.kind:
            raise saved.error("it reads a feature that the outer model does not have.")
        if not feature.codes.keys() <= outer.feature(feature.name).codes.keys():
            raise saved.error(
                f"it has a value of {quoted(feature.name)} that the outer model lacks."
            )
    if not set(model.schema.classes) <= set(outer.classes):
        raise saved.error("it has a class that the outer model does not have.")
    return model


def _can_share(model: Tree | RuleSet) -> bool:
    """Say whether the model treats every value that it does not mention as it does a new one."""
    return with_unseen_values(model.schema, model._all_conditions()) == model.schema
