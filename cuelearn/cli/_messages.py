"""Print errors and warnings on one line, with flags in place of Python's keyword arguments."""

from __future__ import annotations

import re
import sys
from contextlib import suppress

from cuelearn._errors import Message, Option, Wording, one_line, quoted

FAILED = 2
"""The exit status after an error."""

_RENAMED = {"random_state": "seed", "n_jobs": "jobs", "feature_names": "rename"}
_PLAIN_WORDS = "nominal|text|ignore|target|decimal|delimiter|encoding|significance|measure"
_COMPOUNDS = (
    "skip_rows|min_cases|max_conditions|max_rules|default_class|prefer_root|max_features"
    "|random_state|n_jobs|feature_names"
)
_ADVICE = {
    "Use forward_search": "Use --method forward",
    "For a model's text, use parse_model": "A file of rules as text needs another extension",
    "write None for an unknown value": "write ? for an unknown value",
    "write None if it is unknown": "write ? if it is unknown",
    "use RuleClassifier or BayesClassifier": "use --learner rules or bayes",
    "PipelineClassifier(steps=[BestWords()], final=MemoryClassifier()) or StackedClassifier()": (
        "--learner stacked"
    ),
    "call recount(data) first": "a model that was fitted has them",
    " or None, not ": ", not ",
    " If the model is right, give parse_model the schema of data that have the value.": "",
    "; read_dataset(..., schema=model.schema) reads a file in the model's terms": "",
}
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARGUMENT = re.compile(
    rf"""(?<!\w)(?:{_STRING})  # a user's own text is left as it is
      | (?<![\w/.-])(?P<name>{_PLAIN_WORDS}|{_COMPOUNDS})=
        (?:\[(?P<item>{_STRING})\]|(?P<value>{_STRING}|\d+))
      | (?<![\w/.-])(?P<bare>{_COMPOUNDS})(?![\w/-]|\.\w)
      | ^\w+:[ ](?P<setting>\w+)(?=[ ]must[ ]be)
    """,
    re.VERBOSE,
)


def report(kind: str, message: object) -> None:
    parts = message._parts if isinstance(message, Message) else [str(message)]
    message = "".join(map(_worded, parts))
    with suppress(OSError):  # there is nowhere left to say so
        print(f"cuelearn: {kind}: {one_line(with_flags(message))}", file=sys.stderr)


def _worded(part: str | Option | Wording) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, Wording):
        return part.elsewhere
    if part.value is ... or part.value is True:
        return flag(part.name)
    if part.value is False:
        return flag(f"no_{part.name}")
    values = part.value if isinstance(part.value, list) else [part.value]
    return " ".join(f"{flag(part.name)} {quoted(value)}" for value in values)


def with_flags(message: str) -> str:
    """Return a message that says ``--skip-rows 2`` for ``skip_rows=2``."""

    def reworded(match: re.Match[str]) -> str:
        name = match["name"] or match["bare"] or match["setting"]
        if name is None:
            return match[0]
        value = match["item"] or match["value"]
        return flag(name) if value is None else f"{flag(name)} {value}"

    message = _ARGUMENT.sub(reworded, message)
    for python, command_line in _ADVICE.items():
        message = message.replace(python, command_line)
    return message


def flag(name: str) -> str:
    return "--" + _RENAMED.get(name, name).replace("_", "-")


class WarningPrinter:
    """Stands in for ``warnings.showwarning``. Ten folds give a warning ten times; it shows one."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *where: object, **more: object) -> None:
        if str(message) not in self._shown:
            self._shown.add(str(message))
            report("warning", message)
