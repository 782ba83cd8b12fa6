"""Write a model as a JavaScript or a Python module that imports nothing."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from cuelearn._errors import ModelError, quoted
from cuelearn.data import PUNCTUATION, Value
from cuelearn.export._common import exportable
from cuelearn.export.code._table import MARGINS, interpreter, tabulate, wrapped
from cuelearn.models import Model, SequenceModel, literal, quote

_HEAD = "A model exported by cuelearn. What to call is at the end of this file."
_LARGEST_EXACT = 2**53
_LAST_SPACE = 0x3000


def to_javascript(model: Any) -> str:
    """Write a model as an ES module that imports nothing.

    A model with two classes that make the same key, such as ``1`` and ``"1"``, is refused.

    Args:
        model: A readable model, or a learner that has fitted one.

    Returns:
        Source that exports ``predict(record)``, ``predictProba(record)``, which returns an object
        with a key for each class, and the arrays ``features`` and ``classes``. The functions agree
        with the model on every record, unknown and unseen values included. For a model of
        sequences, ``predict`` takes a word or an array of items, and returns an array of labels.

    Example:
        >>> from cuelearn import export, parse_model
        >>> source = export.to_javascript(parse_model("if length > 3 then long\\nelse short"))
        >>> "export function predict(record)" in source
        True
    """
    model = exportable(model)
    if not isinstance(model, SequenceModel):
        _check_keys(model.classes)
    table = tabulate(model)
    # JavaScript's \s is not Python's white space.
    spaces = _escaped(filter(str.isspace, map(chr, range(_LAST_SPACE + 1))))
    marks = _escaped(PUNCTUATION)
    constants = {
        "VALUES": _js_array(table.values),
        "TOKEN": f"/[{marks}]|[^{marks}{spaces}]+/g",
        "DATED": _js_array(f.name for f in model.schema.features if f.dated),
        **MARGINS,
        "ROOT": str(table.root),
        "NUMBERS": _js_array(table.numbers),
        **{name.upper(): f"[{wrapped(map(str, array))}]" for name, array in table.arrays.items()},
        **{name: _js_array(values) for name, values in _sequence_constants(model).items()},
    }
    return "\n".join(
        [
            f"// {_HEAD}\n",
            f"export const features = Object.freeze({_js_array(model.schema.feature_names)});",
            f"export const classes = Object.freeze({_js_array(model.classes)});",
            *(f"const {name} = {source};" for name, source in constants.items()),
            "",
            interpreter("interpreter.js", model),
        ]
    )


def _js_array(values: Iterable[Value]) -> str:
    return f"[{wrapped(map(_js_source, values))}]"


def _js_source(value: Value) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_js_source, value))}]"
    if isinstance(value, str):
        return json.dumps(value).replace("<", "\\u003c")  # it may be pasted into a <script>
    is_large = isinstance(value, int) and abs(value) > _LARGEST_EXACT
    return f"{literal(value)}n" if is_large else literal(value)


def _escaped(characters: Iterable[str]) -> str:
    return "".join(f"\\u{ord(character):04x}" for character in characters)


def _check_keys(classes: Iterable[Value]) -> None:
    seen: dict[str, Value] = {}
    for label in classes:
        if (other := seen.setdefault(_key(label), label)) is not label:
            raise ModelError(
                f"As keys in JavaScript, the classes {quoted(other)} and {quoted(label)} are the "
                "same. Rename one."
            )


def _key(value: Value) -> str:
    """Return what JavaScript's ``String`` makes of a value."""
    if isinstance(value, tuple):
        return ",".join(map(_key, value))
    if not isinstance(value, float):
        return value if isinstance(value, str) else literal(value)
    if value == 0 or 1e-6 <= abs(value) < 1e21:
        return np.format_float_positional(value + 0.0, trim="-")
    return np.format_float_scientific(value, trim="-", exp_digits=1)


def _sequence_constants(model: Model) -> dict[str, tuple[Any, ...]]:
    """Return, as nested tuples, what a script needs to label sequences."""
    if not isinstance(model, SequenceModel):
        return {}
    window = model.window
    sources = ((name, *window.sources[name]) for name in model.features_used)
    return {
        "WINDOW": (window.items, window.reverse),
        "SOURCES": tuple((*source, window.pads.get(source[2], "") == "") for source in sources),
        "RUNS": tuple((window.run(c), tuple(window.tokens(c))) for c in model.classes),
        "SPELLINGS": tuple(model.spellings.items()),
        "ENTRIES": tuple(model.entries.items()),
    }


def to_python(model: Any) -> str:
    """Write a model as a Python module that imports nothing.

    Args:
        model: A readable model, or a learner that has fitted one.

    Returns:
        Source that defines ``predict(record)`` and ``predict_proba(record)``, which returns a
        dict. They agree with the model on every record, unknown and unseen values included. For a
        model of sequences, ``predict`` takes a word or a list of items, and returns a list.

    Example:
        >>> from cuelearn import export, parse_model
        >>> source = export.to_python(parse_model("if length > 3 then long\\nelse short"))
        >>> exec(source, module := {})
        >>> module["predict"]({"length": 5})
        'long'
    """
    model = exportable(model)
    table = tabulate(model)
    constants = {
        "CLASSES": _tuple(model.schema.classes),
        "SORTED_CLASSES": _tuple(model.classes),
        "FEATURES": _tuple(model.schema.feature_names),
        "VALUES": _tuple(table.values),
        "PUNCTUATION": quote(PUNCTUATION),
        "DATED": _tuple(f.name for f in model.schema.features if f.dated),
        **MARGINS,
        "ROOT": str(table.root),
        "NUMBERS": _python_array("float", table.numbers),
        **{name.upper(): _python_array("int", array) for name, array in table.arrays.items()},
        **{name: _tuple(values) for name, values in _sequence_constants(model).items()},
    }
    lines = [f"{name} = {source}" for name, source in constants.items()]
    return "\n".join([f'"""{_HEAD}"""\n', *lines, "", interpreter("interpreter.py.txt", model)])


def _python_array(kind: str, numbers: Iterable[float]) -> str:
    # Python splits a string many times faster than it compiles a list.
    return f'list(map({kind}, """{wrapped(map(repr, numbers), " ")}""".split()))'


def _tuple(values: Iterable[Value]) -> str:
    return f"({wrapped(map(_python_source, values), ', ')})"


def _python_source(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_python_source, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, str):
        return quote(value)
    return str(value) if isinstance(value, bool) else literal(value)
