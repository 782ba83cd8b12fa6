"""From a lexicon to a model, and from words to phones."""

from pathlib import Path

import pytest

import cuelearn as cl
from tests.sequences import lexicon

FIT = ("fit", "lexicon.txt", "--sequences", "letters", "--reverse", "--save", "model.json")


@pytest.fixture(autouse=True)
def entries(folder):
    words, phones = lexicon(300)
    entries = {word: own for word, own in zip(words, phones, strict=True) if own}
    lines = [f"{word} {' '.join(own)}\r\n" for word, own in entries.items()]
    Path("lexicon.txt").write_text("".join(lines), "utf-8")
    Path("words.txt").write_text("knox\n\nété\n", "utf-8")
    return list(entries), list(entries.values())


def test_a_lexicon_gives_the_model_that_python_does(run, entries):
    Path("model.txt").write_text(run(*FIT), "utf-8")
    expected = cl.SequenceClassifier(align=True, reverse=True).fit(*entries).model_
    assert cl.load_model("model.json") == expected
    for model in ("model.json", "model.txt"):
        assert run("predict", model, "words.txt") == "knox\tn o1 k s\nété\te j t e j\n"
    assert "letter_p1 = n" in run("explain", "model.json", "kn")


def test_patch_diff_and_evaluate(run):
    run(*FIT)
    Path("patch.txt").write_text("knox k n o1 k s\n")
    run("patch", "model.json", "patch.txt", "--save", "new.json")
    assert "1 of 2 rows changed" in run("diff", "model.json", "new.json", "words.txt")
    assert "1 mended, 0 broken" in run("diff", "model.json", "new.json", "patch.txt")
    mistakes = ("--mistakes", "--format", "csv")
    listed = "row,sequence,true,predicted\n0,knox,k n o1 k s,n o1 k s\n"
    assert run("evaluate", "patch.txt", "--model", "model.json", *mistakes) == listed
    assert run("evaluate", *FIT[1:5], "--test", "patch.txt", *mistakes) == listed
    assert "on 2 folds" in run("evaluate", *FIT[1:5], "--folds", "2")


def test_sentences(run):
    Path("tagged.txt").write_text("the cat\tD N\n" * 10)
    Path("new.txt").write_text("the cat\n")
    run("fit", "tagged.txt", "--sequences", "words", "--save", "model.json")
    assert run("predict", "model.json", "new.txt") == "the cat\tD N\n"


def test_a_line_with_a_space_is_never_cut_short(run, fail):
    Path("new.txt").write_text("ta tab\n")
    run(*FIT)
    assert "line 1" in fail("predict", "model.json", "new.txt")
    Path("lexicon.txt").write_text("ta ba\tt a b a\n")
    run(*FIT)
    assert run("predict", "model.json", "new.txt") == "ta tab\tt a t a b\n"


def test_slips_are_refused(fail):
    assert "--width needs --sequences" in fail("fit", "cues.csv", "--width", "2")
    assert "--target is for a table" in fail(*FIT, "--target", "x")
    assert "pass --align" in fail(*FIT, "--no-align")
    assert "line 1" in fail("fit", "words.txt", "--sequences", "letters")
    assert "--importance" in fail("evaluate", *FIT[1:5], "--importance")
    Path("lexicon.txt").write_text("at\ta t\t120\n")
    assert "more columns" in fail(*FIT)


def test_cmudicts_comments_and_numbered_entries_are_no_letters(run):
    Path("plain.txt").write_text("ab x y\nba y x\nab x z\n" * 3)
    Path("cmu.txt").write_text(";;; a note\n" + "ab  x y # a name\nba  y x\nab(2)  x z\n" * 3)
    plain, cmu = (run("fit", name, "--sequences", "letters") for name in ("plain.txt", "cmu.txt"))
    assert cmu == plain


def test_a_comment_after_a_patched_word_is_no_label():
    speller = cl.SequenceClassifier(align=True).fit(["ab", "ba"], [["x", "y"], ["y", "x"]])
    patched = cl.patch_model(speller, "aa z x  # irregular", new_classes=True)
    assert patched.predict(["aa"]) == [["z", "x"]]
