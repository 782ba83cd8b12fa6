from datetime import date

import numpy as np
import pytest

from cuelearn import CuelearnWarning, DataError, Dataset, Feature, Schema, TreeClassifier
from cuelearn.data import align, cell_reader, with_types_of

NAMED = Dataset.from_table({"pos": ["n", "v"], "size": [1, 2]}, ["a", "b"]).schema
NAMELESS = Dataset.from_table([[1, 2, 3]], ["a"]).schema


def test_columns_match_by_name_and_unseen_values_are_unknown():
    table = {"extra": [object()] * 3, "size": [1, 2, None], "pos": ["v", "adj", None]}
    for given in (table, Dataset.from_table(table, ignore="extra")):
        data = align(given, NAMED, ["pos", "size"])
        assert data.column("pos").codes.tolist() == [1, -1, -1]
        assert data.column("size").cells() == [1, 2, None]


def test_an_open_feature_tells_other_values_from_missing_ones():
    schema = Schema((Feature("pos", "nominal", ("n",), open=True),), NAMED.target)
    column = align({"pos": ["n", "adj", None]}, schema, ["pos"]).column("pos")
    assert column.codes.tolist() == [0, 1, -1]


def test_only_needed_columns_must_be_there():
    assert align({"size": [3]}, NAMED, ["size"]).records() == [{"size": 3.0}]
    assert len(align(Dataset((), 2), NAMED, [])) == len(align([{}, {}], NAMED, [])) == 2
    with pytest.raises(DataError, match=r"no column 'pos'.*Did you mean 'pso'"):
        align({"size": [3], "pso": ["n"]}, NAMED, ["pos"])


def test_columns_without_names_match_by_position():
    assert align([["v", 3]], NAMED, ["size"]).records() == [{"size": 3.0}]
    assert align({"a": [4], "b": [5], "c": [6]}, NAMELESS, ["x1"]).records() == [{"x1": 5.0}]
    swapped = Dataset.from_table({"x1": [1], "x0": [2]}).schema
    assert align([[4, 5]], swapped, ["x1"]).records() == [{"x1": 4.0}]
    with pytest.raises(DataError, match="X has 2 features"):
        align(np.zeros((1, 2)), NAMELESS, ["x0"])


def test_columns_that_are_really_named_x0_and_x1_match_by_name():
    for table in ({"x0": [4], "x1": [5]}, Dataset.from_table({"x0": [4], "x1": [5]})):
        assert align(table, NAMELESS, ["x1"]).records() == [{"x1": 5.0}]


def test_a_word_in_a_numeric_feature_is_refused():
    with pytest.raises(DataError, match="'size' is numeric, but 'big' is not"):
        align({"size": ["big"]}, NAMED, ["size"])


def test_numbers_where_the_model_knows_words_get_a_warning():
    with pytest.warns(CuelearnWarning, match="another type"):
        align({"pos": [0]}, NAMED, ["pos"])


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize(
    ("known", "cell"),
    [
        ("1", 1), ("1", 1.0), ("1.0", 1), ("007", 7), (1, "1"), (1, "1.0"), (0.5, "0,5"),
        (2**60 + 1, str(2**60 + 1)), (True, "TRUE"), ("true", True), ("true", "True"),
        ("là", "la\u0300"), ("la\u0300", "là"), ("so", " so"),
        ("a b", "a\xa0b"), ("(0.0, 2.5]", "(0, 2.5]"),
        ("2022-01-31", date(2022, 1, 31)), ("2022-01-31 00:00:00", np.datetime64("2022-01-31")),
    ],
)  # fmt: skip
def test_a_value_is_found_in_a_record_and_in_a_table_however_a_file_changed_it(
    known, cell, is_open
):
    feature = Feature("x", "nominal", ("other", known), open=is_open)
    assert repr(cell_reader(feature)(cell)) == repr(known)
    table = {"x": [cell, None, "unseen"]}
    for given in (table, Dataset.from_table(table, nominal="x")):
        codes = align(given, Schema((feature,), NAMED.target), ["x"]).column("x").codes
        assert codes.tolist() == [1, -1, 2 if is_open else -1]


@pytest.mark.parametrize("cell", ["07", "7.0", "So", "true", 2**60 + 2])
def test_another_word_is_no_match(cell):
    feature = Feature("x", "nominal", ("1", "7", "so", str(2**60 + 1)))
    assert cell_reader(feature)(cell) not in feature.codes


def test_a_listed_value_is_itself_however_like_another_it_is():
    values = ("True", "true", " so", "so", "1", 1)
    assert tuple(map(cell_reader(Feature("x", "nominal", values)), values)) == values


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("0.5", 0.5),
        (" −2 ", -2),
        ("0,5", 0.5),
        ("1,234.5", 1234.5),
        ("007", 7),
        ("NA", None),
        ("", None),
    ],
)
def test_a_string_is_the_same_number_in_a_record_and_in_a_table(cell, number):
    assert align({"size": [cell, 3]}, NAMED, ["size"]).column("size").cells() == [number, 3]
    np.testing.assert_equal(cell_reader(NAMED.feature("size"))(cell), number or np.nan)


@pytest.mark.parametrize("values", [(), (1,)])
def test_rows_are_read_for_a_model_that_lists_only_some_values(read, values):
    schema = Schema((Feature("x", "nominal", values, open=True),), NAMED.target)
    data = align(read("x\n1\n2\nso\n?\n", schema=schema), schema, ["x"])
    assert data.column("x").codes.tolist() == [0, len(values), len(values), -1]


@pytest.mark.parametrize("form", ["{:02}.01.2022", "I said so {} times.", "{}.50"])
def test_strings_that_a_model_knows_as_values_are_found_whatever_they_look_like(form):
    table = {"x": list(map(form.format, range(1, 21)))}
    schema = Dataset.from_table(table, nominal="x").schema
    inferred = Dataset.from_table(table).take([19, 0])
    assert inferred.schema.feature("x").kind != "nominal"
    assert align(inferred, schema, ["x"]).column("x").cells() == [table["x"][19], table["x"][0]]


def test_labels_are_put_in_a_models_terms_and_slips_are_refused():
    tree = TreeClassifier().fit({"x": [1, 2] * 9}, ["0", "1"] * 9)
    data = with_types_of(tree.model_.schema, Dataset.from_table({"x": [1, 2, 2]}, [0, 1, 2]))
    assert data.labels.tolist() == ["0", "1", "2"]
    assert tree.score({"x": [1, 2]}, [0.0, 1.0]) == 1
    with pytest.raises(DataError, match="'Yes' is not the model's class 'yes'"):
        tree.fit({"x": [1, 2] * 9}, ["no", "yes"] * 9).score({"x": [1, 2]}, ["no", "Yes"])
