import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
CORPUS, GRAMMAR = str(EXAMPLES / "dialogues_trains.json"), str(EXAMPLES / "trains.grammar")


@pytest.fixture(autouse=True)
def said(folder):
    (folder / "said.txt").write_bytes(b"Hi, I want to go to Oslo\r\n\r\nHow much is it?\r\n")


def records(printed):
    return list(map(json.loads, printed.splitlines()))


def test_parse(run):
    assert records(run("parse", GRAMMAR, "said.txt"))[1] == {
        "line": 1,
        "name": "destination",
        "kind": "argument",
        "start": 17,
        "end": 24,
        "text": "to Oslo",
    }


@pytest.mark.parametrize("learner", ["bayes", "memory"])
def test_fit_and_analyze(run, learner):
    run("fit-analyzer", CORPUS, "--grammar", GRAMMAR, "--learner", learner, "--save", "a.json")
    units = records(run("analyze", "a.json", "said.txt"))
    assert [(unit["line"], unit["speech_act"], unit["concepts"]) for unit in units] == [
        (1, "GREETING", []),
        (1, "INFORM", ["destination"]),
        (3, "REQUEST", ["price"]),
    ]


def test_a_segmenter_takes_the_learners_flags(run, folder):
    turns = (f"b A.{n} utt1: Yes. /\nsd A.{n} utt2: I do. /\n" for n in range(1, 9))
    (folder / "calls.txt").write_text("".join(turns))
    flags = ["--segmenter", "memory", "--k", "2", "--learner", "bayes"]
    run("fit-analyzer", "calls.txt", *flags, "--save", "a.json")
    assert json.loads((folder / "a.json").read_text())["segmenter"]["k"] == 2


def test_a_corpus_in_a_folder_is_not_replaced(fail, folder):
    (copy := folder / "dialogues_1.json").write_bytes(Path(CORPUS).read_bytes())
    assert "part of the corpus" in fail("fit-analyzer", ".", "--save", copy.name)
    assert copy.read_bytes() == Path(CORPUS).read_bytes()


def test_mistakes(fail, folder):
    (folder / "bad.txt").write_text("\nargument a: <a>")
    assert "bad.txt: line 2: 'a' never ends" in fail("parse", "bad.txt", "said.txt")
    assert "would replace" in fail("parse", "bad.txt", "said.txt", "-o", "bad.txt")
    assert "no saved analyzer" in fail("analyze", "cues.csv", "said.txt")
    assert "'memory'" in fail("fit-analyzer", CORPUS, "--segmenter", "memry", "--save", "a.json")


@pytest.mark.parametrize(("flags", "has_licenses"), [([], True), (["--no-licensing"], False)])
def test_licensing_can_be_turned_off(run, folder, flags, has_licenses):
    run(
        "fit-analyzer",
        CORPUS,
        "--grammar",
        GRAMMAR,
        "--learner",
        "bayes",
        *flags,
        "--save",
        "a.json",
    )
    assert bool(json.loads((folder / "a.json").read_text())["licenses"]) == has_licenses
