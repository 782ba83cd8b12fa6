"""Save a model as JSON, and load it without running any code.

The manual's page on models gives the format, with the members of trees, rules and scorecards.
These are the members of the other kinds. Those in brackets are optional.

sequence
    ``items`` (``letters``, ``values`` or ``dicts``); ``pads``, pairs of an item's key and what it
    has beyond the ends; ``width``, ``history``, ``reverse`` and ``align``; ``entries``, pairs of a
    patched word and its labels; and the ``model`` that labels one item.
memory
    ``k``, ``metric``, ``voting``, ``feature_weights``; the training rows as ``labels`` (codes),
    [``row_weights``] and ``columns`` (numbers with null for missing, or codes with -1).
bayes
    ``smoothing``, ``class_counts``; ``inputs`` for each feature (``{}``, ``cuts`` or ``ngrams``),
    which number the terms; the parallel lists ``terms``, ``classes`` and ``counts``.
network
    ``epochs``; ``inputs`` for each feature (``{}``, ``centre`` and ``spread``, or ``ngrams``);
    ``hidden_weights``, ``hidden_biases``, ``output_weights`` and ``output_biases``.
chained
    The models ``first`` and ``second``; ``priors`` for each class, 0 where a pair is not allowed.
pipeline
    ``transforms``, applied in order, and the model ``final``. Stacked learners and feature
    searches save as this kind.

A transform has one of these kinds.

lookup
    ``source``, the feature ``output``, a ``table`` of ``value`` and [``result``], and a
    [``default``] result.
words
    ``source`` and ``words``. Each word gives a boolean feature named ``source:word``.
probabilities
    A ``model``, the ``names`` of the features that hold its class probabilities, and the
    ``decimals`` that these are rounded to.

``tests/models/format1/`` and ``format2/`` have samples of the earlier formats. In a rule set of
format 1, a value that training never saw counts as missing.
"""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

import numpy as np

from cuelearn._errors import ModelError, Wording, quoted
from cuelearn._files import PathLike, read_text, write_text
from cuelearn._migrations import upgrade_document
from cuelearn.data import Feature, Schema
from cuelearn.models._json_reader import FLAGS, MAX_NESTING, Flaw, JsonReader
from cuelearn.models._model import Model, as_model
from cuelearn.models._rule import OneLine

FORMAT = "cuelearn model"
VERSION = 3
MAX_CHARACTERS = 256_000_000

_WIDTH = 120
_WORDS_ON_A_LINE = 8
_on_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_tightly = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def save_model(model: Model, path: PathLike) -> None:
    """Write a model, or a fitted learner's model, as JSON.

    The file lists no value of a column that the model never tests. Of a column of many words, it
    lists only those that the model needs.

    Args:
        model: What to save.
        path: The file to write. It is replaced atomically.
    """
    text = to_json(as_model(model))
    try:
        from_json(text)
    except ModelError as error:
        raise ModelError("not saved, because it could not be loaded: ", error, file=path) from None
    write_text(path, text)


def load_model(path: PathLike) -> Model:
    """Return the model in a file that :func:`save_model` wrote, in this or an earlier release.

    Args:
        path: The file to read. Nothing in it is run as code.
    """
    text = read_text(path, most=MAX_CHARACTERS)
    try:
        return from_json(text)
    except ModelError as error:
        raise ModelError(error, file=path) from None


def to_json(model: Model) -> str:
    text = _laid_out(as_document(model, for_layout=True)) + "\n"
    return text.encode(errors="backslashreplace").decode()  # JSON's escape for a lone surrogate


def from_json(text: str) -> Model:
    return from_document(_parse(text))


def as_document(model: Model, for_layout: bool = False, signed: bool = True) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **_plain(model._trimmed(), for_layout, signed)}


def from_document(document: Any) -> Model:
    saved = JsonReader(document)
    if (name := saved.get("format")) is None or name.content != FORMAT:
        raise ModelError(f'this is not a saved model: it lacks "format": "{FORMAT}".')
    if (version := saved["version"].integer(at_least=1)) > VERSION:
        raise ModelError(
            f"this model is in format {version}, and this cuelearn reads formats up to {VERSION}. "
            "Upgrade cuelearn to load it."
        )
    upgrade_document(document, version)
    model = Model._load(saved)
    saved.check_all_read()
    return model


def _parse(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise ModelError(f"a model file may have at most {MAX_CHARACTERS:,} characters.")
    if not (text := text.rstrip()):
        raise ModelError("the file is empty.")
    if not text.lstrip().startswith("{"):
        raise ModelError(
            "this is not a saved model, which starts with '{'. ",
            Wording(
                "For a model's text, use parse_model.",
                "A file of rules as text needs another extension.",
            ),
        )
    try:
        return json.loads(text, object_pairs_hook=_object, parse_constant=_constant)
    except json.JSONDecodeError as error:
        raise ModelError(f"line {error.lineno}, column {error.colno}: {_cause(error)}.") from None
    except RecursionError:
        raise ModelError(f"the JSON is nested more than {MAX_NESTING} deep.") from None
    except MemoryError:
        raise ModelError("there is not enough memory to read this model.") from None
    except ValueError:
        raise ModelError("a number has too many digits.") from None


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    is_last_word = error.msg != "Extra data" and {*"\n}"}.isdisjoint(rest)
    if is_last_word or error.msg.startswith("Unterminated string"):
        return "the file is cut short"
    return f"this is not valid JSON ({error.msg})"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | Flaw:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return Flaw(f"this has the key {quoted(repeated)} twice.")


def _constant(name: str) -> Flaw:
    return Flaw(f"{name} is not a number that JSON allows.")


def _plain(item: Any, for_layout: bool, signed: bool) -> Any:
    """Return what ``_to_json`` gave in JSON's own types, without the members that are None."""
    if isinstance(item, list | tuple):
        return [_plain(member, for_layout, signed) for member in item]
    if isinstance(item, dict):
        members = {
            key: _plain(member, for_layout, signed)
            for key, member in item.items()
            if member is not None
        }
        return OneLine(members) if isinstance(item, OneLine) and for_layout else members
    if isinstance(item, np.ndarray | np.generic):
        has_nan = item.dtype.kind == "f" and np.isnan(item).any()
        return (np.where(np.isnan(item), np.array(None), item) if has_nan else item).tolist()
    if isinstance(item, Model):
        members = {"schema": item.schema, **item._to_json()}
        head = {"kind": item._KIND, "made_by": item.made_by if signed else None}
        return _plain(head | members, for_layout, signed)
    if isinstance(item, Schema):
        members = {"target": item.target, "features": item.features}
        return _plain({**members, "hand_written": item.hand_written or None}, for_layout, signed)
    if isinstance(item, Feature):
        values = item.values if item.kind == "nominal" else None
        flags = {flag: getattr(item, flag) or None for flag in FLAGS}
        return _plain(
            {"name": item.name, "kind": item.kind, "values": values, **flags}, for_layout, signed
        )
    return item


def _laid_out(item: Any, indent: str = "") -> str:
    """Return JSON in which a node, a rule, a feature or a row of numbers has a line of its own."""
    if isinstance(item, OneLine):
        return _tightly(item)
    if not item or not isinstance(item, dict | list) or _stays_on_one_line(item, indent):
        return _on_one_line(item)
    inner = indent + "  "
    if isinstance(item, dict):
        members = [f"{_on_one_line(key)}: {_laid_out(item[key], inner)}" for key in item]
    elif set(map(type, item)) == {str}:  # a vocabulary
        starts = range(0, len(item), _WORDS_ON_A_LINE)
        members = [_on_one_line(item[at : at + _WORDS_ON_A_LINE])[1:-1] for at in starts]
    else:
        members = [_laid_out(member, inner) for member in item]
    opening, closing = "{}" if isinstance(item, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(members) + f"\n{indent}{closing}"


def _stays_on_one_line(item: dict[str, Any] | list[Any], indent: str) -> bool:
    if isinstance(item, list):
        types = set(map(type, item))
        if dict in types or OneLine in types:
            return False
        if types.isdisjoint((str, list)):
            return True
    return len(item) < _WIDTH and len(indent) + len(_on_one_line(item)) <= _WIDTH
