"""The commands about discourse: tag and study."""

from __future__ import annotations

from functools import partial

from cuelearn._files import STANDARD_INPUT, PathLike, reading
from cuelearn.cli._experiments import add_jobs
from cuelearn.cli._models import read_model
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    add_command,
    add_output,
    add_seed,
    given,
    input_path,
    output,
    print_output,
)
from cuelearn.data import delimiter_for, write_columns, write_header
from cuelearn.discourse import STUDIES, run_study, tag_cues, to_ssml

_CUE_FIELDS = ("token", "start", "end", "usage")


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
    parser.add_argument("--encoding", metavar="NAME", default="utf-8-sig", help="default: UTF-8")
    add_output(parser)

    parser = add_command(commands, "study", _study)
    parser.add_argument("name", metavar="NAME", help=f"one of {', '.join(STUDIES)}")
    parser.add_argument("corpus", metavar="CORPUS", nargs="+", help="its folder, or its files")
    parser.add_argument(
        "--report", metavar="FILE.html", help="also write a page with plots (needs matplotlib)"
    )
    add_seed(parser)
    add_jobs(parser)


def _tag(arguments: Arguments) -> None:
    """Find the cue phrases of English text, and say how each is used.

    Writes CSV, in which start and end count characters from the start of the file.
    """
    model = None if arguments.model is None else read_model(arguments.model)
    texts = [_exact_text(path, arguments.encoding) for path in arguments.files]
    if arguments.ssml:
        print_output(arguments, to_ssml("\n\n".join(texts), model))
        return
    tagged = [tag_cues(text, model) for text in texts]
    first = 0 if len(texts) > 1 else 1  # one file needs no column for its name
    delimiter = delimiter_for(arguments.output)
    with output(arguments) as file:
        write_header(file, ["file", *_CUE_FIELDS, "confidence"][first:], delimiter)
        for path, cues in zip(arguments.files, tagged, strict=True):
            fields = [[str(getattr(cue, name)) for cue in cues] for name in _CUE_FIELDS]
            confidences = [f"{cue.confidence:.3f}" for cue in cues]
            write_columns(file, [[path] * len(cues), *fields, confidences][first:], delimiter)


def _study(arguments: Arguments) -> None:
    """Run a paper's experiments on a corpus.

    Prints each table as it is ready, and a summary at the end.
    """
    options = given(arguments, "report", "random_state", "n_jobs")
    run_study(arguments.name, arguments.corpus, show=partial(print, flush=True), **options)


def _exact_text(path: PathLike, encoding: str) -> str:
    with reading(path, encoding, newline="") as file:  # so that offsets count each CR too
        return file.read()
