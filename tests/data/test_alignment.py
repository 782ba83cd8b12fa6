import numpy as np
import pytest

from cuelearn import CuelearnWarning, DataError, Dataset, Feature, Schema
from cuelearn.data import align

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
    with pytest.raises(DataError, match="'size' is numeric, but '3' is not"):
        align({"size": ["3"]}, NAMED, ["size"])


def test_values_of_another_type_are_reported():
    schema = Dataset.from_table({"grade": ["1", "2"]}).schema
    for table in ({"grade": [2]}, Dataset.from_table({"grade": [2]})):
        with pytest.warns(CuelearnWarning, match="holds 2, but the model knows '1', '2'"):
            align(table, schema, ["grade"])


@pytest.mark.parametrize(("known", "given"), [([True, False], "true"), (["n", "v"], 0)])
def test_a_column_of_another_type_gets_a_warning(known, given):
    schema = Dataset.from_table({"x": known}).schema
    with pytest.warns(CuelearnWarning, match="another type"):
        align({"x": [given]}, schema, ["x"])
