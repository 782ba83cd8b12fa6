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


@pytest.mark.slow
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
    Path("lines.csv").write_text("Left,Node,Right,Use\nit rained,so,we left,DM\n")
    assert "--left, --node, --right" in fail("study", "cue-phrases", "lines.csv")
    assert "needs --left" in fail("study", "cue-phrases", "lines.csv", "--node", "Node")
    assert "for one table" in fail("study", "cue-phrases", ".", "--label", "Use")
    assert "absent.txt: cannot be read" in fail(
        "study", "cue-phrases", ".", "--lexicon", "absent.txt"
    )


def test_a_lexicon_is_a_file_or_a_list(run):
    Path("a.txt").write_text("Donc, parce qu'il pleut")
    Path("cues").write_text("donc\n\nparce que\n")
    Path("m").write_text("default discourse")
    printed = run("tag", "a.txt", "--model", "m", "--lexicon", "cues")
    assert [line.split(",")[0] for line in printed.splitlines()] == ["token", "Donc", "parce qu'"]
    assert run("tag", "a.txt", "--model", "m", "--lexicon", "donc,parce que") == printed
    ssml = run("tag", "a.txt", "--model", "m", "--only", "donc", "--ssml", "--language", "fr")
    assert 'lang="fr"' in ssml and ssml.count("<prosody") == 1


@pytest.mark.slow
def test_a_study_of_a_concordance_takes_its_columns_and_labels(run):
    rows = [
        f"{text};it rained,;so;we left;DM\n{text};it was;so;cold and wet;nonDM" for text in "aab"
    ]
    Path("lines.csv").write_text("\n".join(["Text;Left;Node;Right;Use", *rows]))
    flags = "--left Left --node Node --right Right --label Use --document Text"
    labels = "DM=discourse,nonDM=sentential"
    printed = run("study", "cue-phrases", "lines.csv", *flags.split(), "--labels", labels)
    assert "6 cue phrases in 2 documents: 3 discourse, 3 sentential." in printed
    assert re.search(r"All cue phrases +manual textual +100.0%", printed)


def test_a_study_of_a_coded_table_takes_its_columns(run):
    Path("coded.csv").write_text(
        "use,text,pause\n" + "DM,a,long\nno,a,none\nDM,b,long\nno,b,none\n" * 3
    )
    printed = run("study", "cue-phrases", "coded.csv", "--target", "use", "--group", "text")
    assert "12 cue phrases in 2 documents: 6 DM, 6 no." in printed


def test_a_study_of_conllu_takes_its_labels_from_a_key(run, fail):
    for name in "ab":
        rows = (
            f"{n}\t{word}" + "\t_" * 7 + f"\tUse={word}\n" for n, word in ((1, "so"), (2, "or"))
        )
        Path(f"{name}.conllu").write_text("".join(rows))
    study = ("study", "cue-phrases", "a.conllu", "b.conllu")
    assert "4 cue phrases in 2 documents: 2 so, 2 or." in run(*study, "--label", "Use")
    assert "column with --label" in fail(*study)
    assert "--ignore is not for CoNLL-U" in fail(*study, "--label", "Use", "--ignore", "x")


def test_a_study_of_conllu_takes_a_default_label_and_fields(run):
    for name in "ab":
        rows = ["1\tso\t_\t_\t_\t_\t0\tcc\t_\tUse=DM", "2\tso\t_\t_\t_\t_\t1\tadvmod\t_\t_"]
        Path(f"{name}.conllu").write_text("\n".join(rows))
    flags = "--label Use --default no --features DEPREL"
    printed = run("study", "cue-phrases", "a.conllu", "b.conllu", *flags.split())
    assert "2 DM, 2 no." in printed and "\nDEPREL+ " in printed


def test_a_study_of_textgrids_takes_their_tiers(run, fail):
    def tier(name, first, second):
        return f'"IntervalTier"\n"{name}"\n0\n3\n2\n0\n1\n"{first}"\n2\n3\n"{second}"\n'

    Path("grids").mkdir()
    for name in "ab":
        head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n2\n'
        tiers = tier("text", "so", "so") + tier("coding", "dm", "no")
        Path(f"grids/{name}.TextGrid").write_text(head + tiers)
    study = ("study", "cue-phrases", "grids", "--label", "coding")
    printed = run(*study, "--words", "text")
    assert "2 dm, 2 no." in printed and "\npause_after " in printed
    assert "no tier 'words'" in fail(*study)


def test_a_concordance_takes_its_notation_and_two_spellings_on_request(run, fail):
    Path("lines.csv").write_text("L,N,R,Use\n" + "Mr.,so,x,DM\nsaid,so,x,dm\n" * 2)
    study = [
        "study",
        "cue-phrases",
        "lines.csv",
        *["--left", "L", "--node", "N", "--right", "R", "--label", "Use"],
    ]
    assert "--nominal 'Use'" in fail(*study)
    constant = "tell nothing: preceding_cue, succeeding_cue, preceding_orthography"
    assert constant in run(*study, "--nominal", "Use", "--tokenized")
