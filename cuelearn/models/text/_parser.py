"""Read a model from its text form."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import cast

from attrs import evolve

from cuelearn._errors import ModelError, SettingError, quoted
from cuelearn._migrations import counts_unseen_as_missing
from cuelearn.data import Dataset, Schema, Value
from cuelearn.models._condition import Condition, with_unseen_values
from cuelearn.models._json_reader import check_cells
from cuelearn.models._model import Model
from cuelearn.models._patched import PatchedModel
from cuelearn.models._per_key import PerKeyModel
from cuelearn.models._rule import Rule
from cuelearn.models._rule_set import Conflict, RuleSet
from cuelearn.models._scorecard import Scorecard
from cuelearn.models._sequence import SequenceModel
from cuelearn.models._tree import Tree
from cuelearn.models.text._patches import patched, widened_for
from cuelearn.models.text._schema import (
    as_in,
    checked_condition,
    checked_outcome,
    checked_rule,
    infer_schema,
)
from cuelearn.models.text._syntax import SETTINGS, Outcome, Statement, Syntax
from cuelearn.models.text._trees import parse_tree

_NO_DEFAULT = (
    "A rule set ends with a line such as 'default no', "
    "and a tree's 'if' needs an 'elseif' or an 'else'."
)


def parse_model(
    text: str, schema: Schema | Dataset | None = None
) -> Tree | RuleSet | Scorecard | PerKeyModel | PatchedModel | SequenceModel:
    r"""Return the model that ``str(model)`` printed, or that a person typed.

    The manual's page on models gives the usual forms. These are read too:

    - Keywords in any case, ``elif``, ``otherwise``, ``is``, ``is not``, ``contains``, ``==``,
      ``<>``, ``≠``, ``≤``, ``≥``, ``&``, ``∧``, and ``:``, ``->`` or ``=>`` for ``then``. Above a
      tree or a section, a patch needs no word ``patch``.
    - Inside quotes, the escapes ``\\``, ``\"``, ``\'``, ``\n``, ``\r``, ``\t``, ``\uXXXX`` and
      ``\UXXXXXXXX``.
    - A depth such as ``@41`` in place of indentation, as trees print below depth 40.
    - ``feature x in {1, a}``, which lists a feature's values. Any other value is then unknown,
      unless the line ends in ``or other``. ``feature x is text`` gives the kind of a feature that
      only ``has no value`` tests.

    A printed model predicts as its source does, as far as its counts allow. Thresholds are exact,
    but counts have two decimals, unless that would change which rule wins. So where a C4.5 tree
    blends them for an unknown value, rounding can tip a near tie. A class without rows gets a share
    from smoothing only if the text, or that key's section, names it.

    Rules as format 1 printed them have counts and a ``conflicts`` line, but no line for
    ``smoothing`` or ``unseen values``. Read with a data set, they count a value that the data lack
    as missing. Add ``unseen values: count as other values`` to let it satisfy ``!=``.

    Args:
        text: The model in its text form.
        schema: A data set, or a model's ``schema``. Every name, value and class is checked against
            it at once, whether or not accents are composed. Without one, they are checked when the
            model meets data, and a value that looks misspelt gives a warning. A model with counts
            is spared that for a column of 50 or more values, as every sample of words lacks some.

    Returns:
        A model of the kind that the text describes.

    Example:
        >>> from cuelearn import parse_model
        >>> model = parse_model("if token in {now, well} then cue\ndefault plain")
        >>> model.predict_one({"token": "well"})
        'cue'
    """
    statements = list(Syntax(text).statements())
    if not statements or statements[0].keyword != "sequence":
        return _row_model(statements, schema)
    window, entries = statements[0].setting, [s for s in statements if s.keyword == "entry"]
    own = [line for line in statements[1:] if line.keyword != "entry"]
    model = _row_model(own, window.completed(_schema(own, schema)))
    sequences = SequenceModel(model.schema, model, window)
    return sequences._with_entries((line.setting for line in reversed(entries)), new_classes=True)


def _row_model(
    statements: list[Statement], schema: Schema | Dataset | None
) -> Tree | RuleSet | Scorecard | PerKeyModel | PatchedModel:
    if stray := next((s for s in statements if s.keyword in ("sequence", "entry")), None):
        raise stray.token.error("A sequence model's text has one 'sequence of' line, at the top.")
    lines = _deciding_lines(statements)
    n_patches = _count_patches(lines, {line.keyword for line in statements})
    patches = lines[:n_patches]
    if stray := next((line for line in lines[n_patches:] if line.keyword == "patch"), None):
        raise stray.token.error("Patches come first, above the model.")
    places = {line.token for line in patches}
    own = [line for line in statements if line.token not in places]
    checked = _schema(own if schema is not None else statements, schema)
    if isinstance(schema, Schema):  # a saved model may list only some values of an open feature
        listing = [line for line in _deciding_lines(own) if line.tests]
        checked = widened_for(checked, listing, only_open=True)
    if isinstance(schema, Dataset) or any(line.keyword == "unseen" for line in own):
        checked = with_unseen_values(checked, _taking_unseen(own, checked))
    is_keyed = any(line.keyword == "for" for line in lines)
    model = parse_sections(own, checked, _model) if is_keyed else _model(own, checked)
    return patched(model, patches, new_classes=False) if patches else model


def _count_patches(lines: list[Statement], keywords: set[str]) -> int:
    """Return how many of the first lines are patches. Above a tree, plain rules are patches too."""
    marked = len(list(takewhile(lambda line: line.keyword == "patch", lines)))
    lines = lines[marked:]
    rules = list(takewhile(lambda line: line.keyword == "if" and line.outcome is not None, lines))
    if not rules or len(rules) == len(lines):
        return marked
    following = lines[len(rules)]
    if following.keyword == "for":
        return marked + len(rules)
    if (
        _has_points(lines)
        or "conflicts" in keywords
        or ("unknown" not in keywords and _is_rule_set(lines))
    ):
        return marked
    if following.keyword == "always" and following is lines[-1]:
        return marked + len(rules)
    # The last of them is the tree's first branch, unless an 'if' follows that starts the tree.
    *above, first = rules if following.keyword != "if" else [*rules, following]
    tested = {test.condition.feature for line in (*above, first) for test in line.tests}
    return marked + len(above) * (len(tested) > 1)


def _is_rule_set(lines: list[Statement]) -> bool:
    has_default = any(line.keyword == "default" for line in lines)
    return has_default or (lines[-1].keyword == "else" and all(line.outcome for line in lines))


def _taking_unseen(statements: list[Statement], schema: Schema) -> Iterator[Condition]:
    """Yield the conditions for which a new value is not unknown, as it is in a tree that forks."""
    lines, keywords = _deciding_lines(statements), {line.keyword for line in statements}
    is_all = _has_points(lines) or "unknown" in keywords or "for" in keywords
    if not is_all and lines and _is_rule_set(lines):
        has_counts = any(line.outcome and line.outcome.counts is not None for line in lines)
        stated = [line.setting for line in statements if line.keyword == "unseen"]
        is_all = "missing" not in stated and not counts_unseen_as_missing(keywords, has_counts)
    for test in (test for line in lines for test in line.tests):
        if is_all or test.condition._meaning.takes == "nothing":
            yield checked_condition(test, schema)


def _has_points(lines: list[Statement]) -> bool:
    outcomes = (line.outcome for line in lines if line.outcome)
    return any(line.keyword == "start" for line in lines) or any(
        outcome.points is not None for outcome in outcomes
    )


def _model(statements: Sequence[Statement], schema: Schema) -> Tree | RuleSet | Scorecard:
    lines = _deciding_lines(statements)
    if not lines:
        raise ModelError("line 1, column 1: The text has no rules. " + _NO_DEFAULT)
    settings: dict[str, Statement] = {}
    for line in statements:
        if line.keyword in SETTINGS and settings.setdefault(line.keyword, line) is not line:
            raise line.token.error(f"There can be only one '{line.keyword}' line.")
    if _has_points(lines):
        own = (line for line in settings.values() if line.token.indent >= lines[0].token.indent)
        if stray := next(own, None):  # one for all sections may be meant for the others
            raise stray.token.error("A scorecard has no such line: its points are the whole model.")
        return _scorecard(lines, schema)
    model = _rules_or_tree(lines, schema, settings)
    if "smoothing" in settings and model._has_counts:
        model = evolve(model, smoothing=float(settings["smoothing"].setting))
    if stated := settings.get("class"):
        if not model._has_counts:
            raise stated.token.error("Class weights multiply counts, and this model has none.")
        _, weights = checked_outcome(
            Outcome(schema.classes[0], stated.setting, stated.token), schema
        )
        model = evolve(model, class_weights=dict(weights or ()))
    return model


def _scorecard(lines: list[Statement], schema: Schema) -> Scorecard:
    start: dict[Value, float] = {}
    terms = []
    for line in lines:
        rule = checked_rule(line, schema)
        if rule.points is None or line.keyword not in ("if", "start"):
            raise line.token.error(
                "A scorecard's lines have points: 'start with yes -1' or 'if x = a then yes +2'."
            )
        if rule.conditions:
            terms.append(rule)
        elif rule.label in start:
            raise line.token.error(f"{quoted(rule.label)} has two starts.")
        else:
            start[rule.label] = rule.points
    for line in lines if schema.hand_written and len(start) > 1 else ():
        if (label := checked_rule(line, schema).label) not in start:  # a typo would be a new class
            raise line.token.error(f"{quoted(label)} has no 'start with' line. Is it misspelt?")
    if schema.hand_written and len(schema.classes) == 1 and terms:
        raise lines[0].token.error(
            "This scorecard names only one class. Name the other in a line such as "
            "'start with no 0', or read the text with the data."
        )
    return Scorecard(schema, start, tuple(terms))


def _rules_or_tree(
    lines: list[Statement], schema: Schema, settings: dict[str, Statement]
) -> Tree | RuleSet:
    strategy = settings.get("conflicts")
    if "unknown" in settings:
        if strategy or any(line.keyword == "default" for line in lines):
            raise settings["unknown"].token.error("Only a tree has this line, not a rule set.")
        return parse_tree(lines, schema, else_takes_unknown=True)
    is_flat = all(line.outcome is not None for line in lines)
    has_default = any(line.keyword == "default" for line in lines) or lines[-1].keyword == "else"
    if not is_flat and (strategy or any(line.keyword == "default" for line in lines)):
        nested = next(line for line in lines if line.outcome is None)
        raise nested.token.error(
            "A rule needs a class after 'then'. Only a tree has nested branches, and a tree has "
            "'else' in place of 'default'."
        )
    if is_flat and (has_default or strategy):
        return _rule_set(lines, schema, str(strategy.setting) if strategy else "first")
    if (
        is_flat
        and lines[0].keyword != "always"
        and "elseif" not in {line.keyword for line in lines}
    ):
        raise lines[-1].token.error(_NO_DEFAULT)
    return parse_tree(lines, schema, else_takes_unknown=False)


def parse_conditions(
    text: str, schema: Schema | None = None, *, new_values: bool = False
) -> tuple[Condition, ...]:
    """Return the conditions of a text such as ``1 < position <= 3 and token = now``."""
    tests = Syntax(text).only_tests()
    lines = [Statement("if", tests[0].token, tests)]
    schema = _schema(lines, schema)
    schema = widened_for(schema, lines) if new_values else schema
    return tuple(checked_condition(test, schema) for test in tests)


def parse_rules(
    text: str, schema: Schema | None = None, *, new_values: bool = False
) -> tuple[Rule, ...]:
    """Return the rules of a rule set's text, which need not have a default."""
    statements = list(Syntax(text).statements())
    schema = _schema(statements, schema)
    lines = [
        line for line in _deciding_lines(statements) if line.keyword not in ("default", "else")
    ]
    if new_values:
        tests = [line._replace(outcome=None) for line in lines]
        schema = widened_for(schema, tests)
    return tuple(checked_rule(line, schema) for line in lines)


def _schema(statements: Sequence[Statement], given: Schema | Dataset | None) -> Schema:
    if given is None:
        return infer_schema(statements)
    if not isinstance(given, Schema | Dataset):
        raise SettingError(f"schema must be a Schema, a Dataset or None, not {quoted(given)}.")
    schema = given.schema if isinstance(given, Dataset) else given
    # Unlabelled data know the features, and leave the classes to the text.
    return schema if schema.classes else evolve(infer_schema(statements), features=schema.features)


def _deciding_lines(statements: Sequence[Statement]) -> list[Statement]:
    return [line for line in statements if line.keyword not in (*SETTINGS, "feature")]


def _rule_set(lines: list[Statement], schema: Schema, strategy: str) -> RuleSet:
    for line, following in pairwise(lines):
        if line.keyword in ("default", "else"):
            raise following.token.error(
                f"No rule can follow the default of line {line.token.line}."
            )
        if following.token.indent != line.token.indent and following.keyword != "else":
            raise following.token.error("Indent every rule alike: rules are not nested.")
    if lines[-1].keyword not in ("default", "else"):
        raise lines[-1].token.error(_NO_DEFAULT)
    check_cells(len(lines) * len(schema.classes), "rules × classes")
    *rules, default = (checked_rule(line, schema) for line in lines)
    return RuleSet(schema, tuple(rules), default, cast(Conflict, strategy))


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
    if _has_points(lines) and sum(line.keyword == "start" for line in lines) < 2 and lines[1:]:
        return schema  # it leaves its other classes unsaid
    outcomes = [line.outcome for line in lines if line.outcome]
    known = schema.target.codes
    named = {as_in(known, c) for o in outcomes for c in (o.label, *dict(o.counts or ()))}
    named |= {as_in(known, c) for line in lines if line.keyword == "class" for c, _ in line.setting}
    if not named or not named <= known.keys():
        return schema  # whose classes the error will list
    classes = tuple(schema.classes[code] for code in sorted(known[label] for label in named))
    return evolve(schema, target=evolve(schema.target, values=classes))
