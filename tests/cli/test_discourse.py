import csv
import io
import re
from pathlib import Path

import pytest

from cuelearn import discourse

TEXT = "Now, déjà vu.\r\n\r\nSo it is cold and wet now."


def test_offsets_point_into_the_file(run):
    Path("a.txt").write_bytes(TEXT.encode())
    rows = list(csv.DictReader(io.StringIO(run("tag", "a.txt"))))
    assert [TEXT[int(row["start"]) : int(row["end"])] for row in rows] == [
        "Now",
        "So",
        "and",
        "now",
    ]
    assert [row["usage"] for row in rows] == [cue.usage for cue in discourse.tag_cues(TEXT)]


def test_several_files_are_named_and_a_model_may_be_hand_written(run):
    for name, text in {
        "a": "And so",
        "b": "",
        "c": "so",
        "m": "if token = so then discourse\ndefault sentential",
    }.items():
        Path(name).write_text(text)
    assert run("tag", "a", "b", "c", "--model", "m").splitlines() == [
        "file,token,start,end,usage,confidence",
        "a,And,0,3,sentential,1.000",
        "a,so,4,6,discourse,1.000",
        "c,so,0,2,discourse,1.000",
    ]


def test_ssml_is_one_document(run):
    Path("a.txt").write_bytes(TEXT.encode("cp1252"))
    printed = run("tag", "--ssml", "a.txt", "a.txt", "--encoding", "cp1252")
    assert printed == discourse.to_ssml(f"{TEXT}\n\n{TEXT}") + "\n"


def test_a_study_prints_its_tables_and_writes_its_report(run):
    pytest.importorskip("matplotlib")
    Path("disfluency").write_text("A.1: {C And } cats and dogs. /\nB.2: {C But } it is. /\n" * 2)
    printed = run(
        "study", "cue-phrases", ".", "--report", "page.html", "--seed", "1", "--jobs", "1"
    )
    assert "6 cue phrases in 2 documents: 4 discourse, 2 sentential." in printed
    assert re.search(r"All cue phrases +manual textual +100.0%", printed)
    assert "<h2>Summary</h2>" in Path("page.html").read_text("utf-8")


def test_a_study_names_what_is_wrong(fail):
    assert "Did you mean 'conjunctions'" in fail("study", "conjunction", ".")
    assert "holds no .conllu file" in fail("study", "conjunctions", ".")
    assert "cues.csv, line 1: expected a Switchboard turn" in fail(
        "study", "cue-phrases", "cues.csv"
    )
