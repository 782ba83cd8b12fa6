"""Accuracy, model size and fit time on the suite."""

from __future__ import annotations

import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import cuelearn as cl
from benchmarks import peers, suite, weka
from benchmarks.measuring import cpu_seconds
from benchmarks.peers import Outcome
from benchmarks.report import ABSENT, Table, ratio

_Trial: TypeAlias = Callable[[cl.Dataset, cl.Dataset], Outcome]
_SEEDS = range(3)


class _Entrant(NamedTuple):
    name: str
    trials: list[_Trial]  # one for each seed; none if the peer is absent
    most_classes: float = np.inf


def tables(shared: Path) -> Iterator[Table]:
    sets = {name: suite.load(shared, name) for name in suite.SUITE}
    if weka.is_present():
        for learner in (weka.J48, weka.JRIP):
            weka.warm_up(learner, sets["credit-g"])
    by_set: dict[str, dict[str, Outcome]] = {}
    for title, unit, entrants in [("Tree", "Leaves", _trees()), ("Rules", "Conditions", _rules())]:
        results = {entrant.name: _run(entrant, sets) for entrant in entrants}
        ours = results[entrants[0].name]
        header = [title, "Sets", "Accuracy, %", unit, "Fit time, first row = 1"]
        yield [header, *([name, *_means(found, ours, sets)] for name, found in results.items())]
        by_set |= results

    shown = ["`TreeClassifier()`", "`C45Classifier()`", "J48", "c50py tree"]
    shown += ["`RuleClassifier()`", "JRip", "c50py rules"]
    rows = [[name, *(_accuracy(by_set[one], name, sets) for one in shown)] for name in sets]
    yield [["Accuracy, %", *shown], *rows]


def _trees() -> list[_Entrant]:
    return [
        _Entrant("`TreeClassifier()`", [partial(_ours, cl.TreeClassifier())]),
        _Entrant("`C45Classifier()`", [partial(_ours, cl.C45Classifier())]),
        _Entrant(
            "`C45Classifier(grouping=True)`", [partial(_ours, cl.C45Classifier(grouping=True))]
        ),
        _Entrant("J48", [partial(weka.run, weka.J48)] * weka.is_present()),
        _Entrant("scikit-learn, one-hot", [_scikit_learn] * peers.is_installed("sklearn")),
        _Entrant("c50py tree", [_c50py_tree] * peers.is_installed("c50py")),
    ]


def _rules() -> list[_Entrant]:
    def seeded(learner: Any, **settings: Any) -> list[_Trial]:
        return [partial(_ours, learner(random_state=seed, **settings)) for seed in _SEEDS]

    return [
        _Entrant("`RuleClassifier()`", seeded(cl.RuleClassifier)),
        _Entrant(
            '`RuleClassifier(conflict="first", negation=False)`',
            seeded(cl.RuleClassifier, conflict="first", negation=False),
        ),
        _Entrant("`C45RulesClassifier()`", seeded(cl.C45RulesClassifier)),
        _Entrant("JRip", [partial(weka.run, weka.JRIP)] * weka.is_present()),
        _Entrant("c50py rules", [_c50py_rules] * peers.is_installed("c50py")),
        _Entrant("`RuleClassifier()`, two classes", seeded(cl.RuleClassifier), most_classes=2),
        _Entrant("wittgenstein", [_ripper] * peers.is_installed("wittgenstein"), most_classes=2),
    ]


def _run(entrant: _Entrant, sets: dict[str, cl.Dataset]) -> dict[str, Outcome]:
    """Return each set's mean outcome over the folds and seeds."""
    outcomes = {}
    for name, data in sets.items():
        if entrant.trials and len(data.classes) <= entrant.most_classes:
            folds = suite.fixed_folds(data)
            splits = [(data.take(folds != fold), data.take(folds == fold)) for fold in range(10)]
            found = [trial(*split) for trial in entrant.trials for split in splits]
            outcomes[name] = Outcome(*np.mean(found, axis=0))
    return outcomes


def _means(
    found: dict[str, Outcome], ours: dict[str, Outcome], sets: dict[str, cl.Dataset]
) -> list[str]:
    if not found:
        return ["0", ABSENT, ABSENT, ABSENT]
    accuracy = statistics.fmean(_percent_right(found[name], sets[name]) for name in found)
    size = statistics.fmean(outcome.size for outcome in found.values())
    time = statistics.geometric_mean(found[name].seconds / ours[name].seconds for name in found)
    return [str(len(found)), f"{accuracy:.2f}", f"{size:.1f}", ratio(time, 1)]


def _accuracy(found: dict[str, Outcome], name: str, sets: dict[str, cl.Dataset]) -> str:
    return f"{_percent_right(found[name], sets[name]):.1f}" if found else ABSENT


def _percent_right(mean_of_folds: Outcome, data: cl.Dataset) -> float:
    return 100 * 10 * mean_of_folds.right / len(data)


def _ours(learner: Any, train: cl.Dataset, test: cl.Dataset) -> Outcome:
    seconds = cpu_seconds(lambda: learner.fit(train))
    model = learner.model_
    size = model.n_leaves if isinstance(model, cl.Tree) else model.n_conditions
    return Outcome(seconds, (learner.predict(test) == test.labels).sum(), size)


def _scikit_learn(train: cl.Dataset, test: cl.Dataset) -> Outcome:
    import pandas as pd

    X, X_test = (
        pd.get_dummies(peers.dataframe(data)).to_numpy("float32") for data in (train, test)
    )
    tree, labels = peers.entropy_tree(), train.labels
    seconds = cpu_seconds(lambda: tree.fit(X, labels))
    return Outcome(seconds, (tree.predict(X_test) == test.labels).sum(), tree.get_n_leaves())


def _c50py_tree(train: cl.Dataset, test: cl.Dataset) -> Outcome:
    from c50py import C5Classifier

    tree = C5Classifier()
    return Outcome(*_on_dataframes(tree, train, test), len(tree.export_rules()))


def _c50py_rules(train: cl.Dataset, test: cl.Dataset) -> Outcome:
    from c50py import C5RulesClassifier

    rules = C5RulesClassifier()
    seconds, right = _on_dataframes(rules, train, test)
    return Outcome(seconds, right, sum(len(rule.conditions) for rule in rules.rules_))


def _on_dataframes(learner: Any, train: cl.Dataset, test: cl.Dataset) -> tuple[float, int]:
    frame, labels = peers.dataframe(train), train.labels
    seconds = cpu_seconds(lambda: learner.fit(frame, labels))
    return seconds, (learner.predict(peers.dataframe(test)) == test.labels).sum()


def _ripper(train: cl.Dataset, test: cl.Dataset) -> Outcome:
    from wittgenstein import RIPPER

    frame, test_frame = (
        peers.dataframe(data).apply(
            lambda cells: cells if cells.dtype == float else cells.astype(object)
        )
        for data in (train, test)
    )
    learner, labels = RIPPER(random_state=0), train.labels
    rarer = min(train.classes, key=labels.tolist().count)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        seconds = cpu_seconds(lambda: learner.fit(frame, labels, pos_class=rarer))
        right = (np.array(learner.predict(test_frame)) == (test.labels == rarer)).sum()
    return Outcome(seconds, right, sum(len(rule.conds) for rule in learner.ruleset_.rules))
