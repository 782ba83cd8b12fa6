"""The commands that maintain a shipped model: patch, recount and diff."""

from __future__ import annotations

from attrs import evolve

from cuelearn._errors import ModelError, SettingError
from cuelearn._files import read_text
from cuelearn.cli._messages import flag
from cuelearn.cli._models import MODEL_HELP, add_model, described, read_model, readable
from cuelearn.cli._parsing import Arguments, CheckFailed, Commands, add_command, given, input_path
from cuelearn.cli._reports import add_report, print_report
from cuelearn.cli._sequences import read_sequences
from cuelearn.cli._tables import add_layout, add_unlabelled, layout
from cuelearn.data import Dataset, Feature, open_source, read_dataset, read_test_set
from cuelearn.evaluation import diff_models
from cuelearn.models import MAX_CHARACTERS, Model, SequenceModel, patch_model, save_model

_GATES = {"broken": "broken", "net-broken": "broken beyond those mended", "changed": "changed"}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "patch", _patch)
    add_model(parser)
    parser.add_argument("file", metavar="RULES", type=input_path, help="a file of rules, or -")
    parser.add_argument("--save", metavar="MODEL", help="save the patched model as JSON")
    parser.add_argument("--new-classes", action="store_true", help="allow classes that it lacks")
    parser.add_argument(
        "--new-values", action="store_true", help="allow values that look like slips for its own"
    )

    parser = add_command(commands, "recount", _recount)
    add_model(parser)
    parser.add_argument("file", metavar="FILE", type=input_path, help="a labelled table")
    parser.add_argument("--target", metavar="NAME", help="the labels (default: as the model says)")
    parser.add_argument("--save", metavar="MODEL", help="save the new model as JSON")
    add_unlabelled(parser)
    add_layout(parser)

    parser = add_command(commands, "diff", _diff)
    parser.add_argument("baseline", metavar="OLD", help=MODEL_HELP)
    parser.add_argument("model", metavar="NEW", help="another one")
    parser.add_argument("file", metavar="FILE", type=input_path, help="a table, labelled or not")
    parser.add_argument("--target", metavar="NAME", help="the labels (default: as the model says)")
    for kind, words in _GATES.items():
        purpose = f"end with status 1 if more than N rows are {words}"
        parser.add_argument(f"--max-{kind}", metavar="N", type=int, help=purpose)
    add_unlabelled(parser)
    add_report(parser)
    add_layout(parser)


def _patch(arguments: Arguments) -> None:
    """Put hand-written rules in front of a model, and print or save the result."""
    model, rules = read_model(arguments.model), read_text(arguments.file, most=MAX_CHARACTERS)
    try:
        patched = patch_model(model, rules, **given(arguments, "new_classes", "new_values"))
    except ModelError as error:
        raise ModelError(error, file=arguments.file if error.line else arguments.model) from None
    _print_or_save(arguments, patched)


def _recount(arguments: Arguments) -> None:
    """Give a model the counts of a table, and print or save the result."""
    model = readable(read_model(arguments.model), "recount")
    with open_source(arguments.file, **layout(arguments)) as source:
        data = read_test_set(source, model.schema, **given(arguments, "target", "unlabelled"))
    _print_or_save(arguments, model.recount(data))


def _print_or_save(arguments: Arguments, model: Model) -> None:
    if arguments.save is None:
        print(described(model))
    else:
        save_model(model, arguments.save)


def _diff(arguments: Arguments) -> None:
    """Say which rows two models classify differently, and by which rules."""
    old, new = read_model(arguments.baseline), read_model(arguments.model)
    if isinstance(new, SequenceModel):
        result = diff_models(old, new, *read_sequences(arguments, arguments.file, new, False))
    else:
        result = diff_models(old, new, _read_for_both(arguments, old, new))
    if (gates := given(arguments, "max_broken", "max_net_broken")) and result.n_broken is None:
        raise SettingError(f"{flag(min(gates))} needs labels. Name their column with --target.")
    print_report(arguments, result)
    counts = result.n_broken, (result.n_broken or 0) - (result.n_mended or 0), result.n_changed
    for (kind, words), count in zip(_GATES.items(), counts, strict=True):
        most = getattr(arguments, f"max_{kind}".replace("-", "_"))
        if most is not None and count > most:
            raise CheckFailed(f"{count:,} {words}, which is more than --max-{kind} {most}.")


def _read_for_both(arguments: Arguments, old: Model, new: Model) -> Dataset:
    """Read the table once, as it may be a pipe, with the features and values of both models."""
    features = {name: old.schema.feature(name) for name in old.features_used}
    for feature in map(new.schema.feature, new.features_used):
        features[feature.name] = _joined(feature, features.get(feature.name, feature))
    named, other = sorted((new.schema, old.schema), key=lambda schema: schema.hand_written)
    target = _joined(named.target, other.target)  # a text names no target
    schema = evolve(named, features=tuple(features.values()), target=target)
    roles = given(arguments, "target", "unlabelled")
    return read_dataset(arguments.file, schema=schema, **roles, **layout(arguments))


def _joined(feature: Feature, other: Feature) -> Feature:
    values = tuple(dict.fromkeys((*feature.values, *other.values)))
    return evolve(feature, values=values if feature.kind == "nominal" else (), declared=False)
