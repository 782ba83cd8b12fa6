"""The commands about discourse: tag and study."""

from __future__ import annotations

import os
import re
from argparse import BooleanOptionalAction
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from cuelearn._errors import SettingError
from cuelearn._files import STANDARD_INPUT, PathLike, read_text, reading
from cuelearn.cli._experiments import add_jobs
from cuelearn.cli._messages import flag
from cuelearn.cli._models import read_model
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Parser,
    add_command,
    add_names,
    add_output,
    add_seed,
    given,
    input_path,
    output,
    pair,
    print_output,
)
from cuelearn.cli._tables import add_layout, add_unlabelled, layout, read_table
from cuelearn.data import delimiter_for, split_names, write_columns, write_header
from cuelearn.discourse import (
    STUDIES,
    is_conllu,
    is_textgrid,
    read_concordance,
    read_conllu,
    read_textgrid,
    run_study,
    tag_cues,
    to_ssml,
)

_CUE_FIELDS = ("token", "start", "end", "usage")
_CONCORDANCE = ("left", "node", "right")
_TIERS = ("words", "tones", "breaks")
_TABLE_COLUMNS = ("target", "group", "nominal", "text", "ignore", "metadata", "unlabelled")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "tag", _tag)
    parser.add_argument(
        "files",
        metavar="FILE",
        type=input_path,
        nargs="*",
        default=[STANDARD_INPUT],
        help="plain text (default: standard input)",
    )
    parser.add_argument("--ssml", action="store_true", help="write the text as SSML, for speech")
    parser.add_argument(
        "--model", metavar="MODEL", help="a model to use in place of the bundled one"
    )
    _add_lexicon(parser)
    add_names(parser, "--only", "the cues to tag; the rest of the lexicon are their context")
    parser.add_argument("--language", metavar="TAG", help="of the SSML (default: en-US)")
    parser.add_argument("--encoding", metavar="NAME", default="utf-8-sig", help="default: UTF-8")
    add_output(parser)

    parser = add_command(commands, "study", _study)
    parser.add_argument("name", metavar="NAME", help=f"one of {', '.join(STUDIES)}")
    parser.add_argument(
        "corpus", metavar="CORPUS", nargs="+", help="its folder or files, or a table of your own"
    )
    _add_lexicon(parser)
    add_names(parser, "--labels", "new names for labels, as in DM=discourse,nonDM=sentential")
    add_names(parser, "--features", "CoNLL-U fields or metadata to study too, as in DEPREL,speaker")
    parser.add_argument(
        "--report", metavar="FILE.html", help="also write a page with plots (needs matplotlib)"
    )
    add_seed(parser)
    add_jobs(parser)
    group = parser.add_argument_group("columns and tiers")
    group.add_argument(
        "--label",
        "--target",
        dest="target",
        metavar="NAME",
        help="the labels: a column (default in a table: the last), a field of CoNLL-U or a tier",
    )
    group.add_argument(
        "--document", "--group", dest="group", metavar="NAME", help="what folds must not split"
    )
    for name in _CONCORDANCE:
        group.add_argument(f"--{name}", metavar="NAME", help=f"a concordance's {name} column")
    purpose = "whether spaces already part a concordance's tokens (default: detected)"
    group.add_argument("--tokenized", action=BooleanOptionalAction, help=purpose)
    group.add_argument("--default", metavar="LABEL", help="for CoNLL-U words that have no label")
    for name in _TIERS:
        group.add_argument(f"--{name}", metavar="NAME", help=f"a TextGrid's tier of {name}")
    add_names(group, "--nominal", "columns to read as categories, just as they are written")
    add_names(group, "--text", "a table's columns of running text")
    add_names(group, "--ignore", "a table's columns to leave out")
    add_names(group, "--metadata", "a table's columns to keep, but not as features")
    add_unlabelled(group)
    add_layout(parser)


def _add_lexicon(parser: Parser) -> None:
    purpose = "the cue phrases: a UTF-8 file with one on each line, or a list such as so,well"
    parser.add_argument("--lexicon", metavar="FILE", help=purpose)


def _lexicon(arguments: Arguments) -> dict[str, Any]:
    text = arguments.lexicon
    if text is None:
        return {}
    if os.path.exists(text) or re.search(r"[/\\]|\.\w+$", text):  # noqa: PTH110 - Path may raise
        return {"lexicon": [line for line in read_text(text).splitlines() if line.strip()]}
    return {"lexicon": split_names(text)}


def _tag(arguments: Arguments) -> None:
    """Find the cue phrases of a text, and say how each is used.

    Writes CSV, in which start and end count characters from the start of the file.
    """
    model = None if arguments.model is None else read_model(arguments.model)
    texts = [_exact_text(path, arguments.encoding) for path in arguments.files]
    options = given(arguments, "only") | _lexicon(arguments)
    if arguments.ssml:
        options |= given(arguments, "language")
        print_output(arguments, to_ssml("\n\n".join(texts), model, **options))
        return
    tagged = [tag_cues(text, model, **options) for text in texts]
    first = 0 if len(texts) > 1 else 1  # one file needs no column for its name
    delimiter = delimiter_for(arguments.output)
    with output(arguments) as file:
        write_header(file, ["file", *_CUE_FIELDS, "confidence"][first:], delimiter)
        for path, cues in zip(arguments.files, tagged, strict=True):
            fields = [[str(getattr(cue, name)) for cue in cues] for name in _CUE_FIELDS]
            confidences = [f"{cue.confidence:.3f}" for cue in cues]
            write_columns(file, [[path] * len(cues), *fields, confidences][first:], delimiter)


def _study(arguments: Arguments) -> None:
    """Run a paper's experiments on a corpus, a coded table or a concordance.

    Prints each table as it is ready, and a summary at the end.
    """
    options = given(arguments, "features", "report", "random_state", "n_jobs") | _lexicon(arguments)
    if arguments.labels:
        options["labels"] = dict(map(pair, arguments.labels))
    run_study(arguments.name, _material(arguments), show=partial(print, flush=True), **options)


def _material(arguments: Arguments) -> Any:
    """Return the material as the flags describe it or, without such flags, the corpus's files."""
    files, first = arguments.corpus, Path(arguments.corpus[0])
    flags = given(arguments, *_TABLE_COLUMNS, *_CONCORDANCE, *_TIERS, "tokenized", "default")
    flags |= layout(arguments)
    if not flags:
        return files

    def take(kind: str, names: Iterable[str], **renamed: str) -> dict[str, Any]:
        for name in flags.keys() - {*names, *renamed}:
            raise SettingError(f"{flag(name)} is not for {kind}.")
        return {renamed.get(name, name): value for name, value in flags.items()}

    if not flags.keys().isdisjoint(_CONCORDANCE):
        if not flags.keys() >= {*_CONCORDANCE, "target"}:
            raise SettingError("A concordance needs --left, --node, --right and --label.")
        if flags.get("unlabelled") == "skip":  # as a concordance always does
            del flags["unlabelled"]
        names = (*_CONCORDANCE, "tokenized", "nominal", *layout(arguments))
        return read_concordance(
            files, **take("a concordance", names, target="label", group="document")
        )
    found = [*first.rglob("*"), first]
    if any(map(is_textgrid, found)):
        return read_textgrid(files, **take("TextGrids", (*_TIERS, "encoding"), target="usage"))
    if any(map(is_conllu, found)):
        return read_conllu(files, **take("CoNLL-U", ["default"], target="label"))
    if len(files) > 1 or first.is_dir():
        raise SettingError("These flags are for one table, a concordance, CoNLL-U or TextGrids.")
    take("a table", (*_TABLE_COLUMNS, *layout(arguments)))
    return read_table(arguments, files[0])


def _exact_text(path: PathLike, encoding: str) -> str:
    with reading(path, encoding, newline="") as file:  # so that offsets count each CR too
        return file.read()
