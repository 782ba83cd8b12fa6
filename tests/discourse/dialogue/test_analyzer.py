import copy
import json
import pickle
import random
from itertools import pairwise

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.discourse import DialogueAnalyzer, PhraseGrammar, dialogue_act_dataset

SPOKEN = "i want to go to oslo how much is it i leave on monday"


def texts(units):
    return [unit.text for unit in units]


def test_all_three_stages_are_learned(learned):
    text = "I need a train from Cork to Gothenburg. How much is it?"
    first, second = learned.analyze(text)
    assert (first.start, first.end, first.speech_act) == (0, 39, "INFORM")
    assert first.concepts == ("destination", "origin")
    found = [(each.name, text[each.start : each.end]) for each in first.arguments]
    assert found == [("origin", "Cork"), ("destination", "Gothenburg")]
    assert (second.speech_act, second.concepts, second.arguments) == ("REQUEST", ("price",), ())


def test_a_concept_keeps_a_name_with_a_plus():
    slots = ("a%2Bb", "bed+breakfast")
    frames = [{"actions": [{"act": "REQUEST", "slot": slot} for slot in slots]}]
    dialogue = {"dialogue_id": "1", "turns": [{"utterance": "Any rooms?", "frames": frames}]}
    (unit,) = DialogueAnalyzer(learner=cl.MajorityClassifier()).fit(dialogue).analyze("Any rooms?")
    assert unit.concepts == slots


def test_a_unit_gets_only_its_own_share_of_a_turns_labels(trains, grammar):
    """In training, this sentence only ever follows a date."""
    (unit,) = DialogueAnalyzer(grammar).fit(trains).analyze("What does it cost?")
    assert (unit.speech_act, unit.concepts) == ("REQUEST", ("price",))


@pytest.mark.parametrize(
    "segmenter", [cl.MemoryClassifier(), cl.C45Classifier(), cl.NetworkClassifier(max_epochs=3)]
)
def test_any_learner_can_segment_speech(segmenter, calls):
    analyzer = DialogueAnalyzer(segmenter=segmenter, learner=cl.ChainedClassifier()).fit(calls)
    found = analyzer.analyze("i want to uh go to oslo how much is it and i leave on monday")
    assert texts(found) == ["i want to uh go to oslo", "how much is it", "and i leave on monday"]
    assert [(unit.speech_act, unit.concepts) for unit in found[:2]] == [("sd", ()), ("qw", ())]
    assert not hasattr(segmenter, "model_")


def test_what_is_learned_from_typed_turns_serves_for_speech(trains, calls):
    """Left to itself, the tree would go by the question mark, and the parser by capitals."""
    tree = cl.PipelineClassifier(steps=[cl.BestWords()], final=cl.C45Classifier())
    analyzer = DialogueAnalyzer(segmenter=cl.C45Classifier(), learner=tree).fit([*trains, calls])
    first, second = analyzer.analyze("how much is it i want to go to gothenburg")
    assert [(each.name, each.text) for each in second.arguments] == [("destination", "gothenburg")]
    assert (first.speech_act, second.speech_act) == ("REQUEST", "INFORM")


@pytest.mark.parametrize(
    "sentences",
    [
        [SPOKEN],
        ["Really?!", '"Yes."', "(It is.)", "$5 is fine...", "ok"],
        ["At 9 a.m. on Friday.", "At 9 p.m.", "Ask Dr. J. Smith at example.com for 4.5 stars."],
        ["that is it.", "bye"],
        ["Vale.", "¿Cuánto es?"],
        ["यह ठीक है।", "धन्यवाद"],
        ["Good morning,", "I said hello to him,", "thanks a lot!"],
        ["hi", "hello", "I leave on Monday"],
    ],
    ids=lambda sentences: sentences[0][:12],
)
def test_without_a_segmenter_units_are_sentences_and_acts_at_their_edges(written, sentences):
    assert texts(written.analyze(" ".join(sentences))) == sentences


def test_a_grammars_acts_are_not_classified_and_only_arguments_are_listed(written):
    greeting, rest = written.analyze("Hello, is it sold out to Oslo\n\n")
    assert (greeting.speech_act, greeting.concepts) == ("GREETING", ())
    assert [(each.name, each.text) for each in rest.arguments] == [("destination", "to Oslo")]


def test_no_unit_ends_inside_a_phrase(trains):
    grammar = PhraseGrammar("argument show: mamma mia! the musical")
    analyzer = DialogueAnalyzer(grammar, learner=cl.BayesClassifier()).fit(trains)
    assert len(analyzer.analyze("See Mamma Mia! The Musical. Now!")) == 2


def test_units_and_arguments_of_any_text_lie_in_order(learned, written):
    rng = random.Random(0)
    pieces = ["hi", "to", "Oslo", "9", "euros", "thanks", *'.?,"( ', " ", " ", "\n\n", "\ud800"]
    for _ in range(60):
        text = "".join(rng.choice(pieces) + rng.choice(["", " "]) for _ in range(rng.randrange(12)))
        for analyzer in (learned, written):
            units = analyzer.analyze(text)
            assert all(a.end <= b.start for a, b in pairwise(units))
            kept = "".join(texts(units)) if any(map(str.isalnum, text)) else text
            assert "".join(kept.split()) == "".join(text.split())
            for unit in units:
                assert all(unit.start <= a.start < a.end <= unit.end for a in unit.arguments)


@pytest.mark.parametrize(("features", "act"), [("words", "REQUEST"), ("parse", "INFORM")])
def test_the_classifier_reads_what_it_is_told_to(trains, grammar, features, act):
    analyzer = DialogueAnalyzer(
        grammar, learner=cl.BayesClassifier(), features=features, licensing=False
    )
    (unit,) = analyzer.fit(trains).analyze("When do you leave on which day from Cork to Oslo?")
    assert act == unit.speech_act


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"grammar": "argument a: x"}, r"PhraseGrammar\(text\)"),
        ({"segmenter": "memory"}, "segmenter must be a learner"),
        ({"segmenter": cl.MemoryClassifier()}, "Add Switchboard's file"),
        ({"features": "all"}, "'words' or 'parse' or 'both'"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_settings(trains, settings, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        DialogueAnalyzer(**settings).fit(trains)


def test_other_mistakes(written, trains, grammar, calls):
    with pytest.raises(cl.NotFittedError):
        DialogueAnalyzer().analyze("hi")
    with pytest.raises(cl.DataError, match="must be a string"):
        written.analyze(["hi"])
    with pytest.raises(cl.DataError, match="mark no arguments"):
        DialogueAnalyzer(features="parse").fit(calls)
    with pytest.warns(cl.CuelearnWarning, match="not used without a segmenter"):
        DialogueAnalyzer(grammar, learner=cl.BayesClassifier()).fit([*trains, calls])
    broken = copy.deepcopy(trains[:1])
    broken[0]["turns"][2]["frames"][0]["slots"][0]["exclusive_end"] = 99
    with pytest.raises(cl.DataError, match="dialogue 1, turn 3: the slot 'date' runs from 3 to 99"):
        DialogueAnalyzer().fit(broken)
    assert len(dialogue_act_dataset(broken, target="concepts")) == 5  # which needs no spans


def test_one_turn_is_enough(trains):
    dialogue = {"dialogue_id": "1", "turns": trains[0]["turns"][:1]}
    analyzer = DialogueAnalyzer(learner=cl.BayesClassifier(), random_state=np.random.default_rng(0))
    (unit,) = analyzer.fit(dialogue).analyze("I want to go to Oslo.")
    assert [each.text for each in unit.arguments] == ["Oslo"]


@pytest.mark.parametrize("name", ["learned", "written"])
def test_a_saved_analyzer_answers_alike(request, name, tmp_path):
    analyzer = request.getfixturevalue(name)
    analyzer.save(tmp_path / "a.json")
    loaded = DialogueAnalyzer.load(tmp_path / "a.json")
    for text in (SPOKEN, "Hi, from Lyon to Rome on May 2nd. Thank you."):
        assert loaded.analyze(text) == analyzer.analyze(text)
        assert pickle.loads(pickle.dumps(analyzer)).analyze(text) == analyzer.analyze(text)
    loaded.save(tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    assert loaded.grammar == analyzer.grammar


@pytest.mark.slow
def test_a_failed_save_leaves_the_old_file(trains, grammar, tmp_path):
    linear = pytest.importorskip("sklearn.linear_model")
    (path := tmp_path / "a.json").write_text("old")
    with pytest.raises(cl.ModelError, match="cannot be saved"):
        DialogueAnalyzer(grammar, learner=linear.RidgeClassifier()).fit(trains).save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged, cut short"),
        (lambda text: "", "not valid JSON"),
        (lambda text: json.dumps(json.loads(text)["classifier"]), "not a saved analyzer"),
        (lambda text: text.replace('"version": 2', '"version": 3', 1), "Upgrade cuelearn"),
        (lambda text: text.replace('"grammar"', '"gramar"'), "'gramar' does not belong"),
        (lambda text: text.replace("from <city>", "from <cit>"), "at grammar: line 2"),
        (lambda text: text.replace('"name": "parse"', '"name": "x"'), "no text feature 'x'"),
    ],
)
def test_a_damaged_file_is_explained(written, tmp_path, damage, cause):
    written.save(path := tmp_path / "a.json")
    path.write_text(damage(path.read_text("utf-8")), "utf-8")
    with pytest.raises(cl.ModelError, match=cause) as caught:
        DialogueAnalyzer.load(path)
    assert caught.value.file == str(path)


@pytest.mark.slow
def test_fuzzed_files_work_or_are_refused(trains, calls, tmp_path):
    small = DialogueAnalyzer(segmenter=cl.C45Classifier(), learner=cl.BayesClassifier(ngrams=1))
    small.fit([trains[0], calls]).save(path := tmp_path / "a.json")
    saved, rng, n_loaded = path.read_text("utf-8"), random.Random(0), 0
    odd = [None, True, -1, 0, 10**30, 1e308, float("nan"), "", " ", "x", [], [[]], [""], {}]
    for _ in range(100):
        parent = whole = json.loads(saved)
        while True:
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not isinstance(parent[key], dict | list) or not parent[key] or rng.random() < 0.2:
                break
            parent = parent[key]
        if rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = rng.choice(odd)
        path.write_text(json.dumps(whole), "utf-8")
        try:
            loaded = DialogueAnalyzer.load(path)
        except cl.CuelearnError:
            continue
        assert " ".join(texts(loaded.analyze(SPOKEN))) == SPOKEN
        n_loaded += 1
    assert 2 < n_loaded < 50


@pytest.mark.parametrize(
    ("licensing", "concepts"), [(True, ("destination", "origin")), (False, ())]
)
def test_an_action_must_license_the_arguments(grammar, licensing, concepts, tmp_path):
    def turn(text, act, *slots):
        actions = [{"act": act, "slot": slot} for slot in slots]
        return {"utterance": text, "frames": [{"actions": actions}]}

    turns = [turn("fine", "AFFIRM", "")] * 5 + [turn("to Oslo", "INFORM", "destination")] * 3
    turns.append(turn("from Cork to Oslo", "INFORM", "origin", "destination"))
    analyzer = DialogueAnalyzer(grammar, learner=cl.MajorityClassifier(), licensing=licensing)
    analyzer.fit({"dialogue_id": "1", "turns": turns}).save(tmp_path / "a.json")
    for each in (analyzer, DialogueAnalyzer.load(tmp_path / "a.json")):
        assert each.analyze("from Oslo to Cork")[0].concepts == concepts
        assert each.analyze("to Cork")[0].concepts == concepts[:1]  # the more probable of two
        assert each.analyze("on Monday")[0].speech_act == "AFFIRM"  # nothing licenses a date


def test_a_file_of_format_1_has_no_licenses(trains, grammar, tmp_path):
    analyzer = DialogueAnalyzer(grammar, learner=cl.MajorityClassifier(), licensing=False)
    analyzer.fit(trains).save(path := tmp_path / "a.json")
    saved = json.loads(path.read_text("utf-8")) | {"version": 1}
    del saved["licenses"]
    path.write_text(json.dumps(saved), "utf-8")
    assert DialogueAnalyzer.load(path).analyze(SPOKEN) == analyzer.analyze(SPOKEN)
