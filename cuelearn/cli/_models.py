"""Read a saved or hand-written model, and the commands that present one: show and export."""

from __future__ import annotations

from pathlib import Path

from cuelearn._errors import ModelError
from cuelearn._files import read_text
from cuelearn.cli._parsing import Arguments, Commands, Parser, add_command
from cuelearn.cli._reports import Report
from cuelearn.evaluation._tables import Table, percent
from cuelearn.models import Model, RuleSet, Tree, parse_model
from cuelearn.models._json import MAX_CHARACTERS, from_json

MODEL_HELP = "a saved model, or the text of a tree or a rule set"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "show", _show)
    add_model(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--no-counts", action="store_true", help="leave out the training counts")
    form.add_argument("--importances", action="store_true", help="list the features' importances")


def _show(arguments: Arguments) -> None:
    """Print a model as text, which can be edited and used as a model."""
    model = read_model(arguments.model)
    if arguments.importances:
        shares = readable(model, "--importances").feature_importances
        rows = [[name, percent(share)] for name, share in shares.items()]
        print(Report([Table(["feature", "importance"], rows)]))
    elif arguments.no_counts:
        print(readable(model, "--no-counts").to_text(counts=False))
    else:
        print(described(model))


def add_model(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)


def read_model(path: str) -> Model:
    text = read_text(path, most=MAX_CHARACTERS)
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        return from_json(text) if is_json else parse_model(text)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None


def readable(model: Model, user: str) -> Tree | RuleSet:
    if not isinstance(model, Tree | RuleSet):
        raise ModelError(f"{user} needs a tree or a rule set, not a {type(model).__name__}.")
    return model


def described(model: Model) -> str:
    """Return a model's text, if it has one, below a comment that gives its kind and size."""
    summary, text = repr(model), str(model)
    return f"# {summary.strip('<>')}" + ("" if text == summary else f"\n{text}")
