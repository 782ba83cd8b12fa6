"""The commands that estimate errors: evaluate and compare."""

from __future__ import annotations

from argparse import ArgumentTypeError
from typing import Any

from cuelearn._errors import SettingError, quoted
from cuelearn.cli._analysis import add_analysis, analysed, check_analysis, check_columns, write_page
from cuelearn.cli._learners import add_learners, chosen_learners, match_default_class
from cuelearn.cli._models import MODEL_HELP, read_model
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Group,
    Parser,
    add_choice,
    add_command,
    given,
    input_path,
)
from cuelearn.cli._reports import Report, add_report, chosen_format, print_report
from cuelearn.cli._tables import add_table, read_table, read_test_table
from cuelearn.data import Dataset, read_feature_sets, split_names, with_types_of
from cuelearn.evaluation import (
    INTERVALS,
    METHODS,
    METRICS,
    Estimate,
    blocks_of,
    compare,
    evaluate,
    plus_feature,
    single_feature_sets,
)
from cuelearn.learners import MajorityClassifier, PerKeyClassifier
from cuelearn.models import Model


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", _evaluate)
    add_table(parser)
    add_analysis(parser)
    _add_contest(parser)

    parser = add_command(commands, "compare", _compare)
    add_table(parser, nargs="+")
    add_feature_sets(parser)
    parser.add_argument("--single", action="store_true", help="also try each feature alone")
    parser.add_argument("--plus", metavar="NAME", help="also try each set with this feature added")
    parser.add_argument("--pairwise", action="store_true", help="also test every two learners")
    _add_contest(parser)


def _evaluate(arguments: Arguments) -> None:
    """Cross-validate learners, or test a finished model.

    Prints each error against the majority class, then precision, recall and confusions.
    """
    check_analysis(arguments)
    entrants = _entrants(arguments)
    if _tests_one_model(arguments):
        ((name, model),) = entrants.items()
        data = read_test_table(arguments, arguments.file, model.schema)
        check_columns(arguments, data)
        estimates = {name: evaluate(model, data, **given(arguments, "interval"))}
        main, summary = Report([], estimates[name].to_records()), [str(estimates[name])]
        # There is nothing to judge, so the measure is shown among the others.
        arguments.measures |= bool(given(arguments, "metric"))
    else:
        data = read_table(arguments, arguments.file)
        if not arguments.test:
            check_columns(arguments, data)
        result = _contest(arguments, entrants, data)
        estimates = {name: result[name] for name in result.learners}
        summary = [f"The target is {quoted(data.schema.target.name)}.", result]
        main = Report([summary[0], *blocks_of(result)], result.to_records())
    report = analysed(arguments, estimates, main)
    if arguments.report is not None:  # first, so that a closed pipe cannot lose it
        write_page(arguments, summary, estimates, _final_models(arguments, entrants, estimates))
    print_report(arguments, report)


def _final_models(
    arguments: Arguments, entrants: dict[str, Any], estimates: dict[str, Estimate]
) -> dict[str, Model]:
    """Return each model that was tested or, after cross-validation, the model of all rows."""
    return {
        name: estimate.models[0]
        if arguments.test or isinstance(entrants[name], Model)
        else entrants[name].fit(estimate._exam.data).model_
        for name, estimate in estimates.items()
    }


def _compare(arguments: Arguments) -> None:
    """Compare learners and feature sets on the same folds.

    With several files, the learners are ranked over them.
    """
    chosen_format(arguments)
    entrants = _entrants(arguments)
    tables = {str(path): read_table(arguments, path) for path in arguments.file}
    first = next(iter(tables.values()))
    if len(tables) > 1 and (arguments.test or arguments.pairwise):
        raise SettingError("--test and --pairwise take one FILE.")
    sets = feature_sets(arguments)
    if arguments.single or arguments.plus:
        sets = sets or {"all": first.feature_names}
        sets = sets | (single_feature_sets(first) if arguments.single else {})
        sets |= plus_feature(sets, arguments.plus) if arguments.plus else {}
    result = _contest(arguments, entrants, tables if len(tables) > 1 else first, sets)
    blocks = blocks_of(result) + (result.pairwise()._blocks() if arguments.pairwise else [])
    print_report(arguments, Report(blocks, result.to_records()))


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
    group.add_argument(
        "--metric",
        choices=METRICS,
        type=lambda text: text.replace("-", "_"),
        help="what to judge by (default: error)",
    )
    add_jobs(group)
    add_learners(parser, default=learners)


def add_jobs(parser: Group) -> None:
    parser.add_argument(
        "--jobs", dest="n_jobs", metavar="N", type=int, help="processes; -1 is one for each core"
    )


def resampling(arguments: Arguments) -> dict[str, Any]:
    return given(arguments, "folds", "repeats", "random_state", "n_jobs", "metric")


def _folds(text: str) -> int | str:
    if text.isdecimal():
        return int(text)
    if (name := text.replace("-", "_")) != "leave_one_out":
        raise ArgumentTypeError(f"expected a count or leave-one-out, not {quoted(text)}")
    return name


def _add_contest(parser: Parser) -> None:
    parser.add_argument(
        "--model", metavar="MODEL", action="append", default=[], help=f"test {MODEL_HELP}"
    )
    parser.add_argument(
        "--test", metavar="FILE", type=input_path, help="train on all rows, and test on this table"
    )
    parser.add_argument(
        "--baseline", metavar="MODEL", help="judge against this model, not the majority class"
    )
    add_choice(
        parser,
        "--significance",
        METHODS,
        "the test for verdicts (default: intervals); between learners over folds, use corrected_t",
    )
    add_choice(parser, "--interval", INTERVALS, "for a test set (default: wilson)")
    add_report(parser)
    add_resampling(parser, learners="tree,rules, or none with --model")


def _entrants(arguments: Arguments) -> dict[str, Any]:
    learners = chosen_learners(arguments, ()) if arguments.model else chosen_learners(arguments)
    return {**learners, **{path: read_model(path) for path in arguments.model}}


def _tests_one_model(arguments: Arguments) -> bool:
    asks_for_more = given(
        arguments, "learner", "test", "baseline", "significance", "folds", "repeats"
    )
    return len(arguments.model) == 1 and not asks_for_more


def _contest(
    arguments: Arguments,
    entrants: dict[str, Any],
    data: Any,
    sets: dict[str, tuple[str, ...]] | None = None,
) -> Any:
    options = resampling(arguments) | given(arguments, "significance", "interval")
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
            check_columns(arguments, options["test"])
    return compare(entrants, data, feature_sets=sets, **options)
