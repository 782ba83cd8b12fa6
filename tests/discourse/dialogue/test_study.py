import copy

import pytest

import cuelearn as cl
from cuelearn.discourse import run_study

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study(trains, calls):
    """The second dialogue is about buses, and has a name of its own for every slot."""
    first, second = trains[0], copy.deepcopy(trains[0]) | {"dialogue_id": "2"}
    for frame in (turn["frames"][0] for turn in second["turns"]):
        frame["service"] = "Buses_2"
        for slot in frame["slots"]:
            slot["slot"] += "2"
    second["turns"][-1]["frames"][0]["actions"][0]["act"] = "GOODBYE"
    two_calls = calls.with_name("two calls")
    two_calls.write_text("\n\n".join(calls.read_text("utf-8").split("\n\n")[:2]), "utf-8")
    return run_study("dialogue-acts", [first, second, two_calls])


def test_a_folds_parser_never_sees_its_test_dialogue(study):
    spans, named = study.results["The learned parser"].to_records()
    assert (spans["true"], spans["f1"], named["f1"]) == (6, 1, 0)
    assert "No corpus here has both units and arguments" in str(study)


def test_the_papers_classifiers_are_compared(study):
    records = study.results["Summary"].to_records()
    found = {(record["task"], record["model"]): record["accuracy"] for record in records}
    assert found["Concept sequences", "memory, parse"] == 0.8  # the act tells all but two apart
    assert found["Speech acts", "network, parse + words"] == 0.8  # all but the last turn
    assert {"memory twice, parse", "memory twice, parse + Bayes"} < {model for _, model in found}


def test_the_overlap_between_domains(study):
    shared = {"types": 5, "type_overlap": 4, "turns": 5, "token_overlap": 0.8}
    records = study.results["The overlap between domains"].to_records()
    assert records == [{"domain": "Buses", **shared}, {"domain": "Trains", **shared}]


def test_segmenters_are_tested_on_switchboard(study):
    assert [each["f1"] for each in study.results["The segmenter"].to_records()] == [1, 1]


def test_licensing_is_scored(study):
    (record,) = study.results["Licensing the arguments"].to_records()
    assert record["before"] == pytest.approx(0.8) and record["after"] <= 0.8  # two acts are unseen


def test_the_parser_and_the_segmenter_on_real_corpora(shared):
    from cuelearn.discourse.dialogue._analyzer import parsed
    from cuelearn.discourse.dialogue._corpora import read_dialogues
    from cuelearn.discourse.dialogue._learned_parser import learn_parser
    from cuelearn.discourse.studies._dialogue_acts import boundary_matches, detection, span_matches

    corpus = read_dialogues([shared / "data/sgd/dialogues_120.json", shared / "data/switchboard"])
    assert (len(corpus.spoken), corpus.spoken[-1][0].document) == (5169, "call 0036")
    test = [each for each in corpus.typed if each.document[-1] in "05"]
    parser = learn_parser([each for each in corpus.typed if each.document[-1] not in "05"], 0)
    for turns in (test, [each.as_spoken() for each in test]):
        found = zip(turns, parsed(parser, [each.utterance for each in turns]), strict=True)
        spans, named = detection(span_matches(found)).to_records()
        assert spans["f1"] > 0.9 and named["f1"] > 0.8
    tested = [f"call {number:04}" for number in range(1, 37, 5)]
    counts = boundary_matches(cl.C45Classifier(), corpus.spoken, [tested])
    assert detection({"units": counts}).to_records()[0]["f1"] > 0.6
