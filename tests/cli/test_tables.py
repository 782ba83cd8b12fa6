import csv
import gzip
import io
import re
import shlex
from pathlib import Path

import pytest

import cuelearn as cl
from cuelearn.cli import _commands, _outputs


def columns(text):
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def test_the_flags_reach_fitting_and_predicting(run):
    Path("t.data").write_text('" 1 a\n? 1 b\n' * 10 + "so 1 -\n")
    flags = ["--no-header", "--no-quoting", "--missing=-"]
    run("fit", "t.data", *flags, "--unlabelled", "skip", "--save", "m.json", warning="1 of 21")
    printed = run("predict", "m.json", "t.data", *flags[:2], "--no-probabilities")
    assert printed.split()[1:5] == list("abab")
    assert run("explain", "m.json", "x0=?").startswith("b ")


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        ('w,y\n"So" he said,a\n', "--no-quoting"),
        ("d,y\n01/02/2020,a\n", "--date-order 'dmy'"),
        ("1.5,a\n2.5,a\n3.5,b\n", "--header"),
        ("x,y\n1,a\n2,\n", "--unlabelled 'skip'"),
        ("x,y\n1,a\n-,b\n2,a\n", "--missing '-' --missing '?'"),
        ("a,a,b\n1,2,3\n", "--no-header"),
    ],
)
def test_a_message_names_the_flag(fail, content, flag):
    Path("t.csv").write_text(content)
    assert flag in fail("fit", "t.csv")


@pytest.mark.parametrize(
    "command", ["recount m.txt t.csv", "diff m.txt m.txt t.csv", "evaluate t.csv --model m.txt"]
)
def test_a_finished_model_can_skip_rows_without_a_label(run, command):
    Path("m.txt").write_text("if x > 1 then a\ndefault b")
    Path("t.csv").write_text("x,y\n1,b\n2,\n3,a\n")
    run(*command.split(), "--target", "y", "--unlabelled", "skip", warning="skipped 1 of 3")


def test_converting_keeps_a_question_mark(run):
    Path("t.csv").write_text("p,y\n?,NA\n.,b\n,b\n")
    run("convert", "t.csv", "t.arff", "--missing", "")
    run("convert", "t.arff", "back.csv")
    for name in ("t.arff", "back.csv"):
        data = cl.read_dataset(name)
        assert ([r["p"] for r in data.records()], data.classes) == (["?", ".", None], ("NA", "b"))


def test_only_formulas_are_guarded_and_exact_output_is_not(run):
    Path("m.txt").write_text('if x > 0 then "@"\ndefault "@U"')
    Path("t.csv").write_text("x\n1\n0\n")
    command = ["predict", "m.txt", "t.csv", "--no-probabilities"]
    assert run(*command).split()[1:] == ["@", "'@U"]
    assert run(*command, "--exact").split()[1:] == ["@", "@U"]


@pytest.mark.parametrize(
    ("read", "saved"), [("names", "data"), ("data", "names"), ("test", "names")]
)
def test_neither_of_c45s_files_is_replaced(fail, read, saved):
    Path("s.names").write_text("a, b.\nx: continuous.\n")
    for name in ("s.data", "s.test"):
        Path(name).write_text("1,a\n")
    assert "would replace" in fail("fit", f"s.{read}", "--save", f"s.{saved}")


def test_a_loop_of_links_and_a_long_label_are_one_line(fail):
    Path("loop.data").symlink_to("loop.data")
    assert "cannot be written" in fail("fit", "cues.csv", "--save", "loop.data")
    assert "cannot be read" in fail("fit", "loop.data")
    assert "cannot be read" in fail("fit", "a" * 5000 + ".data")
    Path("t.csv").write_text(f"x,y\n1,{'9' * 5000}\n2,1\n")
    assert "not classes" in fail("fit", "t.csv")
    Path("m.txt").write_text("if x > 0 then a\ndefault b")
    assert "infinite" in fail("explain", "m.txt", "x=" + "9" * 5000)


def test_windows_of_letters_are_pythons(run):
    Path("lexicon.csv").write_text("word,id,phone\ncat,1,k a t\nat,2,a t\n")
    table = columns(run("windows", "lexicon.csv", "--letters", "word", "--words", "phone"))
    expected = cl.windows(["cat", "at"], pad="_", name="word")
    assert table == {**expected, "id": list("11122"), "phone": list("katat")}
    assert list(table)[-1] == "phone"


def test_windows_of_plain_text_read_back_with_their_punctuation(run):
    Path("t.txt").write_text('so , is it ?\n" no " , it is\n')
    run("windows", "t.txt", "--no-header", "--words", "x0", "-o", "t.csv.gz")
    sentences = map(str.split, Path("t.txt").read_text().splitlines())
    expected = cl.Dataset.from_table(cl.windows(sentences, pad="_", name="x0"))
    assert cl.read_dataset("t.csv.gz", schema=expected.schema).records() == expected.records()


def test_windows_read_back_with_their_signs_numbers_and_dates(run):
    Path("t.csv").write_text("w;pause;day;y\n-ing;0,5;2020-01-31;a\nNA;n/a;2021-01-31;b\n@U;2;;a\n")
    run("windows", "t.csv", "--columns", "w,pause,day", "--width", "1", "-o", "out.csv")
    before, after = cl.read_dataset("t.csv"), cl.read_dataset("out.csv")
    assert after.select(before.feature_names).records() == before.records()
    for name, pad in (("w", "_"), ("pause", None), ("day", None)):
        assert after.column(f"{name}_m1").cells() == [pad, *before.column(name).cells()[:2]]
    assert columns(Path("out.csv").read_text())["w"] == ["'-ing", "", "'@U"]


def test_every_file_that_a_command_names_is_an_input_or_an_output():
    (commands,) = _commands._parser()._subparsers._group_actions
    actions = (action for parser in commands.choices.values() for action in parser._actions)
    files = {a.dest for a in actions if str(a.metavar).startswith(("FILE", "MODEL"))}
    assert files - {*_outputs._INPUTS, *_outputs._OUTPUTS} == {"record"}  # explain writes no file


def test_the_manual_lists_every_command():
    (commands,) = _commands._parser()._subparsers._group_actions
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text("utf-8")
    assert [name for name in commands.choices if f"`{name}`" not in page.partition("##")[0]] == []


def test_a_name_ending_in_gz_is_written_compressed(run):
    run("convert", "cues.csv", "cues.tsv.gz")
    assert gzip.decompress(Path("cues.tsv.gz").read_bytes()).startswith(b"token\t")
    run("fit", "cues.tsv.gz", "--save", "m.json.gz")
    assert run("predict", "m.json.gz", "cues.tsv.gz") == run("predict", "m.json.gz", "cues.csv")


def test_windows_of_rows_stop_at_each_group(run):
    Path("t.csv").write_text("s,w,pause,y\n1,so,0.5,a\n1,?,1,b\n2,no,2,a\n")
    table = columns(run("windows", "t.csv", "--group", "s", "--columns", "w,pause", "--width", "1"))
    assert (table["w_p1"], table["pause_m1"]) == (["", "_", "_"], ["", "0.5", ""])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Pass --letters"),
        ("--letters wrd", "Did you mean 'word'"),
        ("--letters word --words phone", "line 2: 'word' has 3 items, but 'phone' has 2"),
        ("--letters word --width -1", "--width must be"),
    ],
)
def test_a_mistake_in_windows_is_one_line(fail, flags, message):
    Path("t.csv").write_text("word,phone\nthe,D @\n")
    assert message in fail("windows", "t.csv", *flags.split())


def test_windows_keeps_the_unknown_values_of_r_unknown(run):
    Path("r.csv").write_text('"w","y"\n"so",NA\nNA,"a"\n')
    assert run("windows", "r.csv", "--columns", "w", "--width", "0") == "w,y\nso,\n,a\n"


@pytest.mark.parametrize("mark", ["--none--", "--", "-inf", "-", "n, a"])
def test_the_flags_that_a_message_suggests_can_be_pasted(run, fail, mark):
    Path("t.csv").write_text(f'"f0, Hz",y\n1,a\n"{mark}",b\n2,a\n')
    advice = re.findall(r"pass (--.*?')\.", fail("convert", "t.csv", "t.arff"))
    assert len(advice) == 2
    for flags in advice:
        run("convert", "t.csv", "t.arff", *shlex.split(flags))


def test_two_hyphens_can_be_the_value_of_a_flag(run):
    Path("t.csv").write_text("w\nso\n--\n")
    flags = ["--columns", "w", "--width", "1", "--missing=--", "--pad=--"]
    assert run("windows", "t.csv", *flags) == "w,w_m1,w_p1\nso,--,\n,so,--\n"


def test_the_help_groups_the_commands_by_task(run):
    groups = {part.partition(":")[0]: part.split() for part in run("--help").split("\n\n")}
    assert {"fit", "compare"} <= set(groups["Learn and evaluate"])
    assert {"predict", "export"} <= set(groups["Use, change and ship a model"])
    assert run("fit", "--help").startswith("usage: cuelearn fit ")
