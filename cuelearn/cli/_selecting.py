"""The command that chooses features: select."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cuelearn._errors import SettingError
from cuelearn.cli._experiments import (
    add_feature_sets,
    add_resampling,
    feature_sets,
    resampling,
)
from cuelearn.cli._learners import match_default_class, one_learner
from cuelearn.cli._messages import flag
from cuelearn.cli._parsing import Arguments, Commands, add_choice, add_command, given
from cuelearn.cli._reports import Report, add_report, chosen_format, print_report
from cuelearn.cli._tables import add_table, read_table
from cuelearn.data import Dataset
from cuelearn.evaluation import (
    ForwardSearchClassifier,
    Selection,
    SubsetSearchClassifier,
    blocks_of,
    cross_validate,
    forward_search,
    rank_features,
    search_subsets,
)
from cuelearn.learners import Learner
from cuelearn.models import Model, save_model

_SEARCHES: dict[str, tuple[Callable[..., Selection], Callable[..., Learner[Model]]]] = {
    "subsets": (search_subsets, SubsetSearchClassifier),
    "forward": (forward_search, ForwardSearchClassifier),
}
_METHODS_OF = {
    "prefer_root": ["subsets"],
    "max_features": ["subsets"],
    "measure": ["subsets"],
    "rank_by": ["forward", "rank"],
    "nested": ["subsets", "forward"],
    "save": ["subsets", "forward"],
}


def add_commands(commands: Commands) -> None:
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
    parser.add_argument(
        "--nested",
        action="store_true",
        default=None,
        help="also cross-validate the whole search, for an honest error",
    )
    parser.add_argument("--save", metavar="MODEL", help="save the chosen features' model as JSON")
    add_report(parser)
    add_resampling(parser, learners="tree")


def _select(arguments: Arguments) -> None:
    """Search for the features that matter.

    With feature sets, there is one search within each set.
    """
    for name in given(arguments, *_METHODS_OF):
        if arguments.method not in _METHODS_OF[name]:
            raise SettingError(f"{flag(name)} needs --method {' or '.join(_METHODS_OF[name])}.")
    if given(arguments, "metric") and arguments.method == "rank":
        raise SettingError("--metric needs --method subsets or forward.")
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
    blocks = [b for name in sets for b in (f"Feature set: {name}", *reports[name].blocks)]
    records = [{"feature_set": name} | r for name in sets for r in reports[name].records]
    print_report(arguments, Report(blocks, records))


def _search(arguments: Arguments, learner: Learner[Model], data: Dataset) -> Report:
    if arguments.method == "rank":
        ranking = rank_features(data, by=arguments.rank_by or "gain")
        return Report(blocks_of(ranking), ranking.to_records())
    search, as_learner = _SEARCHES[arguments.method]
    options = given(arguments, "prefer_root", "max_features", "measure", "rank_by")
    result = search(learner, data, **options, **resampling(arguments))
    if arguments.save:
        save_model(result.model, arguments.save)
    ending = "For an honest estimate, pass --nested."
    nested: dict[str, Any] = {}
    if arguments.nested:
        settings = options | given(arguments, "random_state") | given(arguments, "metric")
        folds = {name: value for name, value in resampling(arguments).items() if name != "metric"}
        estimate = cross_validate(as_learner(learner=learner, **settings), data, **folds)
        figures = estimate._headline(result.metric)
        ending = f"The honest estimate, with the search repeated inside each fold: {figures}."
        nested = {"nested_error": estimate.error, "nested_margin": estimate.margin}
        nested[f"nested_{result.metric}"] = estimate._score(result.metric).value
    *blocks, _advice_for_python = blocks_of(result)
    return Report([*blocks, ending], [record | nested for record in result.to_records()])
