"""Read a keyed model: a section for each value of the key."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from attrs import evolve

from cuelearn._errors import quoted
from cuelearn.data import Schema, Value
from cuelearn.models._model import Model
from cuelearn.models.composite._per_key import PerKeyModel
from cuelearn.models.text._schema import as_in, checked_condition
from cuelearn.models.text._syntax import SETTINGS, Statement


def parse_sections(
    statements: Sequence[Statement],
    schema: Schema,
    parse: Callable[[list[Statement], Schema], Model],
) -> PerKeyModel:
    """Return the model of a text with ``for`` lines. Settings not indented hold for all."""
    margin = next(line for line in statements if line.keyword == "for").token.indent
    common: list[Statement] = []
    sections: list[tuple[Statement, list[Statement]]] = []
    for line in statements:
        if line.keyword == "for":
            sections.append((line, []))
        elif line.keyword in SETTINGS and (line.token.indent <= margin or not sections):
            common.append(line)
        elif line.keyword != "feature":
            if not sections:
                raise line.token.unexpected("a patch or a line that starts with 'for'")
            sections[-1][1].append(line)
    key = str(sections[0][0].setting)
    models: dict[Value | None, Model] = {}
    for title, lines in sections:
        if title.setting != key:
            raise title.token.error(f"Every section must be for the same feature, {quoted(key)}.")
        value = checked_condition(title.tests[0], schema).value if title.tests else None
        if value in models or all(line.keyword in SETTINGS for line in lines):
            fault = "is there twice" if value in models else "has no rules below it"
            raise title.token.error(f"This section {fault}.")
        own = {line.keyword for line in lines}
        inherited = [line for line in common if line.keyword not in own]
        models[value] = parse([*lines, *inherited], _with_classes_of(lines, schema))
    fallback = models.pop(None, None)
    if not models or schema.feature(key := as_in(schema.positions, key)).kind != "nominal":
        raise sections[0][0].token.error("Sections need a nominal key, as in: for word = read")
    return PerKeyModel(schema, key, {v: m for v, m in models.items() if v is not None}, fallback)


def _with_classes_of(lines: list[Statement], schema: Schema) -> Schema:
    """Return the schema with only the classes that a section mentions, if it knows any."""
    outcomes = [line.outcome for line in lines if line.outcome]
    known = schema.target.codes
    named = {as_in(known, c) for o in outcomes for c in (o.label, *dict(o.counts or ()))}
    if not named or not named <= known.keys():
        return schema  # whose classes the error will list
    classes = tuple(schema.classes[code] for code in sorted(known[label] for label in named))
    return evolve(schema, target=evolve(schema.target, values=classes))
