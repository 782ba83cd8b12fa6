"""A spreadsheet as a linguist keeps it: ids, decimal commas, uncoded rows and comments."""

import csv
import io

import pytest

READ = ("coded.csv", "--target", "Funktion", "--unlabelled", "skip", "--ignore", "Nr,Kommentar")
SKIPPED = "skipped 2 of 40 rows"


@pytest.fixture(autouse=True)
def coded(folder):
    lines = ["Nr;Position;Pause;Funktion;Kommentar"]
    for n in range(1, 41):
        label = "" if n in (2, 3) else "DM" if n % 2 or n == 30 else "nonDM"
        position = "initial" if n % 2 else "medial"
        lines.append(f"K{n};{position};{n // 4},{n % 4 * 25};{label};{'unsicher' * (n == 7)}")
    (folder / "coded.csv").write_text("\n".join(lines))


def test_a_last_column_of_comments_is_not_taken_for_lost_labels(fail, run):
    assert "name it as --target" in fail("fit", "coded.csv", "--ignore", "Nr")
    assert "--target" not in fail("fit", "coded.csv", "--ignore", "Nr,Kommentar")
    flags = "--ignore", "Nr", "--unlabelled", "skip", "--learner", "majority"
    assert "name it as --target" in fail("fit", "coded.csv", *flags)


def test_rows_keep_the_files_numbers_when_some_are_skipped(run):
    def numbers(*flags):
        printed = run("evaluate", *READ, "--learner", "tree", *flags, warning=SKIPPED)
        return [int(row["row"]) for row in csv.DictReader(io.StringIO(printed))]

    assert numbers("--mistakes", "--format", "csv") == [30]
    assert numbers("--probabilities") == [1, *range(4, 41)]


def test_metadata_of_numbers_can_be_cut_into_ranges(run):
    flags = "--metadata", "Pause", "--errors-by", "Pause", "--bins", "2"
    printed = run("evaluate", *READ, *flags, warning=SKIPPED)
    assert "0.25 to 5.25" in printed and "5.5 to 10" in printed


def test_columns_that_a_command_does_not_use_are_not_checked(run, fail, folder):
    with (folder / "coded.csv").open("a") as file:
        file.write("\nK41;initial;lang;DM;")
    assert "chi-squared" in run("crosstab", "coded.csv", "Position", "Funktion")
    assert "no label in common" in fail("agreement", "coded.csv", "--coders", "Position,Funktion")
    assert "Did you mean 'Position'" in fail("crosstab", "coded.csv", "Positon", "Funktion")


def test_a_study_can_skip_uncoded_rows(run):
    assert "38 " in run("study", "cue-phrases", *READ, warning=SKIPPED)


def test_a_typed_decimal_comma_is_read_unless_it_may_separate_thousands(run, fail, folder):
    (folder / "model.txt").write_text("if Pause > 0.5 then DM\ndefault nonDM")
    assert run("explain", "model.txt", "Pause=0,7").startswith("DM")
    assert "--decimal ','" in fail("explain", "model.txt", "Pause=1,200")


@pytest.mark.parametrize("output", ["-o table.docx", "-o table.pdf", "--report page.png"])
def test_text_is_not_written_under_the_name_of_another_format(fail, output):
    assert "the output is text" in fail("evaluate", "cues.csv", *output.split())


def test_plain_text_is_not_written_to_a_file_named_as_a_page(fail):
    assert "--report" in fail("evaluate", "cues.csv", "--learner", "tree", "-o", "page.html")


@pytest.mark.parametrize("name", ["corpus/part/a.conllu", "corpus/new.txt", "link"])
def test_a_report_cannot_replace_or_join_a_folders_corpus(fail, folder, name):
    (text := folder / "corpus/part/a.conllu").parent.mkdir(parents=True)
    text.write_text("# kept")
    (folder / "link").symlink_to(text)
    assert "file of the corpus" in fail("study", "cue-phrases", "corpus", "--report", name)
    assert text.read_text() == "# kept"


def test_a_page_may_stand_beside_its_corpus(fail, folder):
    (folder / "corpus").mkdir()
    assert "holds no" in fail("study", "cue-phrases", "corpus", "--report", "corpus/page.html")
