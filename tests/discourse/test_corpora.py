"""The public corpora: their exact counts, and the accuracy that their features allow."""

from collections import Counter

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import discourse

pytestmark = pytest.mark.slow

SMALL_C45 = cl.C45Classifier(grouping=True, confidence=0.05, min_cases=5)


def census(data):
    return len(set(data.groups)), dict(Counter(data.labels.tolist()))


def estimate(learner, data):
    return cl.cross_validate(
        learner, data, folds=np.unique(data.groups, return_inverse=True)[1] % 10
    )


def accuracy(learner, data):
    return 100 * (1 - estimate(learner, data).pooled_error)


def test_switchboard_counts(switchboard):
    assert len(switchboard) == 5301
    data = discourse.cue_phrase_dataset(switchboard)
    assert census(data) == (36, {"discourse": 2857, "sentential": 3254})
    uses = Counter(zip((record["token"] for record in data.records()), data.labels, strict=True))
    expected = {"and": (1322, 842), "like": (113, 334), "now": (31, 102), "ok": (5, 88)}
    assert {t: (uses[t, "discourse"], uses[t, "sentential"]) for t in expected} == expected
    others = discourse.cue_phrase_dataset(switchboard, conjuncts=False)
    assert census(others) == (36, {"discourse": 985, "sentential": 2087})


def test_gum_counts(gum, gum_segments):
    assert census(discourse.cue_phrase_dataset(gum)) == (
        96,
        {"discourse": 1674, "sentential": 2530},
    )
    first, second = (
        discourse.cue_occurrence_dataset(gum_segments, core=core) for core in ("first", "second")
    )
    assert census(first)[1] == {"cued": 738, "uncued": 2784}
    assert census(second)[1] == {"cued": 442, "uncued": 792}
    placement = discourse.cue_placement_dataset(gum_segments)
    assert census(placement)[1] == {"contributor": 251, "core": 174}


def test_rhapsodie_counts_and_prosody(shared):
    turns = discourse.read_rhapsodie(shared / "data/rhapsodie", unknown=True)
    data = discourse.cue_phrase_dataset(turns, lexicon=discourse.FRENCH_CUE_PHRASES)
    assert census(data) == (44, {"discourse": 1108, "sentential": 784, "unknown": 227})
    data = data.take(data.labels != "unknown")
    first = data.take([record["intonational_position"] == 1 for record in data.records()])
    assert census(first)[1] == {"discourse": 466, "sentential": 144}
    error = cl.evaluate(discourse.hirschberg_litman_model("prosodic"), data).error
    assert round(100 * (1 - error), 1) == 60.0


@pytest.mark.parametrize(
    ("name", "key", "counts"),
    [
        ("eng.erst.gum", "Seg", (12, 10631, 1189)),
        ("eng.pdtb.tedm", "Conn", (2, 2574, 110)),
        ("por.pdtb.tedm", "Conn", (2, 2785, 102)),
        ("tur.pdtb.tedm", "Conn", (2, 2113, 135)),
    ],
)
def test_disrpt_counts(shared, name, key, counts):
    passages = discourse.read_conllu(shared / f"data/disrpt/{name}_dev.conllu.gz", label=key)
    data = discourse.token_dataset(passages)
    n_documents, labels = census(data)
    assert (n_documents, len(data), labels[f"B-{key.lower()}"]) == counts


def test_lia_counts(lia):
    assert len(lia) == 3974
    data = discourse.conjunction_dataset(lia)
    assert census(data) == (8, {"discourse": 1440, "syntactic": 536, "indeterminable": 12})
    medial = data.take([record["previous_pos"] != "(edge)" for record in data.records()])
    assert census(medial) == (8, {"discourse": 596, "syntactic": 533, "indeterminable": 10})


@pytest.mark.parametrize(
    ("name", "accent"), [("test.TextGrid", "H*"), ("thermometer_original.test.TextGrid", "L+H*")]
)
def test_real_textgrids_have_prosody_and_no_silences(shared, name, accent):
    (passage,) = discourse.read_textgrid(shared / "data/textgrid" / name)
    assert not {"#", "<SIL>"} & {token.text for token in passage.tokens}
    assert accent in {token.accent for token in passage.tokens}
    assert passage.tokens[-1].boundary == "intonational"


def test_a_real_deaccented_and(shared):
    data = discourse.cue_phrase_dataset(shared / "data/textgrid/test.TextGrid")
    record = next(record for record in data.records() if record["token"] == "and")
    names = ("accent", "intermediate_position", "intermediate_length")
    assert [record[name] for name in names] == ["deaccented", 1, 5]


@pytest.mark.parametrize(("corpus", "expected"), [("switchboard", 70.2), ("gum", 73.1)])
def test_the_manual_textual_model(request, corpus, expected):
    data = discourse.cue_phrase_dataset(request.getfixturevalue(corpus))
    error = cl.evaluate(discourse.hirschberg_litman_model("textual"), data).error
    assert round(100 * (1 - error), 1) == expected


@pytest.mark.parametrize("learner", [cl.C45Classifier(), cl.RuleClassifier()], ids=repr)
def test_litmans_features_beat_the_manual_model_on_switchboard(switchboard, learner):
    assert accuracy(learner, discourse.cue_phrase_dataset(switchboard)) >= 82


@pytest.mark.parametrize(("corpus", "least"), [("switchboard", 88.5), ("gum", 87)])
def test_cue_phrases_with_a_tree_of_at_most_150_nodes(request, corpus, least):
    passages = request.getfixturevalue(corpus)
    data = discourse.cue_phrase_dataset(passages, extra=True)
    found = estimate(SMALL_C45, data)
    assert 100 * (1 - found.pooled_error) >= least
    assert max(model.n_nodes for model in found.models) <= 150


@pytest.mark.parametrize(("core", "least"), [("first", 87.5), ("second", 86)])
def test_cue_occurrence(gum_segments, core, least):
    data = discourse.cue_occurrence_dataset(gum_segments, core=core, extra=True)
    assert accuracy(SMALL_C45, data) >= least


def test_cue_placement(gum_segments):
    data = discourse.cue_placement_dataset(gum_segments)
    assert accuracy(cl.C45Classifier(grouping=True), data) >= 98


def test_conjunctions_with_nested_selection(lia):
    data = discourse.conjunction_dataset(lia, extra=True)
    compact = data.select(discourse.CONJUNCTION_FEATURE_SETS["compact"])
    search = cl.ForwardSearchClassifier(learner=cl.C45Classifier(), folds=4, rank_by="gain_ratio")
    assert accuracy(search, compact) >= 90.5
