"""Write a model as one C99 header."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from cuelearn._errors import ModelError, Option, SettingError, quoted
from cuelearn.data import Feature, Schema, Value
from cuelearn.export._common import check_distinct, exportable, text_of
from cuelearn.export.code._table import MARGINS, interpreter, tabulate, wrapped

_HEAD = """\
/* A model exported by cuelearn. Call MODEL_predict or MODEL_predict_proba, at the end of this file,
   with one value for each of MODEL_features, in that order. */
#ifndef {guard}
#define {guard}

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* A numeric feature reads the number, and any other the text, in UTF-8. A text feature takes its
   tokens joined by spaces. An unknown text is NULL, and an unknown number is NAN. */
typedef struct {{ const char *text; double number; }} MODEL_value;
"""
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_LONGEST_STRING = 4095  # that C99 promises to compile
_PLAIN_BYTES = frozenset(range(32, 127)) - set(b'"?\\')  # two question marks start a trigraph


def to_c(model: Any, name: str = "model") -> str:
    """Write a model as one C99 header, which also compiles as C++ and allocates nothing.

    Args:
        model: A tree, a rule set, a keyed or patched model, or a learner that has fitted one.
        name: What every name in the header starts with, so that models can share a program.

    Returns:
        A header that defines the type ``model_value``, the arrays ``model_features`` and
        ``model_classes`` with their lengths ``model_n_features`` and ``model_n_classes``, and the
        functions ``model_predict`` and ``model_predict_proba``. They agree with the model on
        every record, unknown and unseen values included.

    Example:
        >>> from cuelearn import export, parse_model
        >>> header = export.to_c(parse_model("if length > 3 then long\\nelse short"), name="size")
        >>> "int size_predict(const size_value values[])" in header
        True
    """
    model = exportable(model)
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SettingError(
            Option("name"), f" must be a name in C, such as 'phones', not {quoted(name)}."
        )
    check_distinct(model.schema.target, "C")
    table = tabulate(model, _speller(model.schema))
    texts = [_encoded(value) + b"\0" for value in table.values]
    features, classes = model.schema.features, model.classes
    arrays = {
        "texts": list(b"".join(texts)),
        "text_starts": list(accumulate(map(len, texts), initial=0)),
        **table.arrays,
    }
    sizes = {
        "root": table.root,
        "first_leaf": len(arrays["asks"]),
        "can_fork": int(table.can_fork),
    }
    lines = [
        f"enum {{ {name}_n_features = {len(features)}, {name}_n_classes = {len(classes)} }};",
        *_strings(f"{name}_features", [f.name for f in features], [f.kind for f in features]),
        *_strings(f"{name}_classes", classes, range(len(classes))),
        "",
        f"enum {{ {', '.join(f'{name}_{key} = {size}' for key, size in sizes.items())} }};",
        *(f"static const double {name}_{key.lower()} = {x};" for key, x in MARGINS.items()),
        f"static const double {name}_numbers[] = {{{wrapped(map(repr, table.numbers))}}};",
        *(_array(f"{name}_{key}", array) for key, array in arrays.items()),
    ]
    body = "\n".join(lines)
    # The checksum makes two models of one name an error, where a plain guard would drop one.
    head = _HEAD.format(guard=f"CUELEARN_{zlib.crc32(body.encode()):08X}_H")
    head, code = (
        text.replace("MODEL_", f"{name}_") for text in (head, interpreter("interpreter.h"))
    )
    return f"{head}\n{body}\n\n{code}\n#endif\n"


def _speller(schema: Schema) -> Callable[[Feature, Value], list[str]]:
    """Return what gives the texts for a value: a number or a boolean has several."""

    @cache
    def strings_of(name: str) -> set[str]:
        check_distinct(feature := schema.feature(name), "C")
        return {value for value in feature.values if isinstance(value, str)}

    def spellings(feature: Feature, value: Value) -> list[str]:
        if feature.kind == "text" and (not value or " " in str(value)):
            raise ModelError(
                f"C takes the tokens of {quoted(feature.name)} joined by spaces, so it cannot "
                f"test for {quoted(value)}."
            )
        taken = strings_of(feature.name)
        if isinstance(value, str):
            return [value]
        forms = {text_of(value)}
        if isinstance(value, int | float) and value == int(value):
            forms |= {str(int(value)), f"{int(value)}.0"}
            forms |= {str(bool(value)), text_of(bool(value))} if value in (0, 1) else set()
        return sorted(forms - taken)

    return spellings


def _array(name: str, numbers: Sequence[int]) -> str:
    highest = max(numbers, default=0)
    kind = "unsigned char" if highest < 2**8 else "uint16_t" if highest < 2**16 else "int32_t"
    return f"static const {kind} {name}[] = {{{wrapped(map(str, numbers)) or 0}}};"


def _strings(name: str, values: Sequence[Value], notes: Sequence[object]) -> Iterator[str]:
    entries = []
    for place, (value, note) in enumerate(zip(values, notes, strict=True)):
        if len(text := _encoded(value)) > _LONGEST_STRING:
            source = f"{name}_{place}"
            characters = wrapped(f"'\\{byte:o}'" for byte in text + b"\0")
            yield f"static const char {source}[] = {{{characters}}};"
        else:
            source = "".join(chr(b) if b in _PLAIN_BYTES else f"\\{b:03o}" for b in text)
            source = f'"{source}"'
        entries.append(f"\n  {source}, /* {note} */")
    yield f"static const char *const {name}[] = {{{''.join(entries) or 'NULL'}\n}};"


def _encoded(value: Value) -> bytes:
    if "\0" in (text := text_of(value)):
        raise ModelError(f"C cannot hold the null character in {quoted(text)}.")
    return text.encode("utf-8", "surrogatepass")
