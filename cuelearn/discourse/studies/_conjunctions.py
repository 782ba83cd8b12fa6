"""Jørgensen (2007), §3: cumulative feature sets, forward search and learning curves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Final

from cuelearn import export
from cuelearn.data import Dataset
from cuelearn.discourse._clause_boundaries import (
    CONJUNCTION_FEATURE_SETS,
    CONJUNCTIONS,
    PAPER_SETS,
    RelativeFrequencies,
    conjunction_dataset,
)
from cuelearn.discourse._passages import Passage
from cuelearn.discourse._sources import given_or_read
from cuelearn.discourse.corpora._speech import read_treebank
from cuelearn.discourse.studies._protocol import Procedure, Section, accuracy, described, table
from cuelearn.evaluation import ForwardSearchClassifier, forward_search, learning_curve
from cuelearn.learners import C45Classifier, MemoryClassifier, PipelineClassifier, Step

_RANK_BY: Final = "gain_ratio"  # TiMBL's own measure; plain gain would put the rarest words first
_NESTED = "memory, nested search"


def sections(source: Any, run: Procedure) -> Iterator[Section]:
    material = run.material(source, "lexicon")
    sets: dict[str, tuple[Dataset, list[Step]]]  # the columns, and the steps that add more
    if isinstance(material, Dataset):
        data = compact = material
        sets = {"all": (data, [])}
    else:
        passages = given_or_read(material, Passage, read_treebank)
        lexicon = CONJUNCTIONS if run.lexicon is None else run.lexicon
        data = conjunction_dataset(passages, extra=True, lexicon=lexicon)
        compact = data.select(CONJUNCTION_FEATURE_SETS["compact"])
        sets = {name: (data.select(features), []) for name, features in PAPER_SETS.items()}
        if data.groups is not None:
            sets["+relfreq"] = sets["+filter"][0], [RelativeFrequencies(passages=passages)]

    memory = MemoryClassifier(k=3, metric="mvdm")
    searching = partial(
        ForwardSearchClassifier, folds=4, rank_by=_RANK_BY, random_state=run.random_state
    )
    plain = {"memory": memory, _NESTED: searching(learner=memory)}
    records = []
    for name, (rows, steps) in sets.items():
        learners = {kind: PipelineClassifier(steps=steps, final=x) for kind, x in plain.items()}
        found = run.compare(learners, rows)
        run.summary["baseline", "majority"] = found.baseline
        run.summarize(name, found)
        whole = steps[0].learn(rows)[1] if steps else rows
        search = forward_search(memory, whole, rank_by=_RANK_BY, **run.resampling(whole))
        chosen = run.compare({"memory": memory}, whole.select(search.best))["memory"]
        records.append(
            {"set": name, "features": len(whole.feature_names), "all": accuracy(found["memory"])}
            | {"kept": len(search.best), "searched": accuracy(chosen)}
            | {"nested": accuracy(found[_NESTED])}
        )
    note = (
        "The paper's Table 2: the accuracy of a memory-based learner with the modified value "
        "difference and k = 3. 'searched' is optimistic: as in the paper, all the rows choose the "
        "features. For 'all' and 'nested', searching and counting see only the training folds."
    )
    yield (
        "Feature sets",
        [described(data, "conjunction"), table(records, "all searched nested", note)],
    )
    yield "Forward search without nesting, as in the paper", [search]
    first = next(iter(sets))
    curves = {first: sets[first][0].feature_names, "selected": search.best}
    curve = learning_curve(memory, whole, feature_sets=curves, **run.resampling(whole))
    yield "Learning curves", [curve, partial(export.plot_learning_curve, curve)]

    others = {"c45, nested search": searching(learner=C45Classifier())}
    others |= run.learners("tree", "rules")
    comparison = run.compare(plain | others, compact)
    run.summarize("all" if compact is data else "compact", comparison)
    heading = "Other learners" if compact is data else "The compact set, with extra features"
    yield heading, [comparison, others["tree"].fit(compact).model_]
