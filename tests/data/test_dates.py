from datetime import datetime, timedelta

import pytest

from cuelearn import DataError, Dataset, TreeClassifier, read_dataset, write_arff
from cuelearn.data import align, cell_reader, write_csv
from tests.data.helpers import contents

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

DAYS = [datetime(2019, 12, 1) + timedelta(days=n * 37 % 900) for n in range(60)]
ERAS = ["old" if day.year < 2021 else "new" for day in DAYS]
DATA = Dataset.from_table({"day": DAYS}, ERAS)


def saved(texts):
    return "day;class\n" + "".join(
        f"{text};{era}\n" for text, era in zip(texts, ERAS, strict=False)
    )


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%Y-%m-%dT00:00:00Z", "%d.%m.%Y", "%d.%m.%y",
     "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y 12:00 AM", "%d-%m-%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y",
     "%a, %d %b %Y"],
)  # fmt: skip
def test_any_spelling_that_is_clear_gives_the_same_dates(read, form):
    texts = [day.strftime(form) for day in DAYS]
    for data in (read(saved(texts)), Dataset.from_table({"day": texts}, ERAS)):
        assert contents(data) == contents(DATA)
    assert read(saved(texts), schema=DATA.schema).records() == DATA.records()
    assert align({"day": texts}, DATA.schema, ["day"]).records() == DATA.records()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3rd March 2022", "2022-03-03 00:00:00"),
        ("3. März 2022", "2022-03-03 00:00:00"),
        ("1er août 2022", "2022-08-01 00:00:00"),
        ("Mar 2022", "2022-03-01 00:00:00"),
        ("2022-03", "2022-03-01 00:00:00"),
        ("1/31/55 1:05 pm", "1955-01-31 13:05:00"),
        ("5/5/2022", "2022-05-05 00:00:00"),
        ("2022-03-01 00:30:01.25+01:00", "2022-02-28 23:30:01.250000"),
        ("2022-03-01 00:30-0130", "2022-03-01 02:00:00"),
    ],
)
def test_one_date_is_the_same_in_a_record_and_in_a_table(text, expected):
    column = Dataset.from_table({"day": [text, "n/a"]}).column("day")
    assert list(map(str, column.cells())) == [expected, "None"]
    assert cell_reader(column.feature)(text) == column.numbers[0]


@pytest.mark.parametrize(
    ("text", "order", "expected"),
    [
        ("01/02/2022", "dmy", datetime(2022, 2, 1)),
        ("01.02.2022", "mdy", datetime(2022, 1, 2)),
        ("22/01/31", "ymd", datetime(2022, 1, 31)),
    ],
)
def test_parts_that_could_be_swapped_are_refused_until_their_order_is_given(
    read, text, order, expected
):
    with pytest.raises(DataError, match=r"line 2: .*swapped.*date_order="):
        read(saved([text]))
    with pytest.raises(DataError, match="swapped"):
        Dataset.from_table({"day": [text]})
    with pytest.raises(DataError, match="swapped"):
        cell_reader(DATA.schema.feature("day"))(text)
    assert read(saved([text]), date_order=order).records() == [{"day": expected}]


@pytest.mark.parametrize("stray", ["soon", "30/02/2022", "01/31/2022", "44592"])
def test_a_cell_that_is_no_such_date_is_refused(read, stray):
    for schema in (None, DATA.schema):
        with pytest.raises(DataError, match=f"line 4: 'day' holds dates, but '{stray}'"):
            read(saved(["31/01/2022", "01/02/2022", stray]), schema=schema)


@pytest.mark.parametrize("more", [timedelta(), timedelta(seconds=61), timedelta(milliseconds=5)])
def test_dates_survive_files_and_records(tmp_path, more):
    data = Dataset.from_table({"day": [datetime(1500, 3, 1) + more, None, DAYS[0]]}, list("aba"))
    write_arff(data, tmp_path / "t.arff")
    write_csv(data, tmp_path / "t.csv")
    copies = [read_dataset(tmp_path / name) for name in ("t.arff", "t.csv")]
    for copy in (*copies, Dataset.from_table(data.records(), data.labels)):
        assert contents(copy) == contents(data)


def test_a_model_of_dates_takes_them_in_any_form():
    tree = TreeClassifier().fit(DATA)
    texts = [day.strftime("%d %b %Y") for day in DAYS]
    assert tree.predict({"day": texts}).tolist() == ERAS
    assert [tree.predict_one({"day": text}) for text in texts] == ERAS
    assert list(map(tree.predict_one, DATA.records())) == ERAS


def test_c50s_dates_and_timestamps_are_dates(read, tmp_path):
    (tmp_path / "t.names").write_text("a, b.\nday: date.\nat: timestamp.\n")
    (record,) = read("2022/01/31, 2022-01-31 10:30:05, a\n", "t.data").records()
    assert record == {"day": datetime(2022, 1, 31), "at": datetime(2022, 1, 31, 10, 30, 5)}
