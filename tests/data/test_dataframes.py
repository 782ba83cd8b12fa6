import datetime
import pickle

import pytest

from cuelearn import C45Classifier, DataError, Dataset, Feature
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
    assert Dataset.from_table(frame, frame["y"], ignore=["y"]).labels.tolist() == COLUMNS["y"]

    tree = C45Classifier(min_cases=1).fit(expected.select(list(COLUMNS)[:6]))
    assert tree.model_.size > 1
    assert (tree.predict_proba(frame) == tree.predict_proba(expected)).all()


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "day",
    [
        datetime.date(2020, 1, 2),
        datetime.datetime(2020, 1, 2),
        datetime.datetime(2020, 1, 2, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=1))),
    ],
)
def test_a_frames_own_dates_are_dates(make, day):
    data = Dataset.from_table(make({"when": [day, None]}))
    assert data.column("when").cells() == [datetime.datetime(2020, 1, 2), None]


@pytest.mark.parametrize("nominal", [[], ["n"]])
def test_large_whole_numbers_stay_apart(nominal):
    cells = [2**60 + 1, 2**60 + 2, None]
    for make in (dict, pl.DataFrame, pa.table, lambda table: pd.DataFrame(table, dtype="Int64")):
        assert Dataset.from_table(make({"n": cells}), nominal=nominal).column("n").cells() == cells


def test_repeated_names_and_lazy_frames_are_refused():
    with pytest.raises(DataError, match="Two columns are named 'a'"):
        Dataset.from_table(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(DataError, match="collect"):
        Dataset.from_table(pl.LazyFrame({"a": [1]}))


SCALE = ["low", "unused", "mid", "high"]
GRADES = ["high", "low", None, "mid"]


def ordered_pandas():
    return pd.DataFrame({"x": pd.Categorical(GRADES, SCALE, ordered=True)})


ORDERED = {
    "pandas": ordered_pandas,
    "polars": lambda: pl.DataFrame({"x": GRADES}, schema={"x": pl.Enum(SCALE)}),
    "pyarrow": lambda: pa.table(ordered_pandas()),
    "pyarrow, batch": lambda: pa.table(ordered_pandas()).to_batches()[0],
    "pandas, arrow types": lambda: pa.table(ordered_pandas()).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("name", ORDERED)
def test_an_ordered_categorical_keeps_its_order(name):
    data = Dataset.from_table(ORDERED[name]())
    assert data.schema.feature("x") == Feature("x", "nominal", ("low", "mid", "high"), ordered=True)
    assert [record["x"] for record in data.records()] == GRADES
    part = pickle.loads(pickle.dumps(data.take([0, 1])))
    assert part.schema.feature("x") == Feature("x", "nominal", ("low", "high"), ordered=True)


def test_bins_are_ordered_values_or_labels():
    numbers = pd.Series([1, 5, 20, 200] * 3)
    frame = pd.DataFrame({"x": pd.cut(numbers, [0, 2, 10, 100])})
    data = Dataset.from_table(frame, pd.qcut(numbers, 2))
    assert data.schema.feature("x").values == ("(0, 2]", "(2, 10]", "(10, 100]")
    assert data.schema.feature("x").ordered
    assert data.classes == ("(0.999, 12.5]", "(12.5, 200]")
    assert C45Classifier().fit(data).predict(frame)[:3].tolist() == data.labels[:3].tolist()


def test_a_period_is_its_first_day():
    data = Dataset.from_table({"when": pd.period_range("2020-02", periods=1, freq="M")})
    assert data.records() == [{"when": datetime.datetime(2020, 2, 1)}]
