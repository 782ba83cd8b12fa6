"""Levin et al. (2003), §4 and §8: the coverage of the labels, and four learners on three tasks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cuelearn.data import Dataset
from cuelearn.discourse.corpora._sources import as_list
from cuelearn.discourse.dialogue._datasets import dialogue_act_dataset
from cuelearn.discourse.studies._protocol import Method, Section, Summary, census
from cuelearn.evaluation import compare, label_coverage
from cuelearn.learners import (
    BayesClassifier,
    BestWords,
    C45Classifier,
    ChainedClassifier,
    MemoryClassifier,
    NetworkClassifier,
    PipelineClassifier,
    RuleClassifier,
    StackedClassifier,
)


def sections(source: Any, method: Method, summary: Summary) -> Iterator[Section]:
    files, seed = as_list(source), method.random_state
    learners = {
        "memory, 250 words": _on_best_words(MemoryClassifier()),
        "tree, 250 words": _on_best_words(C45Classifier()),
        "network": NetworkClassifier(random_state=seed),
        "Bayes": BayesClassifier(),
    }
    for_acts = {
        "memory, 250 words, k = 3": _on_best_words(MemoryClassifier(k=3)),  # as in the paper
        "Bayes, then memory": StackedClassifier(random_state=seed),
    }
    acts = dialogue_act_dataset(files, target="speech_act")
    concepts = dialogue_act_dataset(files, target="concepts")
    actions = dialogue_act_dataset(files, target="domain_action")
    tasks: tuple[tuple[str, Dataset, dict[str, Any]], ...] = (
        ("Speech acts", acts, for_acts),
        ("Concept sequences", concepts, {}),
        ("Domain actions", actions, {"speech act, then concepts": ChainedClassifier()}),
    )
    for name, data, own in tasks:
        comparison = compare(learners | own, data, significance="paired_t", **method.on(data))
        summary.add(name, {"majority": comparison.baseline})
        summary.add(name, {learner: comparison[learner] for learner in comparison.learners})
        yield name, [census(data, "turn"), comparison, comparison.pairwise()]
    yield "The coverage of domain actions", [label_coverage(actions, random_state=seed)]
    rules = RuleClassifier(random_state=seed).fit(acts)
    yield "Rules for speech acts", [rules.model_]


def _on_best_words(learner: Any) -> PipelineClassifier:
    return PipelineClassifier(steps=[BestWords()], final=learner)
