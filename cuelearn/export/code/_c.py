"""Write a model as one C99 header."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from cuelearn._errors import ModelError, Option, SettingError, quoted
from cuelearn._settings import BOOLEAN, NONE
from cuelearn.data import PUNCTUATION, Feature, Schema, Value, as_tokens
from cuelearn.export._common import check_distinct, exportable, text_of
from cuelearn.export.code._graph import Ask
from cuelearn.export.code._table import MARGINS, interpreter, tabulate, wrapped
from cuelearn.models import ReadableModel, SequenceModel, conditions_in, walk

_HEAD = """\
/* A model exported by cuelearn. {usage} */
#ifndef {guard}
#define {guard}

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A numeric feature reads the number, and a date is milliseconds since 1970. Any other reads the
   text, in UTF-8. An unknown text is NULL, and an unknown number is NAN.
   A text feature takes {texts}. */
typedef struct {{ const char *text; double number; }} MODEL_value;
"""
_FOR_RECORDS = """Call MODEL_predict or MODEL_predict_proba, at the end of this file,
   with one value for each of MODEL_features, in that order."""
_SOURCES = ("item", "label", "seen", "start", "end")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_LAST_CASED = 0x1FFFF  # later planes of Unicode have no capitals and no spaces
_LONGEST_STRING = 4095  # that C99 promises to compile
_PLAIN_BYTES = frozenset(range(32, 127)) - set(b'"?\\')  # two question marks start a trigraph


def to_c(model: Any, name: str = "model", *, tokens: bool | None = None) -> str:
    """Write a model as one C99 header, which also compiles as C++ and allocates nothing.

    A scorecard needs the maths library: link it with ``-lm``. Where a keyed model has no model for
    a key, the class is -1 and every probability is 0. A model is refused if C cannot hold it: a
    value with a null character, a token that is empty or has a space in it, or both the number
    ``1`` and the string ``"1"`` in one column.

    Args:
        model: A readable model, or a learner that has fitted one.
        name: What every name in the header starts with, so that models can share a program.
        tokens: True takes a text feature as tokens joined by spaces, and False as a sentence, which
            is lower-cased and cut as in Python. By default it is a sentence, unless the model tests
            for a token that no sentence gives, such as ``NN``.

    Returns:
        A header that defines the type ``model_value``, the arrays ``model_features`` and
        ``model_classes`` with their lengths ``model_n_features`` and ``model_n_classes``, and the
        functions ``model_predict`` and ``model_predict_proba``. They agree with the model on
        every record, unknown and unseen values included. For a model of sequences, call
        ``model_transcribe``: with a word in UTF-8, or with the items' values and their count.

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
    if name.endswith("_n"):
        problem = f" cannot end in _n: {name}_features is a name of the model {quoted(name[:-2])}."
        raise SettingError(Option("name"), problem)
    (BOOLEAN | NONE).check(tokens, "tokens", "to_c")
    check_distinct(model.schema.target, "C")
    words = _words(model)
    sequences = model if isinstance(model, SequenceModel) else None
    if sequences and tokens is False:
        raise SettingError(Option("tokens", False), " is not for a model of sequences.")
    if tokens is None:
        tokens = bool(sequences) or any(as_tokens(word, "") != [word] for word in words)
    respelled = _respellings(words) if words and not tokens else {}
    table = tabulate(model, _speller(model.schema))
    texts = [_encoded(value) + b"\0" for value in table.values]
    texts += [_encoded(spelling) + b"\0" for spelling in respelled.values()]
    starts = list(accumulate(map(len, texts), initial=0))
    features, classes = model.schema.features, model.classes
    arrays = {
        "texts": list(b"".join(texts)),
        "text_starts": starts[: len(table.values)],
        "characters": list(respelled),
        "spellings": starts[len(table.values) : -1],
        **table.arrays,
    }
    sizes = {
        "root": table.root,
        "first_leaf": len(arrays["asks"]),
        "can_fork": int(Ask.FORK in arrays["asks"]),
        "can_add": int(Ask.SUM in arrays["asks"]),
        "respelled": len(respelled),
        "longest": max((len(_encoded(word)) for word in words), default=0),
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
        *(_sequence_lines(sequences, name) if sequences else ()),
    ]
    body = "\n".join(lines)
    # The checksum makes two models of one name an error, where a plain guard would drop one.
    guard = f"CUELEARN_{zlib.crc32(body.encode()):08X}_H"
    head = _HEAD.format(
        guard=guard,
        texts="its tokens joined by spaces" if tokens else "a sentence",
        usage="Call MODEL_transcribe, at the end of this file." if sequences else _FOR_RECORDS,
    )
    code = interpreter("interpreter.h", model).replace("MODEL_ADDS", str(sizes["can_add"]))
    code = code.replace(
        "MODEL_LETTERS", "1" if sequences and sequences.window.items == "letters" else "0"
    )
    head, code = (text.replace("MODEL_", f"{name}_") for text in (head, code))
    return f"{head}\n{body}\n\n{code}\n#endif\n"


def _sequence_lines(model: SequenceModel, name: str) -> Iterator[str]:
    """Yield what ``transcribe`` needs: where each feature comes from, and the entries."""
    window, columns = model.window, list(model.window.pads)
    tokens = [" ".join([*window.tokens(label), ""]) for label in model.classes]
    entries = [(own, *window.run(label)) for own, label in zip(tokens, model.classes, strict=True)]
    entries += [*model.spellings.items(), *((w, *own) for w, own in model.entries.items())]
    texts = [b"".join(_encoded(text) + b"\0" for text in entry) for entry in entries]
    whats, keys, steps = zip(
        *map(window.sources.__getitem__, model.schema.feature_names), strict=True
    )
    sizes = {
        "width": window.width,
        "history": window.history,
        "reverse": int(window.reverse),
        "span": 2 * window.width + 32 + max(map(len, model.entries), default=0),
        "most_seen": len(_encoded("".join(tokens))) + 1,
        "first_patch": len(entries) - len(model.entries),
        "n_entries": len(entries),
        "n_columns": len(columns),
    }
    arrays = {
        "entries": list(b"".join(texts)),
        "entry_starts": list(accumulate(map(len, texts), initial=0)),
        "sources": list(map(_SOURCES.index, whats)),
        "steps": [step + window.width + window.history for step in steps],
        "is_padded": [int(window.pads.get(key, "") == "") for key in keys],
    }
    if window.items != "letters":
        arrays["column_of"] = [columns.index(key) if key in columns else 0 for key in keys]
        yield from _strings(f"{name}_columns", columns, range(len(columns)))
    yield f"enum {{ {', '.join(f'{name}_{key} = {size}' for key, size in sizes.items())} }};"
    yield from (_array(f"{name}_{key}", array) for key, array in arrays.items())


def _words(model: ReadableModel) -> set[str]:
    """Return the words that a model looks for in its texts."""
    texts = {feature.name for feature in model.schema.features if feature.kind == "text"}
    conditions = (c for part in walk(model.view) for c in conditions_in(part)) if texts else ()
    return {word for c in conditions if c.feature in texts for word in c.operands}


def _respellings(words: set[str]) -> dict[int, str]:
    """Return, in order, what characters become when a sentence is cut: those that can matter."""
    letters = {letter for word in words for letter in word}
    changes = {}
    for character in map(chr, range(1, _LAST_CASED + 1)):
        if character in PUNCTUATION:
            changes[ord(character)] = f" {character} "
        elif character.isspace():
            changes[ord(character)] = " "
        elif character != character.lower() and letters.issuperset(character.lower()):
            changes[ord(character)] = character.lower()
    return changes


def _speller(schema: Schema) -> Callable[[Feature, Value], list[str]]:
    """Return what gives the texts for a value: a number or a boolean has several."""

    @cache
    def strings_of(name: str) -> set[str]:
        check_distinct(feature := schema.feature(name), "C")
        return {value for value in feature.values if isinstance(value, str)}

    def spellings(feature: Feature, value: Value) -> list[str]:
        if feature.kind == "text" and (not value or " " in str(value)):
            raise ModelError(
                f"C cuts {quoted(feature.name)} at spaces, so it cannot test for {quoted(value)}."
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
