import pickle

import pytest

from cuelearn import DataError, Dataset, read_dataset

TABLE = {"who": ["A", "B", "A"], "age": [30, None, 30], "x": [1, 2, 3], "y": ["a", "b", "b"]}


def listed(data):
    return {name: cells.tolist() for name, cells in data.metadata.items()}


def test_metadata_follow_the_rows_and_are_never_features():
    data = Dataset.from_table(TABLE, target="y", metadata=["who", "age"])
    assert data.feature_names == ("x",)
    part = pickle.loads(pickle.dumps(data.take([1, 0]).select([])))
    assert listed(part) == {"who": ["B", "A"], "age": [None, 30]}


def test_metadata_can_be_the_groups():
    data = Dataset.from_table({"x": [1, 2, 3]}, metadata={"who": TABLE["who"]}, group="who")
    assert data.groups.tolist() == TABLE["who"]
    data = Dataset.from_table(TABLE, target="y", metadata=["who", "age"])
    assert data.grouped_by("who").groups.tolist() == TABLE["who"]
    assert data.grouped_by("age").groups[1] == "(row 1)"
    with pytest.raises(DataError, match="Did you mean 'who'"):
        data.grouped_by("woh")


def test_metadata_of_another_length_are_refused():
    with pytest.raises(DataError, match="3 rows but 1 values of 'who'"):
        Dataset.from_table({"x": [1, 2, 3]}, metadata={"who": ["A"]})


def test_a_file_has_metadata(tmp_path):
    (tmp_path / "t.csv").write_text("x,y,who\n1,a,A\n2,b,\n")
    data = read_dataset(tmp_path / "t.csv", metadata="who")
    assert (data.feature_names, data.classes) == (("x",), ("a", "b"))
    assert listed(data) == {"who": ["A", None]}


@pytest.mark.parametrize("arguments", [(TABLE, TABLE["y"]), (TABLE,), ("cues.csv",), ([[1]], 1)])
def test_the_constructor_says_what_to_call(arguments):
    with pytest.raises(DataError, match=r"Dataset.from_table\(X, y\)"):
        Dataset(*arguments)
    with pytest.raises(DataError, match=r"Dataset.from_table\(X, y\)"):
        Dataset(X=[[1]], y=["a"])


def test_a_row_without_a_group_is_a_group_of_its_own(tmp_path):
    (path := tmp_path / "mixed.csv").write_text("who,x,y\n7,1,a\n,2,b\n7,3,a\n,4,b\n")
    table = {"who": [7, None, 7, None], "x": [1, 2, 3, 4], "y": list("abab")}
    for data in (
        read_dataset(path, group="who"),
        Dataset.from_table(table, target="y", group="who"),
        Dataset.from_table(table, target="y", metadata=["who"]).grouped_by("who"),
    ):
        assert data.groups.tolist() == ["7", "(row 1)", "7", "(row 3)"]
    path.write_text("who,x,y\nann,1,a\n,2,b\nbo,3,a\n,4,b\n")  # ids only at the top of each block
    with pytest.raises(DataError, match="line 3: the group id"):
        read_dataset(path, group="who")
