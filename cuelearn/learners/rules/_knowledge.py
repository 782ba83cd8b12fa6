"""What a person knows about the rules before any are learned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from attrs import field, fields, frozen

from cuelearn._errors import CuelearnError, Option, SettingError, quoted, suggestion, warn
from cuelearn._pickling import Pickled
from cuelearn.data import Schema, Value, name_list
from cuelearn.models import OPERATORS, Condition, Rule, RuleSet, parse_conditions, parse_rules

Rules: TypeAlias = str | Rule | RuleSet | Iterable[str | Rule]
Items: TypeAlias = str | Condition | Iterable[str | Condition]
Names: TypeAlias = str | Iterable[str]

_SIGNS = frozenset("=<>≠≤≥{")
_BINARY = [operator for operator in OPERATORS if not operator.endswith("value")]
_TYPO_LIKENESS = 0.85


def _reusable(given: Any) -> Any:
    """Return iterators as tuples, so that a second fit sees what the first did."""
    if isinstance(given, Mapping):
        return {key: _reusable(value) for key, value in given.items()}
    return tuple(given) if isinstance(given, Iterator) else given


@frozen(kw_only=True, repr=False)
class Knowledge(Pickled):
    """Rules to start from, and limits on what learned rules may say, for ``RuleClassifier``.

    An item of ``allow`` or ``forbid`` is a feature (``"token"``), an operator (``"!="``), both
    (``"position >="``) or a condition (``"token = well"``). Give a list for every class, or a dict
    from a class to its list, in which the key None stands for every class. Rules and conditions
    may name words that the training rows lack.

    Args:
        keep: Rules that the model has exactly as given: text, :class:`Rule` objects or a
            :class:`RuleSet`.
        refine: Rules to start from, which the search may change or drop.
        allow: Items. Rules use only these features and conditions, if any are named, and only
            these operators, if any are named.
        forbid: Items that no rule uses.
        requires: A dict. A rule that tests a key's feature also tests all the features of its
            value.
        prefer: Features that are tried first. The rest are tried when these gain too little.

    Example:
        >>> import cuelearn as cl
        >>> X, y = {"token": ["now", "and", "or"] * 10}, ["cue", "word", "word"] * 10
        >>> knowledge = cl.Knowledge(keep="if token = anyway then cue", forbid="!=")
        >>> cl.RuleClassifier(knowledge=knowledge).fit(X, y).predict_one({"token": "anyway"})
        'cue'
    """

    keep: Rules = field(default=(), converter=_reusable)
    refine: Rules = field(default=(), converter=_reusable)
    allow: Items | Mapping[Any, Items] | None = field(default=None, converter=_reusable)
    forbid: Items | Mapping[Any, Items] = field(default=(), converter=_reusable)
    requires: Mapping[str, Names] | None = field(default=None, converter=_reusable)
    prefer: Names = field(default=(), converter=_reusable)

    def __repr__(self) -> str:
        given = ((part, getattr(self, part.name)) for part in fields(Knowledge))
        shown = (f"{part.name}={value!r}" for part, value in given if value != part.default)
        return f"Knowledge({', '.join(shown)})"

    def _checked(self, schema: Schema, default: Value | None) -> Guidance:
        with _blaming("keep"):
            keep = _rules(self.keep, schema)
        with _blaming("refine"):
            refine = _rules(self.refine, schema)
        with _blaming("allow"):
            allow = {} if self.allow is None else _by_class(self.allow, schema)
        with _blaming("forbid"):
            forbid = _by_class(self.forbid, schema)
        with _blaming("requires"):
            requires = _requirements({} if self.requires is None else self.requires, schema)
        with _blaming("prefer"):
            prefer = _features(self.prefer, schema)
        return Guidance(default, keep, refine, allow, forbid, requires, prefer)


class Selection(NamedTuple):
    """The items of one list in ``allow`` or ``forbid``."""

    operators: frozenset[str]
    tests: frozenset[tuple[str, str]]
    """Features, each with an operator."""
    conditions: tuple[Condition, ...]


@frozen
class Guidance:
    """Knowledge that was checked against a schema. It also serves for a part of those data."""

    default: Value | None
    keep: tuple[Rule, ...]
    refine: tuple[Rule, ...]
    allow: Mapping[Value | None, Selection]
    forbid: Mapping[Value | None, Selection]
    requires: Mapping[str, frozenset[str]]
    """What each feature needs, directly or not."""
    prefer: frozenset[str]


def plain_operator(operator: str) -> str:
    """Return an operator without its strictness, as a bound can be written either way."""
    return {"<": "<=", ">": ">="}.get(operator, operator)


def class_named(label: Any, schema: Schema) -> Value:
    if label not in schema.classes:
        hint = suggestion(label, schema.classes)
        raise SettingError(f"There is no class {quoted(label)}. {hint}")
    return schema.classes[schema.classes.index(label)]


@contextmanager
def _blaming(part: str) -> Iterator[None]:
    try:
        yield
    except CuelearnError as error:
        raise SettingError(f"Knowledge, {part}: ", error) from None


def _rules(given: Rules, schema: Schema) -> tuple[Rule, ...]:
    parts = name_list(given.rules if isinstance(given, RuleSet) else given)
    for part in parts:
        if not isinstance(part, str | Rule):
            raise SettingError(f"Expected a rule's text, a Rule or a RuleSet, not {quoted(part)}.")
    rules = parse_rules("\n".join(map(str, parts)), schema, new_values=True)
    for rule in rules:
        _check_new_values(rule.conditions, schema)
        if not rule.conditions:
            raise SettingError(
                f"'{rule}' has no condition. Use ", Option("default_class"), " for that."
            )
    return tuple(dict.fromkeys(Rule(rule.conditions, rule.label) for rule in rules))


def _check_new_values(conditions: Iterable[Condition], schema: Schema) -> None:
    """Refuse a value that cannot be a new word, and warn of one that may be a typo."""
    from difflib import get_close_matches

    for condition in conditions:
        feature = schema.feature(condition.feature)
        if feature.kind != "nominal":
            continue
        for value in (value for value in condition.operands if value not in feature.codes):
            known = {str(other).casefold(): other for other in feature.values}
            folded = str(value).casefold()
            if feature.declared or folded in known:
                hint = suggestion(value, feature.values)
                raise SettingError(f"{quoted(feature.name)} has no value {quoted(value)}. {hint}")
            for near in get_close_matches(folded, known, n=1, cutoff=_TYPO_LIKENESS):
                warn(
                    f"Knowledge mentions {quoted(value)}, which {quoted(feature.name)} never is "
                    f"here. Did you mean {quoted(known[near])}?",
                    column=feature.name,
                )


def _by_class(given: Any, schema: Schema) -> dict[Value | None, Selection]:
    lists = given if isinstance(given, Mapping) else {None: given}
    return {
        None if label is None else class_named(label, schema): _selection(items, schema)
        for label, items in lists.items()
    }


def _selection(items: Items, schema: Schema) -> Selection:
    names = frozenset(schema.feature_names)
    operators: set[str] = set()
    tests: set[tuple[str, str]] = set()
    conditions: list[Condition] = []
    for item in name_list(items):
        if not isinstance(item, str | Condition):
            raise SettingError(
                f"Expected a feature, an operator or a condition, not {quoted(item)}."
            )
        text = str(item)
        ending = max((sign for sign in _BINARY if text.endswith(sign)), key=len, default="")
        name = text.removesuffix(ending).rstrip()
        if text in names:
            tests.update((text, operator) for operator in OPERATORS)
        elif text in OPERATORS:
            operators.add(plain_operator(text))
        elif ending and name in names and (ending[0] in "!=<>" or text == f"{name} {ending}"):
            tests.add((name, plain_operator(ending)))
        elif _SIGNS.isdisjoint(text) and {"has", "lacks", "in", "is"}.isdisjoint(text.split()):
            raise SettingError(
                f"There is no feature {quoted(text)}. {suggestion(text, schema.feature_names)}"
            )
        elif ending[:1] in _SIGNS | {"!"}:
            schema.position(name)
        elif len(found := parse_conditions(text, schema, new_values=True)) == 1:
            _check_new_values(found, schema)
            conditions += found
        else:
            raise SettingError(f"{quoted(text)} is several conditions. List them one by one.")
    return Selection(frozenset(operators), frozenset(tests), tuple(conditions))


def _features(names: Names, schema: Schema) -> frozenset[str]:
    return frozenset(schema.feature(name).name for name in name_list(names))


def _requirements(given: Any, schema: Schema) -> dict[str, frozenset[str]]:
    if not isinstance(given, Mapping):
        raise SettingError(f"Expected a dict such as {{'accent': 'token'}}, not {quoted(given)}.")
    needs = {schema.feature(name).name: _features(others, schema) for name, others in given.items()}
    for link in needs:
        for name, others in needs.items():
            if link in others:
                needs[name] = others | needs[link]
    return needs
