"""Read a saved or hand-written model, and the commands that present one: show and export."""

from __future__ import annotations

from argparse import BooleanOptionalAction
from collections.abc import Callable
from typing import Any

from cuelearn._errors import ModelError, Option, SettingError, quoted
from cuelearn._files import read_text, suffix_of
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Parser,
    add_command,
    add_output,
    given,
    pair,
    print_output,
)
from cuelearn.cli._reports import Report
from cuelearn.evaluation import Grid, percent
from cuelearn.export import (
    PICTURES,
    plot_rules,
    plot_tree,
    save_figure,
    to_c,
    to_dot,
    to_festival,
    to_html,
    to_javascript,
    to_python,
    to_table,
)
from cuelearn.models import (
    MAX_CHARACTERS,
    FirstMatch,
    Model,
    ReadableModel,
    Sum,
    from_json,
    parse_model,
    to_json,
    view_of,
    walk,
)

MODEL_HELP = "a saved model, or a model's text"


def _plot(model: Model, max_leaves: int | None = None, **options: Any) -> Any:
    """Draw a tree as a tree, and rules or a scorecard as a chart."""
    parts = walk(view_of(model))
    if not any(
        isinstance(p, Sum) or (isinstance(p, FirstMatch) and p.reason != "patch") for p in parts
    ):
        return plot_tree(
            model, **options, **({} if max_leaves is None else {"max_leaves": max_leaves})
        )
    if options:
        raise SettingError(Option("max_depth"), " is for trees. Pass ", Option("max_leaves"), ".")
    return plot_rules(model, **({} if max_leaves is None else {"max_rules": max_leaves}))


_EXPORTS: dict[str, Callable[..., Any]] = {
    "c": to_c,
    "javascript": to_javascript,
    "python": to_python,
    "festival": to_festival,
    "dot": to_dot,
    "html": to_html,
    "json": to_json,
    "markdown": lambda model: to_table(model).to_markdown(),
    "latex": lambda model: to_table(model).to_latex(),
    "csv": lambda model: to_table(model).to_csv(),
    "plot": _plot,
}
_SUFFIXES = {
    ".h": "c",
    ".hpp": "c",
    ".js": "javascript",
    ".mjs": "javascript",
    ".py": "python",
    ".scm": "festival",
    ".dot": "dot",
    ".gv": "dot",
    ".html": "html",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    **dict.fromkeys(PICTURES, "plot"),
}
_FORMATS_OF = {
    "name": ["c"],
    "tokens": ["c"],
    "feature_names": ["festival"],
    "variable": ["festival"],
    "title": ["html"],
    "max_depth": ["dot", "plot"],
    "max_leaves": ["plot"],
}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "show", _show)
    add_model(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--no-counts", action="store_true", help="leave out the training counts")
    form.add_argument("--importances", action="store_true", help="list the features' importances")

    parser = add_command(commands, "export", _export)
    parser.set_defaults(draws=True)  # so its output may be a picture
    add_model(parser)
    add_output(parser)
    parser.add_argument("--format", choices=_EXPORTS, help="default: by the output's extension")
    parser.add_argument("--name", help="c: what the header's names start with (default: model)")
    purpose = "c: take a text as tokens joined by spaces, and not as a sentence"
    parser.add_argument("--tokens", action=BooleanOptionalAction, help=purpose)
    parser.add_argument(
        "--rename",
        dest="feature_names",
        metavar="OURS=THEIRS",
        action="append",
        help="festival: a feature's name there, as in next_pos=n.gpos; may be repeated",
    )
    parser.add_argument("--variable", metavar="NAME", help="festival: write Scheme that sets this")
    parser.add_argument("--title", metavar="TEXT", help="html: the page's title")
    parser.add_argument("--max-depth", metavar="N", type=int, help="dot, plot: the levels to draw")
    parser.add_argument("--max-leaves", metavar="N", type=int, help="plot: the most rows to draw")


def _show(arguments: Arguments) -> None:
    """Print a model as text, which can be edited and used as a model."""
    model = read_model(arguments.model)
    if arguments.importances:
        shares = readable(model, "--importances").feature_importances
        rows = [[name, percent(share)] for name, share in shares.items()]
        print(Report([Grid(["feature", "importance"], rows)]))
    elif arguments.no_counts:
        print(readable(model, "--no-counts").to_text(counts=False))
    else:
        print(described(model))


def _export(arguments: Arguments) -> None:
    """Write a model as code, a Festival tree, DOT, HTML, JSON, a table or a picture.

    A picture goes to a .png, .svg or .pdf file, and needs matplotlib.
    """
    form = arguments.format or _SUFFIXES.get(suffix_of(arguments.output or ""))
    if form is None:
        raise SettingError(f"Pass --format with one of {', '.join(_EXPORTS)}.")
    options = given(arguments, *_FORMATS_OF)
    for name in options:
        if form not in _FORMATS_OF[name]:
            raise SettingError(Option(name), f" needs --format {' or '.join(_FORMATS_OF[name])}.")
    if "feature_names" in options:
        options["feature_names"] = dict(map(pair, arguments.feature_names))
    exported = _EXPORTS[form](read_model(arguments.model), **options)
    if isinstance(exported, str):
        print_output(arguments, exported)
    else:
        save_figure(exported, arguments.output or "-")


def add_model(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)


def read_model(path: str) -> Model:
    text = read_text(path, most=MAX_CHARACTERS)
    is_json = suffix_of(path) == ".json" or text.lstrip().startswith("{")
    try:
        return from_json(text) if is_json else parse_model(text)
    except ModelError as error:
        raise ModelError(error, file=path) from None


def readable(model: Model, user: str) -> ReadableModel:
    if not isinstance(model, ReadableModel):
        raise ModelError(
            f"{user} needs a tree, a rule set or a scorecard, not a {type(model).__name__}."
        )
    return model


def described(model: Model) -> str:
    """Return a model's text, if it has one, below a comment with its kind, target and size."""
    kind, _, size = repr(model).strip("<>").partition(": ")
    target = model.schema.target  # shown, as it may be the last column only by chance
    comment = (
        f"# {kind}{'' if model.schema.hand_written else f' for {quoted(target.name)}'}: {size}"
    )
    return comment if (text := str(model)) == repr(model) else f"{comment}\n{text}"
