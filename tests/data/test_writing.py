import csv
import shutil
import subprocess
from unicodedata import is_normalized

import pytest
from hypothesis import given, strategies as st

from cuelearn import CuelearnWarning, DataError, Dataset, read_dataset, write_arff
from cuelearn.data import as_text_cell, write_csv
from tests.data.helpers import WEKA, contents, tables

ODD = ["?", "", " ", "{a", "it's", '"', "a\\b", "5%", "a,b", "\n", "\t", "\r", "ŋ", "1", "@data"]
VALUES = st.sampled_from([*ODD, "true", "FALSE", "e\u0301", "\ufeff"]) | st.text(max_size=3)
# Reading composes the accents of names.
NAMES = VALUES.filter(lambda name: is_normalized("NFC", name) and name not in ("y", "g", "w"))


@given(tables(VALUES), NAMES)
def test_arff_reads_back_identically(tmp_path_factory, table, name):
    table[name] = table.pop("word")
    data = Dataset.from_table(
        table, target="y", group="g", text="tokens", ignore="w", sample_weight=table["w"]
    )
    path = tmp_path_factory.getbasetemp() / "written.arff"
    write_arff(data, path)
    assert contents(read_dataset(path)) == contents(data)


@pytest.mark.parametrize("labels", [[1, 2], [True, False], [("a", 1), ("b", 2)], [1, "1"]])
def test_arff_keeps_the_type_of_labels(tmp_path, labels):
    data = Dataset.from_table({"x": [1, 2]}, labels)
    write_arff(data, tmp_path / "t.arff")
    for schema in (None, data.schema):
        assert contents(read_dataset(tmp_path / "t.arff", schema=schema)) == contents(data)


def test_arff_keeps_metadata_and_order(read, tmp_path):
    (tmp_path / "t.names").write_text("a, b.\nid: label.\nx: [ordered] low, high.\n")
    data = read("p, high, a\nq, low, b\n", "t.data").grouped_by("id")
    write_arff(data, tmp_path / "t.arff")
    back = read_dataset(tmp_path / "t.arff")
    assert contents(back) == contents(data) and back.metadata["id"].tolist() == ["p", "q"]


def test_arff_keeps_declared_values(read, tmp_path):
    text = "@relation t\n\n@attribute x numeric\n@attribute y {b,a,unused}\n\n@data\n1,a\n?,b,{2}\n"
    write_arff(read(text, "t.arff"), tmp_path / "t.arff")
    assert (tmp_path / "t.arff").read_text() == text


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")
def test_weka_reads_the_same_values(tmp_path):
    n = len(ODD)
    columns = {"odd name": ODD, "size": [1e-7, None, *range(n - 2)], "none": [None] * n}
    columns["said"] = [[word] for word in ODD]
    data = Dataset.from_table(columns, [1, 2, 3] * (n // 3), sample_weight=[2] + [1] * (n - 1))
    write_arff(data, tmp_path / "ours.arff")
    command = ["java", "-Dfile.encoding=UTF-8", "-cp", WEKA, "weka.filters.AllFilter"]
    files = ["-i", tmp_path / "ours.arff", "-o", tmp_path / "theirs.arff"]
    subprocess.run([*command, *files], check=True, capture_output=True)
    with pytest.warns(CuelearnWarning, match="unique"):
        theirs = read_dataset(tmp_path / "theirs.arff")
    assert [record["odd name"] for record in theirs.records()] == ODD
    assert [record["size"] for record in theirs.records()][1:4] == [None, 0, 1]
    assert list(theirs.labels) == ["1", "2", "3"] * (n // 3)


def test_labels_and_a_feature_cannot_share_a_name(tmp_path):
    with pytest.raises(DataError, match="named 'class'"):
        write_arff(Dataset.from_table({"class": [1]}, ["a"]), tmp_path / "t.arff")
    assert not list(tmp_path.iterdir())


def test_csv_has_plain_numbers_and_no_formulas(tmp_path):
    table = {"=x": [-1.0, 0.1, None], "w": ["=1+1", "a,b", None], "y": [True, False, True]}
    write_csv(Dataset.from_table(table, target="y"), tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [
        ["'=x", "w", "y"],
        ["-1", "'=1+1", "true"],
        ["0.1", "a,b", "false"],
        ["", "", "true"],
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
def test_csv_reads_back_the_same(tmp_path, name):
    words = ["-ing", "'-ing", "'=a,b", "''@U", "@U", "@", "?", "NA", "#N/A", " ", '"', "a\nb", None]
    table = {"-w": words * 2, "n": [1.234, 250] * 13, "said": ["So, it is.", "Is It so?"] * 13}
    data = Dataset.from_table(table, ["=yes", "NA"] * 13)
    write_csv(data, tmp_path / name)
    assert contents(read_dataset(tmp_path / name, nominal="-w")) == contents(data)


def test_an_apostrophe_that_another_tool_wrote_is_part_of_the_value(read):
    for content in ("w,y\n'@U,a\n", '"w","y"\n"\'@U","a"\n'):
        assert read(content).records() == [{"w": "'@U"}]


@pytest.mark.parametrize(
    "cell", ["=A1", "+A1", "-1+A1", "@SUM(A1)", "\t=A1", "\r1", " =A1", "＝A1", "@U", "=1", "-(1)"]
)
def test_a_formula_becomes_text(cell):
    assert as_text_cell(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell", ["a=b", "-1.5", "+1e-3", "-", "", -2, "@", "=", "@:", "--", "-1,5"]
)
def test_other_cells_are_kept(cell):
    assert as_text_cell(cell) == str(cell)
