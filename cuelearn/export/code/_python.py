"""Write a model as a Python module that imports nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from cuelearn.data import PUNCTUATION, Value
from cuelearn.export._common import exportable
from cuelearn.export.code._table import MARGINS, interpreter, tabulate, wrapped
from cuelearn.models import literal, quote

_HEAD = '''\
"""A model exported by cuelearn.

Call predict(record) or predict_proba(record) with a dict of feature values; None is unknown.
"""
'''


def to_python(model: Any) -> str:
    """Write a model as a Python module that imports nothing.

    Args:
        model: A tree, a rule set, a keyed or patched model, or a learner that has fitted one.

    Returns:
        Source that defines ``predict(record)`` and ``predict_proba(record)``, which returns a
        dict. They agree with the model on every record, unknown and unseen values included.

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
        **MARGINS,
        "ROOT": str(table.root),
        "NUMBERS": _array("float", table.numbers),
        **{name.upper(): _array("int", array) for name, array in table.arrays.items()},
    }
    lines = [f"{name} = {source}" for name, source in constants.items()]
    return "\n".join([_HEAD, *lines, "", interpreter("interpreter.py.txt")])


def _array(kind: str, numbers: Iterable[float]) -> str:
    # Python splits a string many times faster than it compiles a list.
    return f'list(map({kind}, """{wrapped(map(repr, numbers), " ")}""".split()))'


def _tuple(values: Iterable[Value]) -> str:
    return f"({wrapped(map(_source, values), ', ')})"


def _source(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_source, value))}{',' * (len(value) == 1)})"
    if isinstance(value, str):
        return quote(value)
    return str(value) if isinstance(value, bool) else literal(value)
