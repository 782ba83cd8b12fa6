"""The commands that learn models and print them: demo and fit."""

from __future__ import annotations

import sys

from cuelearn.cli._learners import (
    LEARNERS,
    Learners,
    add_learners,
    chosen_learners,
    match_default_class,
    one_learner,
)
from cuelearn.cli._models import described
from cuelearn.cli._parsing import Arguments, Commands, add_command
from cuelearn.cli._sequences import add_sequences, read_sequences, sequence_learner
from cuelearn.cli._tables import add_table, read_table
from cuelearn.data import Dataset
from cuelearn.discourse import cue_phrase_sample
from cuelearn.evaluation import compare
from cuelearn.models import Model, literal, save_model


def add_commands(commands: Commands) -> None:
    add_command(commands, "demo", _demo)
    parser = add_command(commands, "fit", _fit)
    parser.add_argument(
        "--save",
        metavar="MODEL",
        help="save the model as JSON; this takes one learner, by default the tree",
    )
    add_table(parser)
    add_learners(parser)
    add_sequences(parser)


def _demo(arguments: Arguments) -> None:
    """Learn a tree and rules from a bundled sample, and cross-validate them."""
    data = cue_phrase_sample()
    print(
        'Does a word such as "now" or "so" mark structure (discourse), or mean what it says\n'
        f"(sentential)? These {len(data):,} examples are made up and model-labelled, so the "
        "error rates\nsay nothing about real text.\n"
    )
    learners = {name: LEARNERS[name]() for name in ("tree", "rules")}
    learners["rules"].set_params(default_class="sentential")  # so each rule says what makes a cue
    _print_models(_fitted(learners, data))
    print(f"\n{compare(learners, data)}\n\nFor your own table: cuelearn fit FILE")


def _fit(arguments: Arguments) -> None:
    """Learn models from a table, and print them."""
    is_saved = arguments.save is not None
    learners = one_learner(arguments, "--save") if is_saved else chosen_learners(arguments)
    if learner := sequence_learner(arguments):
        learner.fit(*read_sequences(arguments, arguments.file))
        models: dict[str, Model] = {"sequences": learner.model_}
        for items, _ in learner.unaligned_:
            print(
                f"not aligned: {literal(items if isinstance(items, str) else tuple(items))}",
                file=sys.stderr,
            )
    else:
        data = read_table(arguments, arguments.file)
        match_default_class(learners, data)
        models = _fitted(learners, data)
    if is_saved:  # first, so that a closed pipe cannot lose the model
        save_model(next(iter(models.values())), arguments.save)
    _print_models(models)


def _fitted(learners: Learners, data: Dataset) -> dict[str, Model]:
    return {name: learner.fit(data).model_ for name, learner in learners.items()}


def _print_models(models: dict[str, Model]) -> None:
    print(*map(described, models.values()), sep="\n\n")
