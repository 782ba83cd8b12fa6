"""The flags of evaluate that say where a model goes wrong, and the page that gathers it all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve

from cuelearn._arrays import Ints
from cuelearn._errors import SettingError
from cuelearn._files import write_text
from cuelearn._settings import NONE, integer
from cuelearn.cli._parsing import Arguments, Parser, add_names
from cuelearn.cli._reports import Report, chosen_format
from cuelearn.data import Dataset, as_numeric, spell
from cuelearn.evaluation import Estimate, Mistakes, Tabular, blocks_of
from cuelearn.export import to_report

_USUAL_MISTAKES = 20


def add_analysis(parser: Parser) -> None:
    group = parser.add_argument_group("error analysis")
    group.add_argument(
        "--measures",
        action="store_true",
        help="all measures, also log loss and AUC, with intervals",
    )
    add_names(
        group, "--errors-by", "the error for each value of these features, groups or metadata"
    )
    group.add_argument("--bins", metavar="N", type=int, help="cut numeric ones into N ranges")
    group.add_argument(
        "--mistakes",
        metavar="N",
        type=int,
        nargs="?",
        const=_USUAL_MISTAKES,
        help=f"the N most confident mistakes (default: {_USUAL_MISTAKES})",
    )
    group.add_argument(
        "--stability", action="store_true", help="how often features and tests recur among folds"
    )
    group.add_argument(
        "--probabilities", action="store_true", help="each row's held-out probabilities, as CSV"
    )
    group.add_argument(
        "--report", metavar="FILE", help="write the model, its measures and its errors as HTML"
    )


def check_analysis(arguments: Arguments) -> None:
    """Refuse flags that do not go together, before any work is done."""
    if arguments.bins is not None and not arguments.errors_by:
        raise SettingError("--bins needs --errors-by.")
    (integer(at_least=2) | NONE).check(arguments.bins, "bins", "evaluate")
    (integer(at_least=0) | NONE).check(arguments.mistakes, "mistakes", "evaluate")
    if arguments.probabilities:
        if chosen_format(arguments, "csv") != "csv":
            raise SettingError("--probabilities are written as CSV only.")
        arguments.format = "csv"
    flags = arguments.measures, arguments.stability, arguments.probabilities
    count = sum(flags) + (arguments.mistakes is not None) + len(arguments.errors_by or ())
    if count > 1 and chosen_format(arguments) == "csv":
        raise SettingError(
            "CSV holds one table: ask for one of --measures, --errors-by NAME, --mistakes, "
            "--stability and --probabilities at a time."
        )


def check_columns(arguments: Arguments, tested: Dataset) -> None:
    """Refuse a column that the tested rows lack, before anything is fitted."""
    columns = [tested.column(name) for name in getattr(arguments, "errors_by", None) or ()]
    if columns and arguments.bins and all(as_numeric(c) is None for c in columns):
        raise SettingError("--bins needs a numeric column in --errors-by.")


def analysed(arguments: Arguments, estimates: Mapping[str, Estimate], main: Report) -> Report:
    """Return the main report and then each estimate's. Records are those of what was asked for."""
    blocks, records = list(main.blocks), []
    is_csv, is_asked = chosen_format(arguments) == "csv", False
    for name, estimate in estimates.items():
        headline, *tables = blocks_of(estimate)
        blocks += [f"{name}: {headline}" if main.blocks else headline, *tables]
        for result in _asked_for(arguments, estimate):
            is_asked = True
            if is_csv:
                records += [{"learner": name} | record for record in result.to_records()]
            else:
                blocks += blocks_of(result)
    return Report(blocks, records if is_asked else main.records)


def write_page(
    arguments: Arguments,
    summary: list[Any],
    estimates: Mapping[str, Estimate],
    models: Mapping[str, Any],
) -> None:
    sections = {"Summary": summary}
    for name, estimate in estimates.items():
        sections[f"{name}: the model"] = [models[name]]
        sections[f"{name}: measures"] = [estimate.measures(), estimate]
        grouping = estimate._exam.data.grouping
        columns = [*([grouping.feature.name] if grouping else []), *(arguments.metadata or ())]
        for column in dict.fromkeys([*columns, *(arguments.errors_by or ())]):
            sections[f"{name}: errors by {column}"] = [_errors_by(arguments, estimate, column)]
        limit = _USUAL_MISTAKES if arguments.mistakes is None else arguments.mistakes
        sections[f"{name}: the worst mistakes"] = [_mistakes(estimate, limit)]
        if arguments.stability:
            sections[f"{name}: stability"] = [estimate.stability()]
    write_text(arguments.report, to_report(f"Evaluation on {arguments.file}", sections))


def _asked_for(arguments: Arguments, estimate: Estimate) -> list[Tabular]:
    results: list[Tabular] = [estimate.measures()] if arguments.measures else []
    results += [_errors_by(arguments, estimate, name) for name in arguments.errors_by or ()]
    if arguments.mistakes is not None:
        results.append(_mistakes(estimate, arguments.mistakes))
    if arguments.stability:
        results.append(estimate.stability())
    if arguments.probabilities:
        results.append(_probabilities(estimate))
    return results


def _errors_by(arguments: Arguments, estimate: Estimate, name: str) -> Tabular:
    column = estimate._exam.data.column(name)
    is_cut = name in (arguments.errors_by or ()) and as_numeric(column) is not None
    return estimate.errors_by(name, bins=arguments.bins if is_cut else None)


def _mistakes(estimate: Estimate, limit: int) -> Mistakes:
    return evolve(estimate.mistakes(limit), numbers=_row_numbers(estimate))


def _row_numbers(estimate: Estimate) -> Ints:
    """Count the file's rows from 1, also those that were skipped, as explain --row does."""
    data = estimate._exam.data
    return 1 + (np.arange(len(data)) if data.file_rows is None else data.file_rows)


def _probabilities(estimate: Estimate) -> Report:
    names = ["row", "true", "predicted", *(f"P({spell(label)})" for label in estimate.classes)]
    labels: Any = estimate._exam.data.labels
    columns = [_row_numbers(estimate), labels, estimate.predictions, *estimate.probabilities.T]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return Report([], [dict(zip(names, row, strict=True)) for row in rows])
