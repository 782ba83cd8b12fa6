"""The command evaluate: how good a model is, what it goes by, and where it goes wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from cuelearn import export
from cuelearn._errors import MissingExtraError, SettingError, quoted
from cuelearn._files import write_text
from cuelearn._settings import NONE, integer
from cuelearn.cli import _experiments
from cuelearn.cli._messages import flag
from cuelearn.cli._parsing import Arguments, Commands, add_command, add_names, given
from cuelearn.cli._reports import Report, chosen_format, print_report
from cuelearn.cli._sequences import add_sequences, read_sequences, sequence_learner
from cuelearn.cli._tables import add_table, read_table, read_test_table
from cuelearn.data import as_numeric, spell, split_names
from cuelearn.evaluation import (
    Estimate,
    Table,
    blocks_of,
    cross_validate,
    crosstab,
    describe,
    evaluate,
)
from cuelearn.models import Model, SequenceModel

_USUAL_MISTAKES = 20
_USUAL_EFFECTS = 3
_MOST_VALUES = 30
"""A page shows effects unasked only up to so many classes, and values of the feature."""
_SWITCHES = {
    "measures": "all measures, also log loss and AUC, with intervals",
    "importance": "how much log loss rises when each feature is shuffled",
    "stability": "how often features and tests recur among folds",
    "probabilities": "each row's held-out probabilities, as CSV",
}
_FOR_ROWS = (
    "together",
    "effects",
    "errors_by",
    "bins",
    "report",
    "plot",
    "baseline",
    "significance",
    "metric",
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", _evaluate)
    add_table(parser)
    group = parser.add_argument_group("analysis")
    for name, purpose in _SWITCHES.items():
        group.add_argument(f"--{name}", action="store_true", help=purpose)
    purpose = "features that --importance shuffles as one; may be repeated"
    group.add_argument("--together", metavar="A,B", type=split_names, action="append", help=purpose)
    add_names(group, "--effects", "each class's probability at each value of these features")
    add_names(group, "--errors-by", "the error for each value of these columns")
    group.add_argument("--bins", metavar="N", type=int, help="cut numeric ones into N ranges")
    purpose = f"the N most confident mistakes (default: {_USUAL_MISTAKES})"
    group.add_argument(
        "--mistakes", metavar="N", type=int, nargs="?", const=_USUAL_MISTAKES, help=purpose
    )
    group.add_argument("--report", metavar="FILE", help="write the model and its analysis as HTML")
    _experiments.add_contest(parser)
    add_sequences(parser)


def _evaluate(arguments: Arguments) -> None:
    """Cross-validate learners, or test a finished model.

    Prints each error against the majority class, then precision, recall and confusions. --plot
    draws the importance or the effects, or else the confusions.
    """
    entrants = _experiments.entrants_of(arguments)
    models = [each for each in entrants.values() if isinstance(each, SequenceModel)]
    if (learner := sequence_learner(arguments)) or models:
        return _evaluate_sequences(arguments, learner, models[0] if models else None)
    _check_flags(arguments, len(entrants))
    contest = given(arguments, "learner", "test", "baseline", "significance", "folds", "repeats")
    if len(arguments.model) == 1 and not contest:
        ((name, model),) = entrants.items()
        data = read_test_table(arguments, arguments.file, model.schema)
        _experiments.check_columns(arguments, data)
        result: Any = evaluate(model, data, interval=arguments.interval)
        summary, estimates = [], {name: result}
        # There is nothing to judge, so the measure is shown among the others.
        arguments.measures |= arguments.metric is not None
    else:
        data = read_table(arguments, arguments.file)
        result = _experiments.contest(arguments, entrants, data)
        estimates = {name: result[name] for name in result.learners}
        summary = [f"The target is {quoted(data.schema.target.name)}.", result]

    parts, records = list(summary), []
    sections = {"Summary": summary or [str(result)], "The data": describe(data)}
    for name, estimate in estimates.items():
        (headline, *tables), asked = blocks_of(estimate), _asked_for(arguments, estimate)
        parts += [f"{name}: {headline}" if summary else headline, *tables, *asked.values()]
        if chosen_format(arguments) == "csv":
            records += [{"learner": name} | r for t in asked.values() for r in t.to_records()]
        if arguments.report is not None:
            page = _page(arguments, entrants[name], estimate, dict(asked))
            sections |= {f"{name}: {heading}": own for heading, own in page}
    if arguments.report is not None:  # first, so that a closed pipe cannot lose it
        write_text(arguments.report, export.to_report(f"Evaluation on {arguments.file}", sections))
    drawn = next(
        (asked[key] for key in asked if key.startswith(("importance", "effects"))), estimate
    )
    report = Report(parts, records if asked else result.to_records())
    return _experiments.show(arguments, report, lambda _: _plot(drawn))


def _evaluate_sequences(arguments: Arguments, learner: Any, model: Any) -> None:
    """Print the errors of one learner or model of sequences, and perhaps its mistakes."""
    for name in (
        *_SWITCHES,
        *_FOR_ROWS,
        *(("test", "learner", "folds", "repeats") if model else ()),
    ):
        if getattr(arguments, name):
            raise SettingError(f"{flag(name)} does not go with these sequences.")
    if len(arguments.model) + (learner is not None) > 1:
        raise SettingError("Sequences take either --sequences or one --model.")
    data = read_sequences(arguments, arguments.file, model)
    if arguments.test:
        model = learner.fit(*data).model_
        data = read_sequences(arguments, arguments.test, model)
    if model:
        result = evaluate(model, *data, interval=arguments.interval)
    else:
        result = cross_validate(learner, *data, **_experiments.resampling(arguments))
    parts = (
        [result] if arguments.mistakes is None else [result, result.mistakes(arguments.mistakes)]
    )
    print_report(arguments, Report(parts, parts[-1].to_records()))


def _check_flags(arguments: Arguments, n_entrants: int) -> None:
    """Refuse flags that do not go together, before any work is done."""
    (integer(at_least=2) | NONE).check(arguments.bins, "bins", "evaluate")
    (integer(at_least=0) | NONE).check(arguments.mistakes, "mistakes", "evaluate")
    arguments.importance |= arguments.together is not None
    if arguments.probabilities:
        if chosen_format(arguments, "csv") != "csv":
            raise SettingError("--probabilities are written as CSV only.")
        arguments.format = "csv"
    _experiments.check_outputs(arguments)
    n_effects = len(arguments.effects or ())
    if arguments.plot is not None and (n_entrants > 1 or arguments.importance + n_effects > 1):
        raise SettingError("--plot draws one picture, of one --learner. --report holds several.")
    count = sum(getattr(arguments, name) for name in _SWITCHES) + (arguments.mistakes is not None)
    if count + n_effects + len(arguments.errors_by or ()) > 1 and chosen_format(arguments) == "csv":
        raise SettingError("CSV holds one table, so ask for one analysis at a time.")


def _asked_for(arguments: Arguments, estimate: Estimate) -> dict[str, Table]:
    """Return the tables that the flags ask for, by their headings."""
    tables = {"measures": estimate.measures()} if arguments.measures else {}
    if arguments.importance:
        tables["importance"] = _importance(arguments, estimate)
    for name in arguments.effects or ():
        tables[f"effects of {name}"] = estimate.effects(name)
    for name in arguments.errors_by or ():
        bins = None if as_numeric(estimate.data.column(name)) is None else arguments.bins
        tables[f"errors by {name}"] = estimate.errors_by(name, bins=bins)
    if arguments.mistakes is not None:
        tables["the worst mistakes"] = estimate.mistakes(arguments.mistakes, file_rows=True)
    if arguments.stability:
        tables["stability"] = estimate.stability()
    if arguments.probabilities:
        data = estimate.data
        names = ["row", "true", "predicted", *(f"P({spell(label)})" for label in estimate.classes)]
        numbers = 1 + (np.arange(len(data)) if data.file_rows is None else data.file_rows)
        columns: Any = [numbers, data.labels, estimate.predictions, *estimate.probabilities.T]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        tables["probabilities"] = Report([], [dict(zip(names, row, strict=True)) for row in rows])
    return tables


def _importance(arguments: Arguments, estimate: Estimate) -> Table:
    return estimate.importance(arguments.together or (), **given(arguments, "random_state"))


def _page(
    arguments: Arguments, entrant: Any, estimate: Estimate, tables: dict[str, Table]
) -> Iterator[tuple[str, Any]]:
    """Yield one learner's sections: the usual ones, and the tables that were asked for."""
    data, is_tested = estimate.data, arguments.test or isinstance(entrant, Model)
    yield "the model", estimate.models[0] if is_tested else entrant.fit(data)
    yield "measures", [tables.pop("measures", None) or estimate.measures(), estimate]
    importance = tables.pop("importance", None) or _importance(arguments, estimate)
    yield "importance", _illustrated(importance)
    features = (each for each in data.schema.features if each.kind != "text")
    plain = {
        each.name for each in features if max(len(each.values), len(data.classes)) <= _MOST_VALUES
    }
    useful = [record["feature"] for record in importance.to_records() if record["importance"] > 0]
    for name in arguments.effects or [name for name in useful if name in plain][:_USUAL_EFFECTS]:
        parts = _illustrated(
            tables.pop(f"effects of {name}") if arguments.effects else estimate.effects(name)
        )
        if name in plain:
            parts += ["As observed:", crosstab(data, name, data.schema.target.name)]
        yield f"effects of {name}", parts
    for name in ([data.grouping.feature.name] if data.grouping else []) + (
        arguments.metadata or []
    ):
        tables.setdefault(f"errors by {name}", estimate.errors_by(name))
    if arguments.mistakes is None:
        tables["the worst mistakes"] = estimate.mistakes(_USUAL_MISTAKES, file_rows=True)
    yield from (section for section in tables.items() if blocks_of(section[1]))


def _illustrated(table: Table) -> list[Any]:
    with suppress(MissingExtraError):  # the table holds every figure
        return [table, _plot(table)] if len(table) else [table]
    return [table]


def _plot(result: Estimate | Table) -> Any:
    if isinstance(result, Estimate):
        return export.plot_confusion(result)
    is_effects = hasattr(result, "feature")
    return export.plot_effects(result) if is_effects else export.plot_importance(result)
