import gzip
import json
from collections import Counter

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.discourse import dialogue_act_dataset


def turn(utterance, *frames):
    keys = ("act", "slot", "values")
    frames = [{"actions": [dict(zip(keys, a, strict=True)) for a in frame]} for frame in frames]
    return {"utterance": utterance, "frames": frames}


TURNS = [
    turn(
        "Book a bus to Cork. What's the fare?",
        [("REQUEST", "fare", []), ("INFORM", "to", ["Cork"])],
        [("INFORM_INTENT", "intent", ["BuyTicket"]), ("INFORM", "to", ["Cork"])],
    ),
    turn("Thanks!", [("THANK_YOU", "", [])]),
]


@pytest.fixture
def folder(tmp_path):
    for number in (1, 2):
        dialogue = {"dialogue_id": f"{number}_00000", "turns": TURNS[number - 1 :]}
        (tmp_path / f"dialogues_00{number}.json").write_text(json.dumps([dialogue]), "utf-8")
    (tmp_path / "schema.json").write_text("[{}]", "utf-8")
    return tmp_path


@pytest.mark.parametrize(
    ("target", "first", "thanks"),
    [
        ("speech_act", "INFORM+INFORM_INTENT+REQUEST", "THANK_YOU"),
        ("concepts", "BuyTicket+fare+to", ""),
        ("domain_action", ("INFORM+INFORM_INTENT+REQUEST", "BuyTicket+fare+to"), ("THANK_YOU", "")),
    ],
)
def test_each_turn_is_a_row(folder, target, first, thanks):
    data = dialogue_act_dataset(folder, target=target)
    assert data.labels.tolist() == [first, thanks, thanks]
    assert data.groups.tolist() == ["1_00000", "1_00000", "2_00000"]
    assert data.records()[1] == {"text": ["thanks", "!"]}
    assert len(dialogue_act_dataset([folder / "dialogues_002.json"], target=target)) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("{}", "a list of dialogues"),
        ("[]", "no turns"),
        ('[{"turns": []}]', "dialogue 1: expected 'dialogue_id'"),
        ('[{"dialogue_id": "1", "turns": [{"utterance": "Hi"}]}]', "turn 1: expected 'frames'"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file(tmp_path, content, message):
    (tmp_path / "file.json").write_text(content, "utf-8")
    with pytest.raises(cl.DataError, match=message):
        dialogue_act_dataset(tmp_path / "file.json", target="concepts")


def test_a_file_may_be_zipped_and_hold_one_dialogue(folder):
    dialogue = json.dumps({"dialogue_id": "3", "turns": TURNS})
    (folder / "dialogues_003.json.gz").write_bytes(gzip.compress(dialogue.encode()))
    assert dialogue_act_dataset(folder, target="concepts").groups.tolist()[3:] == ["3", "3"]


def test_a_call_may_have_a_header(tmp_path):
    (path := tmp_path / "call.utt").write_text("TOPIC#: 323\n====\n\nb   A.1 utt1: Okay. /\n")
    assert dialogue_act_dataset(path, target="speech_act").labels.tolist() == ["b"]


def test_a_bad_target(folder):
    with pytest.raises(cl.SettingError, match="'speech_act'"):
        dialogue_act_dataset(folder, target="act")


@pytest.fixture(scope="module")
def actions(shared):
    return dialogue_act_dataset(shared / "data" / "sgd", target="domain_action")


@pytest.mark.slow
def test_the_counts_of_the_corpus(actions):
    acts, concepts = map(Counter, zip(*actions.labels, strict=True))
    assert (len(actions), len(set(actions.groups))) == (9362, 512)
    assert (len(acts), len(concepts), len(actions.classes)) == (33, 450, 728)
    assert (acts["REQUEST"], acts["INFORM"], concepts[""]) == (1557, 1525, 2465)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "whole_action", "least"),
    [
        (cl.BayesClassifier(), True, 0.58),
        (cl.NetworkClassifier(), False, 0.87),
    ],
)
def test_accuracy_on_one_fold(actions, learner, whole_action, least):
    labels = actions.labels.tolist() if whole_action else [act for act, _ in actions.labels]
    tested = np.unique(actions.groups, return_inverse=True)[1] % 10 == 0
    assert cl.cross_validate(learner, actions, labels, folds=[(~tested, tested)]).error < 1 - least


def test_switchboard_has_a_row_for_each_unit_with_words(tmp_path):
    lines = [
        "qy^d A.1 utt1: {F Uh, } [ do, + do ] you <noise> work? / *[[a note]]",
        "x B.2 utt1: <Laughter>.",
        " + A.3 utt1: -- At ((home))? -/",
        "spoke very softly.",
        "",
        "b A.1 utt1: #Uh-huh.# /",
    ]
    (tmp_path / "discourse").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    data = dialogue_act_dataset(tmp_path, target="speech_act")
    said = [" ".join(record["text"]) for record in data.records()]
    assert said == ["uh do do you work", "at home", "uh-huh"]
    assert data.labels.tolist() == ["qy", "+", "b"]
    assert data.groups.tolist() == ["call 0001", "call 0001", "call 0002"]

    (tmp_path / "discourse").write_text(f"{lines[0]}\nB.2 utt1: Yes. /", "utf-8")
    with pytest.raises(cl.DataError, match="line 2: expected a unit"):
        dialogue_act_dataset(tmp_path, target="speech_act")


def test_a_unit_that_runs_over_two_lines_is_refused(tmp_path):
    (tmp_path / "discourse").write_text("sd A.1 utt1: I like\nit. /\nb B.2 utt1: Yes. /")
    with pytest.raises(cl.DataError, match="line 2: this line has no speaker"):
        dialogue_act_dataset(tmp_path, target="speech_act")
