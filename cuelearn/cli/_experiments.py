"""The commands that run many fits: compare, select and the curves."""

from __future__ import annotations

from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from typing import Any

from cuelearn import evaluation, export
from cuelearn._errors import SettingError, quoted, require
from cuelearn._files import suffix_of
from cuelearn.cli._learners import add_learners, chosen_learners, match_default_class, one_learner
from cuelearn.cli._messages import flag
from cuelearn.cli._models import MODEL_HELP, read_model
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Group,
    Parser,
    add_choice,
    add_command,
    add_seed,
    given,
    input_path,
)
from cuelearn.cli._reports import Report, add_report, chosen_format, print_report
from cuelearn.cli._tables import add_table, read_table, read_test_table
from cuelearn.data import Dataset, as_numeric, read_feature_sets, split_names, with_types_of
from cuelearn.evaluation import INTERVALS, METHODS, METRICS, Tabular, blocks_of
from cuelearn.learners import MajorityClassifier, PerKeyClassifier
from cuelearn.models import Model, save_model

_SEARCHES: dict[str, Any] = {
    "subsets": evaluation.search_subsets,
    "forward": evaluation.forward_search,
}
_METHODS_OF = {
    **dict.fromkeys(["prefer_root", "max_features", "measure"], ("subsets",)),
    **dict.fromkeys(["nested", "save", "metric"], ("subsets", "forward")),
    "rank_by": ("forward", "rank"),
}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "compare", _compare)
    add_table(parser, nargs="+")
    add_feature_sets(parser)
    parser.add_argument("--single", action="store_true", help="also try each feature alone")
    parser.add_argument("--plus", metavar="NAME", help="also try each set with this feature added")
    parser.add_argument("--pairwise", action="store_true", help="also test every two learners")
    add_contest(parser)

    parser = add_command(commands, "select", _select)
    add_table(parser)
    parser.add_argument(
        "--method",
        choices=[*_SEARCHES, "rank"],
        default="subsets",
        help="try every subset (the default), add features one at a time, or only rank them",
    )
    add_feature_sets(parser)
    parser.add_argument("--prefer-root", metavar="NAME", help="prefer trees that test this first")
    parser.add_argument("--max-features", metavar="N", type=int, help="the largest subset to try")
    add_choice(
        parser, "--measure", ["held_out", "held_out_overlap", "estimated"], "which subsets tie"
    )
    add_choice(parser, "--rank-by", ["gain", "gain_ratio"], "the order of the features")
    purpose = "repeat the search inside each fold, for an honest error (default: yes)"
    parser.add_argument("--nested", action=BooleanOptionalAction, help=purpose)
    parser.add_argument("--save", metavar="MODEL", help="save the chosen features' model as JSON")
    add_report(parser)
    add_resampling(parser, learners="tree")

    parser = add_command(commands, "size-curve", _size_curve)
    _add_curve(parser, "the numbers of leaves, rules or terms to allow")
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


def _compare(arguments: Arguments) -> None:
    """Compare learners and feature sets on the same folds.

    With several files, the learners are ranked over them.
    """
    check_outputs(arguments)
    entrants = entrants_of(arguments)
    tables = {str(path): read_table(arguments, path) for path in arguments.file}
    first = next(iter(tables.values()))
    if len(tables) > 1 and (arguments.test or arguments.pairwise):
        raise SettingError("--test and --pairwise take one FILE.")
    sets = feature_sets(arguments)
    if arguments.single or arguments.plus:
        sets = sets or {"all": first.feature_names}
        sets = sets | (evaluation.single_feature_sets(first) if arguments.single else {})
        sets |= evaluation.plus_feature(sets, arguments.plus) if arguments.plus else {}
    result = contest(arguments, entrants, tables if len(tables) > 1 else first, sets)
    shown = [result, result.pairwise()] if arguments.pairwise else [result]
    show(arguments, Report(shown, shown[-1].to_records()), lambda _: export.plot_intervals(result))


def _select(arguments: Arguments) -> None:
    """Search for the features that matter.

    With feature sets, there is one search within each set.
    """
    for name in given(arguments, *_METHODS_OF):
        if arguments.method not in _METHODS_OF[name]:
            raise SettingError(f"{flag(name)} needs --method {' or '.join(_METHODS_OF[name])}.")
    chosen_format(arguments)
    learners = one_learner(arguments, "select")
    sets = feature_sets(arguments)
    if arguments.save and sets and len(sets) > 1:
        raise SettingError("--save takes one feature set.")
    data = read_table(arguments, arguments.file)
    match_default_class(learners, data)
    (learner,) = learners.values()
    if sets is None:
        print_report(arguments, _search(arguments, learner, data))
        return
    parts = {name: data.select(features) for name, features in sets.items()}
    reports = {name: _search(arguments, learner, part) for name, part in parts.items()}
    shown = [part for name in sets for part in (f"Feature set: {name}", reports[name])]
    records = [{"feature_set": name} | r for name in sets for r in reports[name].to_records()]
    print_report(arguments, Report(shown, records))


def _search(arguments: Arguments, learner: Any, data: Dataset) -> Tabular:
    if arguments.method == "rank":
        return evaluation.rank_features(data, by=arguments.rank_by or "gain")
    options = given(arguments, "prefer_root", "max_features", "measure", "rank_by")
    result = _SEARCHES[arguments.method](learner, data, **options, **resampling(arguments))
    if arguments.save:
        save_model(result.model, arguments.save)
    *blocks, _advice_for_python = blocks_of(result)
    if arguments.nested is False:
        return Report(blocks, result.to_records())
    estimate, metric = result.estimate, METRICS[result.metric]
    score = estimate.measure(metric.name)
    figures = f"{metric.title} {metric.column([score])[0]}"
    ending = f"The honest estimate, with the search repeated inside each fold: {figures}."
    nested = {"nested_error": estimate.error, "nested_margin": estimate.margin}
    nested[f"nested_{metric.name}"] = score.value
    return Report([*blocks, ending], [record | nested for record in result.to_records()])


def _size_curve(arguments: Arguments) -> None:
    """Show held-out quality against the size of the model.

    Marks the smallest model that is as good as the best.
    """
    learners = one_learner(arguments, "size-curve")
    check_outputs(arguments)
    data = read_table(arguments, arguments.file)
    match_default_class(learners, data)
    options = given(arguments, "sizes", "setting") | resampling(arguments)
    (learner,) = learners.values()
    show(arguments, evaluation.size_curve(learner, data, **options), export.plot_size_curve)


def _learning_curve(arguments: Arguments) -> None:
    """Show held-out quality against the number of training rows."""
    learners = chosen_learners(arguments)
    check_outputs(arguments)
    data = read_table(arguments, arguments.file)
    match_default_class(learners, data)
    options = given(arguments, "sizes") | resampling(arguments)
    curve = evaluation.learning_curve(
        learners, data, feature_sets=feature_sets(arguments), **options
    )
    show(arguments, curve, export.plot_learning_curve)


def _label_coverage(arguments: Arguments) -> None:
    """Show how many classes a sample of rows has, and how many other rows those cover."""
    check_outputs(arguments)
    options = given(arguments, "sizes", "repeats", "random_state")
    coverage = evaluation.label_coverage(read_table(arguments, arguments.file), **options)
    show(arguments, coverage, export.plot_coverage)


def _add_curve(parser: Parser, sizes: str) -> None:
    add_table(parser)
    parser.add_argument("--sizes", metavar="N,N", type=_sizes, help=sizes)
    add_plot(parser)


def _sizes(text: str) -> list[int]:
    if not all(size.isdecimal() for size in split_names(text)):
        raise ArgumentTypeError(f"expected whole numbers, as in 2,4,8, not {quoted(text)}")
    return list(map(int, split_names(text)))


def add_plot(parser: Parser) -> None:
    purpose = f"draw the result: {', '.join(export.PICTURES)}"
    parser.add_argument("--plot", metavar="FILE", help=purpose)
    add_report(parser)


def check_outputs(arguments: Arguments) -> None:
    chosen_format(arguments)
    if arguments.plot is not None:
        require("matplotlib", extra="plot")
        if suffix_of(arguments.plot) not in export.PICTURES:
            raise SettingError(f"--plot takes a file that ends in {', '.join(export.PICTURES)}.")


def show(arguments: Arguments, result: Tabular, plot: Callable[[Any], Any]) -> None:
    if arguments.plot is not None:  # first, so that a closed pipe cannot lose it
        export.save_figure(plot(result), arguments.plot)
    print_report(arguments, result)


def add_feature_sets(parser: Parser) -> None:
    parser.add_argument(
        "--feature-sets", metavar="FILE", help="a line for each set, as in 'prosody: accent, pause'"
    )
    parser.add_argument(
        "--features",
        metavar="A,B",
        type=split_names,
        action="append",
        help="a set of features; may be repeated",
    )


def feature_sets(arguments: Arguments) -> dict[str, tuple[str, ...]] | None:
    sets = read_feature_sets(arguments.feature_sets) if arguments.feature_sets else {}
    return sets | {", ".join(names): tuple(names) for names in arguments.features or ()} or None


def add_resampling(parser: Parser, learners: str) -> None:
    """Add the flags of an experiment, and those of its learners, which are by default these."""
    group = parser.add_argument_group("cross-validation")
    group.add_argument(
        "--folds", metavar="N", type=_folds, help="a count, or leave-one-out (default: 10)"
    )
    group.add_argument("--repeats", metavar="N", type=int, help="deal the folds this many times")
    add_choice(group, "--metric", METRICS, "what to judge by (default: error)")
    add_choice(group, "--interval", INTERVALS, "a paper's formula for the error and its margin")
    add_jobs(group)
    add_learners(parser, default=learners)


def add_jobs(parser: Group) -> None:
    parser.add_argument(
        "--jobs", dest="n_jobs", metavar="N", type=int, help="processes; -1 is one for each core"
    )


def resampling(arguments: Arguments) -> dict[str, Any]:
    return given(arguments, "folds", "repeats", "random_state", "interval", "n_jobs", "metric")


def _folds(text: str) -> int | str:
    if text.isdecimal():
        return int(text)
    if (name := text.replace("-", "_")) != "leave_one_out":
        raise ArgumentTypeError(f"expected a count or leave-one-out, not {quoted(text)}")
    return name


def add_contest(parser: Parser) -> None:
    parser.add_argument(
        "--model", metavar="MODEL", action="append", default=[], help=f"test {MODEL_HELP}"
    )
    parser.add_argument(
        "--test", metavar="FILE", type=input_path, help="train on all rows, and test on this table"
    )
    parser.add_argument(
        "--baseline", metavar="MODEL", help="judge against this model, not the majority class"
    )
    add_choice(parser, "--significance", METHODS, "a paper's test (default: the one that suits)")
    add_plot(parser)
    add_resampling(parser, learners="tree,rules, or none with --model")


def entrants_of(arguments: Arguments) -> dict[str, Any]:
    learners = chosen_learners(arguments, ()) if arguments.model else chosen_learners(arguments)
    return {**learners, **{path: read_model(path) for path in arguments.model}}


def contest(arguments: Arguments, entrants: dict[str, Any], data: Any, sets: Any = None) -> Any:
    options = resampling(arguments) | given(arguments, "significance")
    if arguments.baseline:
        options["baseline"] = read_model(arguments.baseline)
    elif arguments.per_key is not None:  # the keys may have no classes in common
        majority = MajorityClassifier()
        options["baseline"] = PerKeyClassifier(
            key=arguments.per_key, learner=majority, fallback=majority
        )
    if isinstance(data, Dataset):
        for entrant in (*entrants.values(), options.get("baseline")):
            if isinstance(entrant, Model):
                data = with_types_of(entrant.schema, data)
        match_default_class(entrants, data)
        if arguments.test:
            options["test"] = read_test_table(arguments, arguments.test, data.schema)
        check_columns(arguments, options.get("test", data))
    return evaluation.compare(entrants, data, feature_sets=sets, **options)


def check_columns(arguments: Arguments, tested: Dataset) -> None:
    """Refuse a column for analysis that the tested rows lack, before anything is fitted."""
    named = given(arguments, "errors_by", "effects", "together", "bins")
    for names in (named.get("effects", []), *named.get("together", [])):
        tested.select(names)
    columns = list(map(tested.column, named.get("errors_by", [])))
    if "bins" in named and all(as_numeric(column) is None for column in columns):
        raise SettingError("--bins needs a numeric column in --errors-by.")
