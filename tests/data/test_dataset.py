import pickle
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cuelearn import DataError, Dataset
from cuelearn.data import factorize
from tests.data.helpers import contents, tables


def test_kinds_follow_the_types_of_the_cells():
    data = Dataset.from_table(
        {
            "word": ["b", None, "a"],
            "flag": [True, False, float("nan")],
            "size": [1, Decimal("2.5"), None],
            "tokens": [["So", "now"], None, []],
            "said": ["Well, now!", "", None],
            "code": [3.0, 1, None],
        },
        ["y", "x", "y"],
        nominal="code",
        text=["said"],
    )
    assert [(feature.kind, feature.values) for feature in data.schema.features] == [
        ("nominal", ("a", "b")),
        ("nominal", (False, True)),
        ("numeric", ()),
        ("text", ()),
        ("text", ()),
        ("nominal", (1, 3)),
    ]
    assert [list(record.values()) for record in data.records()] == [
        ["b", True, 1.0, ["So", "now"], ["well", ",", "now", "!"], 3],
        [None, False, 2.5, None, [], 1],
        ["a", None, None, [], None, None],
    ]
    assert data.classes == ("x", "y")


def test_the_empty_string_and_na_are_values():
    data = Dataset.from_table({"mark": ["", "NA", "?", None]})
    assert data.schema.features[0].values == ("", "?", "NA")


@pytest.mark.parametrize(
    "labels", [[2, 1], [True, False], ["b", "a\0"], [("a", 1), ("b", 2)], [1, "1"], [2**70, 1]]
)
def test_labels_keep_their_type(labels):
    assert repr(Dataset.from_table({"x": [1, 2]}, labels).labels.tolist()) == repr(labels)


def test_target_group_and_ignored_columns_are_not_features():
    when = np.array(["2020-01-01", "2020-01-02"], dtype="datetime64[D]")
    table = {"when": when, "x": [1, 2], "call": [7, 8], "y": ["a", "b"]}
    data = Dataset.from_table(table, target="y", group="call", ignore="when", nominal=None)
    assert data.feature_names == ("x",)
    assert (data.schema.target.name, data.groups.tolist()) == ("y", [7, 8])


def test_rows_records_and_arrays_equal_columns():
    rows = [[1, "a"], [float("nan"), "b"]]
    expected = contents(Dataset.from_table({"x0": [1, None], "x1": ["a", "b"]}))
    for table in (
        rows,
        iter(rows),
        np.array(rows, dtype=object),
        [{"x0": 1, "x1": "a"}, {"x1": "b", "x0": None}],
        [namedtuple("Row", "x0 x1")(*row) for row in rows],
        np.array(list(map(tuple, rows)), dtype=[("x0", "f4"), ("x1", "U3")]),
        {"x0": np.ma.array([1, 5], mask=[0, 1]), "x1": np.array(["a", "-", "b"])[::2]},
    ):
        assert contents(Dataset.from_table(table)) == expected


def test_a_masked_cell_is_missing():
    assert Dataset.from_table({"x": ["a", np.ma.masked]}).records() == [{"x": "a"}, {"x": None}]


def test_the_data_do_not_share_the_callers_arrays():
    numbers, weights = np.array([1.0, 2.0]), np.array([1.0, 3.0])
    data = Dataset.from_table({"x": numbers}, ["a", "b"], sample_weight=weights)
    numbers[0] = weights[0] = data.weights[0] = 9
    assert (data.records()[0], data.weights[0]) == ({"x": 1.0}, 1.0)


@given(tables(), st.data())
def test_taking_rows_equals_encoding_those_rows(table, draw):
    def encoded(columns):
        return Dataset.from_table(
            columns,
            target="y",
            group="g",
            nominal=["word", "flag"],
            text=["tokens"],
            ignore=["w"],
            sample_weight=columns["w"],
        )

    data = encoded(table)
    for _ in range(2):
        rows = draw.draw(st.lists(st.integers(-len(data), len(data) - 1), min_size=1))
        table = {name: cells[rows] for name, cells in table.items()}
        data, expected = data.take(rows), encoded(table)
        assert contents(data) == contents(expected)
        assert data.column("tokens").words == expected.column("tokens").words
        ranking, numbers = data.column("size").ranking, table["size"]
        assert ranking.levels.tolist() == sorted(set(numbers[~np.isnan(numbers)]))
        np.testing.assert_array_equal(np.append(ranking.levels, np.nan)[ranking.codes], numbers)
    assert contents(pickle.loads(pickle.dumps(data))) == contents(data)


def test_rows_can_be_a_mask_a_slice_or_none_at_all():
    data = Dataset.from_table({"x": [1, 2, 3]}, list("abc"))
    assert data.take([True, False, True]).classes == ("a", "c")
    assert data.take(slice(1, None)).classes == data.take(range(1, 3)).classes == ("b", "c")
    assert data.take([]).records() == []


def test_select_orders_features_and_keeps_labels():
    data = Dataset.from_table({"a": [1], "b": [2], "c": [3]}, ["y"])
    assert data.select(["c", "a", "c"]).feature_names == ("c", "a")
    assert (data.select([]).records(), data.select("b").classes) == ([{}], ("y",))


def test_hashed_strings_survive_collisions():
    words = np.array([f"w{number % 70_000}é" for number in range(100_000)])
    found, codes = factorize("word", words)
    assert len(found) == 70_000
    assert (np.array(found)[codes] == words).all()


X = {"x": [1, 2]}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("cues.csv", {}, "Use read_dataset"),
        (3, {}, "Expected a table"),
        ([1, 2], {}, "Reshape your data"),
        (np.zeros(3), {}, "2-D table"),
        ([[1, 2], [3]], {}, "Row 1 has 1 values"),
        ([{"a": 1}, [2]], {}, "Record 1"),
        ([{"pos": 1}, {"pso": 2}], {}, "Record 1 has no key 'pos'"),
        ({"a": [1], "b": [1, 2]}, {}, "'b' has 2 rows"),
        ({"a": 1}, {}, "predict_one"),
        ({"a": iter([1])}, {}, "iterator"),
        ({1: [1], "1": [2]}, {}, "Two columns"),
        ({"a": np.zeros((2, 2))}, {}, "one column"),
        ({"a": [1, 2, "three"]}, {}, "has 'three'"),
        ({"a": [1, True]}, {}, "numbers and booleans"),
        ({"a": [1.0, np.inf]}, {}, "infinite"),
        ({"a": [10**400]}, {}, "infinite"),
        ({"a": [1j]}, {}, "not a number"),
        ({"a": np.array([1j])}, {}, "Complex"),
        ({"a": [b"bytes"]}, {}, "bytes"),
        ({"a": [{}]}, {}, "dict"),
        ({"a": [["a"], [1]]}, {}, "list of strings"),
        ({"a": np.array([1], dtype="timedelta64[s]")}, {}, "durations"),
        ({"a": [np.timedelta64(1, "ns")]}, {}, "not a number"),
        (X, {"target": "X"}, "Did you mean 'x'"),
        (X, {"nominal": 3}, "nominal: there is no column 3"),
        (X, {"nominal": "x", "text": "x"}, "both"),
        (X, {"y": "ab"}, "one label for each row"),
        (X, {"y": ["a"]}, "2 rows but 1 labels"),
        (X, {"y": ["a", None]}, "label of row 1 is missing"),
        (X, {"y": [0.5, 1.0]}, "continuous"),
        (X, {"y": [1, 2], "target": "x"}, "not both"),
        (X, {"group": [1, None]}, "group of row 1"),
        (X, {"group": [1]}, "1 group ids"),
        (X, {"sample_weight": [1]}, "1 values"),
        (X, {"sample_weight": [1, -1]}, "0 or more"),
        (X, {"sample_weight": [1, None]}, "0 or more"),
    ],
)
def test_bad_tables_are_refused(table, options, message):
    with pytest.raises(DataError, match=message):
        Dataset.from_table(table, **options)


@pytest.mark.parametrize("rows", [[2], [-3], [0.5], [True], [[0], [0, 1]], 0, "a"])
def test_bad_rows_are_refused(rows):
    with pytest.raises(DataError, match=r"no row|whole numbers"):
        Dataset.from_table(X).take(rows)


@pytest.mark.parametrize("names", ["z", [0], [["x"]]])
def test_bad_features_are_refused(names):
    with pytest.raises(DataError, match="no feature"):
        Dataset.from_table(X).select(names)


@pytest.mark.parametrize("table", [[np.array(1)], {"x": [np.array(1)]}])
def test_an_array_without_dimensions_is_neither_a_row_nor_a_text(table):
    with pytest.raises(DataError, match=r"array\(1\)"):
        Dataset.from_table(table)
