import datetime

import pytest

from cuelearn import C45Classifier, DataError, Dataset
from tests.data.helpers import contents

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

COLUMNS = {
    "word": ["y", None, "x", "y"] * 3,
    "category": ["y", None, "x", "x"] * 3,
    "grade": [3, None, 1, 1] * 3,
    "count": [1, 2, None, 4] * 3,
    "size": [0.5, None, 1.5, 2.5] * 3,
    "flag": [True, False, None, True] * 3,
    "tokens": [["a", "b"], [], None, ["b"]] * 3,
    "y": [1, 2, 2, 3] * 3,
}


def pandas_frame():
    return pd.DataFrame(COLUMNS, index=range(12, 0, -1)).astype(
        {"category": pd.CategoricalDtype(["y", "unused", "x"]), "grade": "category"}
    )


def arrow_table():
    arrays = {name: pa.chunked_array([cells[:4], cells[4:]]) for name, cells in COLUMNS.items()}
    return pa.table(arrays | {n: arrays[n].dictionary_encode() for n in ("category", "grade")})


def polars_frame(categorical):
    return pl.DataFrame(COLUMNS, schema_overrides={"category": categorical, "count": pl.UInt8})


FRAMES = {
    "pandas": pandas_frame,
    "pandas, nullable": lambda: pandas_frame().convert_dtypes().astype({"y": "category"}),
    "pandas, arrow types": lambda: arrow_table().to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: polars_frame(pl.Categorical),
    "polars, enum": lambda: polars_frame(pl.Enum(["y", "unused", "x"])),
    "pyarrow": arrow_table,
    "pyarrow, batch": lambda: arrow_table().combine_chunks().to_batches()[0],
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_equals_a_dict(name):
    frame = FRAMES[name]()
    expected = Dataset.from_table(COLUMNS, target="y", nominal="grade")
    nominal = ["grade"] if "polars" in name else []  # polars has no categories of numbers
    data = Dataset.from_table(frame, target="y", nominal=nominal)
    assert contents(data) == contents(expected)
    assert Dataset.from_table(frame, frame["y"]).labels.tolist() == COLUMNS["y"]

    tree = C45Classifier(min_cases=1).fit(expected.select(list(COLUMNS)[:6]))
    assert tree.model_.size > 1
    assert (tree.predict_proba(frame) == tree.predict_proba(expected)).all()


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_dates_are_refused_unless_ignored(make):
    frame = make({"when": [datetime.datetime(2020, 1, 1)], "x": [1]})
    assert Dataset.from_table(frame, ignore="when").records() == [{"x": 1.0}]
    with pytest.raises(DataError, match="'when' holds"):
        Dataset.from_table(frame)


def test_repeated_names_and_lazy_frames_are_refused():
    with pytest.raises(DataError, match="Two columns are named 'a'"):
        Dataset.from_table(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(DataError, match="collect"):
        Dataset.from_table(pl.LazyFrame({"a": [1]}))
