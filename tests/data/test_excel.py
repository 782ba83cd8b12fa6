import datetime
import sys
import zipfile

import pytest

from cuelearn import CuelearnWarning, DataError, MissingExtraError, read_dataset

openpyxl = pytest.importorskip("openpyxl")

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

ROWS = [
    ["word", "pause", "alone", "day", 2024],
    [" so", 0.1, True, datetime.date(2024, 1, 2), 1],
    [],
    ["a,\nb", None, False, datetime.datetime(2024, 1, 2, 3, 4), 0],
]
RECORDS = [
    {"word": "so", "pause": 0.1, "alone": True, "day": datetime.datetime(2024, 1, 2)},
    {"word": "a,\nb", "pause": None, "alone": False, "day": datetime.datetime(2024, 1, 2, 3, 4)},
]


@pytest.fixture
def save(tmp_path):
    def save(change=(b"", b""), **sheets):
        book = openpyxl.Workbook()  # its first sheet stays empty
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "made.xlsx")
        with zipfile.ZipFile(tmp_path / "made.xlsx") as made:
            parts = {name: made.read(name) for name in made.namelist()}
        assert any(change[0] in part for part in parts.values())
        with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as changed:
            for name, part in parts.items():
                changed.writestr(name, part.replace(*change))
        return tmp_path / "t.xlsx"

    return save


def test_cells_are_read_as_they_would_be_in_csv(save):
    data = read_dataset(save(cues=ROWS))
    assert (data.records(), data.labels.tolist()) == (RECORDS, ["1", "0"])


def test_a_size_that_is_stated_too_small_loses_nothing(save):
    assert read_dataset(save((b'ref="A1:E4"', b'ref="A1:B2"'), cues=ROWS)).records() == RECORDS


def test_a_title_and_other_sheets_are_skipped_with_a_warning(save):
    path = save(cues=[["Cues"], [], *ROWS], notes=[["x", "y"], [1, "a"]])
    with pytest.warns(CuelearnWarning) as caught:
        assert read_dataset(path).records() == RECORDS
    assert [warning.message.options for warning in caught] == [{"sheet": "notes"}, {"skip_rows": 2}]
    assert read_dataset(path, sheet="cues", skip_rows=2).records() == RECORDS
    assert read_dataset(path, sheet="notes").records() == [{"x": 1}]
    with pytest.raises(DataError, match="Did you mean 'notes'"):
        read_dataset(path, sheet="note")


def test_a_cover_sheet_is_passed_over(save):
    assert read_dataset(save(about=[["Cues"], ["2024"]], cues=ROWS)).records() == RECORDS


def test_a_formula_is_its_saved_result(save):
    rows = [["x", "y"], [1, "a"], ["=A2+1", "b"]]
    with pytest.raises(DataError, match="line 3: a formula has no saved result"):
        read_dataset(save(cues=rows))
    path = save((b"</f><v", b"</f><v>2</v><w"), cues=rows)
    assert read_dataset(path).records() == [{"x": 1}, {"x": 2}]


def test_another_file_is_refused(read):
    with pytest.raises(DataError, match="not a whole Excel workbook"):
        read("x,y\n1,a\n", "t.xlsx")


def test_the_extra_is_named(save, monkeypatch):
    path = save(cues=ROWS)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(MissingExtraError, match=r"\[excel\]"):
        read_dataset(path)


def test_a_cell_merged_over_rows_is_the_value_of_each(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["speaker", "features", None, "use"],
        [None, "word", "pause", None],
        ["Ann", "so", 1, "cue"],
        [None, "now", 2],
        [],
        [None, "well", 3, "plain"],
        [None, "so", 4, "plain"],
    ]:
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "D1:D2", "A3:A6", "D3:D4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    data = read_dataset(tmp_path / "t.xlsx", skip_rows=1)
    assert data.feature_names == ("speaker", "word", "pause")
    assert [row["speaker"] for row in data.records()] == ["Ann", "Ann", "Ann", None]
    assert data.labels.tolist() == ["cue", "cue", "plain", "plain"]


def written(path, cells, number_format="General"):
    book = pytest.importorskip("xlsxwriter").Workbook(path)
    sheet, style = book.add_worksheet(), book.add_format({"num_format": number_format})
    sheet.write_row(0, 0, ["x", "y"])
    for row, cell in enumerate(cells, 1):
        sheet.write(row, 0, cell, style)
        sheet.write(row, 1, "ab"[row % 2])
    book.close()
    return path


def test_formulas_that_were_never_calculated_are_refused(tmp_path, save):
    with pytest.raises(DataError, match="line 3: a formula has no saved result"):
        read_dataset(written(tmp_path / "t.xlsx", [1, "=A2+1"]))
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx") as made,
        zipfile.ZipFile(tmp_path / "u.xlsx", "w") as saved,
    ):
        for name in made.namelist():
            saved.writestr(name, made.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert read_dataset(tmp_path / "u.xlsx").column("x").cells() == [1, 0]


@pytest.mark.parametrize(
    ("cells", "number_format", "expected"),
    [
        ([7, 1200], "000", ["007", "1200"]),
        ([7, 1234], '"S"00\\-00', ["S00-07", "S12-34"]),
        ([7, 1200], "0.00", [7, 1200]),
        ([1.234, 250], "General", [1.234, 250]),
        (["so\r", "a\r\nb\x01", "_x000D_"], "General", ["so", "a\nb\x01", "_x000D_"]),
    ],
)
def test_a_cell_is_what_it_shows(tmp_path, cells, number_format, expected):
    data = read_dataset(written(tmp_path / "t.xlsx", cells, number_format))
    assert data.column("x").cells() == expected


def test_text_that_may_have_thousands_is_refused(tmp_path):
    with pytest.raises(DataError, match="thousands"):
        read_dataset(written(tmp_path / "t.xlsx", ["1.200", 250]))


def test_an_empty_row_is_read_for_a_model(save):
    schema = read_dataset(save(cues=ROWS)).schema
    data = read_dataset(save(cues=[["word", "pause"], ["so", 1], [], ["so", 2], []]), schema=schema)
    assert data.column("pause").cells() == [1, None, 2]
