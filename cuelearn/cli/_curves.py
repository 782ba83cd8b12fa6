"""The commands that draw curves: size-curve, learning-curve and label-coverage."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cuelearn import export
from cuelearn._errors import SettingError, quoted
from cuelearn._extras import require
from cuelearn.cli._experiments import add_feature_sets, add_resampling, feature_sets, resampling
from cuelearn.cli._learners import chosen_learners, match_default_class, one_learner
from cuelearn.cli._parsing import Arguments, Commands, Parser, add_command, add_seed, given
from cuelearn.cli._reports import add_report, chosen_format, print_report
from cuelearn.cli._tables import add_table, read_table
from cuelearn.data import split_names
from cuelearn.evaluation import Tabular, label_coverage, learning_curve, size_curve


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "size-curve", _size_curve)
    _add_curve(parser, "the numbers of leaves or rules to allow")
    parser.add_argument(
        "--setting",
        metavar="NAME",
        type=lambda text: text.replace("-", "_"),
        help="vary this setting instead, such as max-depth",
    )
    add_resampling(parser, learners="tree")

    parser = add_command(commands, "learning-curve", _learning_curve)
    _add_curve(parser, "the numbers of training rows")
    add_feature_sets(parser)
    add_resampling(parser, learners="tree,rules")

    parser = add_command(commands, "label-coverage", _label_coverage)
    _add_curve(parser, "the numbers of rows to draw")
    parser.add_argument("--repeats", metavar="N", type=int, help="draws to average (default: 10)")
    add_seed(parser)


def _size_curve(arguments: Arguments) -> None:
    """Show held-out quality against the size of the model.

    Marks the smallest model that is as good as the best.
    """
    learners = one_learner(arguments, "size-curve")
    _check_outputs(arguments)
    data = read_table(arguments, arguments.file)
    match_default_class(learners, data)
    options = given(arguments, "sizes", "setting") | resampling(arguments)
    (learner,) = learners.values()
    _show(arguments, size_curve(learner, data, **options), export.plot_size_curve)


def _learning_curve(arguments: Arguments) -> None:
    """Show held-out quality against the number of training rows."""
    learners = chosen_learners(arguments)
    _check_outputs(arguments)
    data = read_table(arguments, arguments.file)
    match_default_class(learners, data)
    options = given(arguments, "sizes") | resampling(arguments)
    curve = learning_curve(learners, data, feature_sets=feature_sets(arguments), **options)
    _show(arguments, curve, export.plot_learning_curve)


def _label_coverage(arguments: Arguments) -> None:
    """Show how many classes a sample of rows has, and how many other rows those cover."""
    _check_outputs(arguments)
    options = given(arguments, "sizes", "repeats", "random_state")
    coverage = label_coverage(read_table(arguments, arguments.file), **options)
    _show(arguments, coverage, export.plot_coverage)


def _add_curve(parser: Parser, sizes: str) -> None:
    add_table(parser)
    parser.add_argument("--sizes", metavar="N,N", type=_sizes, help=sizes)
    parser.add_argument(
        "--plot", metavar="FILE", help=f"draw the curve: {', '.join(export.PICTURES)}"
    )
    add_report(parser)


def _sizes(text: str) -> list[int]:
    if not all(size.isdecimal() for size in split_names(text)):
        raise ArgumentTypeError(f"expected whole numbers, as in 2,4,8, not {quoted(text)}")
    return list(map(int, split_names(text)))


def _check_outputs(arguments: Arguments) -> None:
    chosen_format(arguments)
    if arguments.plot is not None:
        require("matplotlib", extra="plot")
        if Path(arguments.plot).suffix.lower() not in export.PICTURES:
            raise SettingError(f"--plot takes a file that ends in {', '.join(export.PICTURES)}.")


def _show(arguments: Arguments, curve: Tabular, plot: Callable[[Any], Any]) -> None:
    if arguments.plot is not None:  # first, so that a closed pipe cannot lose it
        export.save_figure(plot(curve), arguments.plot)
    print_report(arguments, curve)
