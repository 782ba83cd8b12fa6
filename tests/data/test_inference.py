"""What a column is. A file and a table of the same strings get the same answer."""

import csv
import io

import pytest

from cuelearn import CuelearnWarning, DataError, Dataset

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

MANY = range(1, 13)


@pytest.fixture(params=["file", "memory"])
def load(request, read):
    def load(cells, name="x", **options):
        table = {name: list(cells), "y": ["ab"[n % 2] for n in range(len(cells))]}
        if request.param == "memory":
            return Dataset.from_table(table, target="y", **options)
        csv.writer(file := io.StringIO()).writerows([table, *zip(*table.values(), strict=True)])
        return read(file.getvalue(), **options)

    return load


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0.5", " 2", "1e3"], [0.5, 2, 1000]),
        ([str(n * n) for n in MANY], [n * n for n in MANY]),
        ([f"{n * n},5" for n in MANY], [n * n + 0.5 for n in MANY]),
        ([f"{n},000.5" for n in MANY] + ["1,200"], [n * 1000 + 0.5 for n in MANY] + [1200]),
        ([f"{n * n} 000" for n in MANY], [n * n * 1000 for n in MANY]),
        *(
            (["0.5", mark, "2"], [0.5, None, 2])
            for mark in ("", "?", "NA", "#N/A", "#NULL!", ".", " ", "--undefined--", "nan", "n/a")
        ),
    ],
)
def test_numerals_are_numbers(load, cells, numbers):
    assert load(cells).column("x").cells() == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["1", "2", "3", "dummy", "generic"],
        ["2", "3", "4", "more"],
        ["0", ".", "?"],
        ["0", "."],
        ["0", "1", "2", ",", ".", "?"],
        ["so", "2", "1.5", "now", "2022-01-31", "may", "inf"],
        ["1sg", "2sg", "3pl", "1s"],
        ["1.2.10", "3.10.12"],
        [f"{n} 0 1" for n in range(4)],
        [str(2**60 + n) for n in MANY],
        ["on the other hand", "as a result", "in other words"],
        [f"DT JJ NN{n}" for n in range(30)],
        [f"of the{n}" for n in range(300)],
    ],
)
def test_codes_words_and_short_phrases_are_nominal(load, cells):
    assert load(cells * 3).column("x").cells() == cells * 3


@pytest.mark.parametrize(
    "cells",
    [
        [f"thanks for w{n}" for n in MANY],
        ["Is it so?", "It is so."] * 9,
        [f"when does bus w{n} leave" for n in range(60)] * 9,
    ],
)
def test_sentences_are_text_unless_they_are_nominal(load, cells):
    assert load(cells).records() == load(cells, text="x").records()
    assert load(cells).take([0]).schema.feature("x").kind == "text"
    assert load(cells, nominal="x").column("x").cells() == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["-", *map(str, MANY)], "has '-'"),
        (["none"] * 30 + [f"{n}.5" for n in MANY], "has 'none'"),
        (["1_0", *map(str, MANY)], "has '1_0'"),
        (["–1", *map(str, MANY)], "plain numbers"),
        ([f"{n}%" for n in MANY], "plain numbers"),
        ([f"${n}" for n in MANY], "plain numbers"),
        ([f"{n} ms" for n in MANY], "cannot be read: '1 ms'"),
        ([f"12:{n:02}" for n in MANY], "cannot be read"),
        ([f"{n} tammikuuta 2022" for n in MANY], "cannot be read"),
        (["250", "1.200"], "'1.200', whose mark"),
        (["250", "1.234"], "'1.234', whose mark"),
        ([f"{n},200" for n in MANY], "whose mark"),
        (["so", "#NAME?"], "spreadsheet's error"),
    ],
)
def test_a_column_that_would_be_misread_is_refused_unless_it_is_nominal(load, cells, message):
    with pytest.raises(DataError, match=f"{message}.*nominal="):
        load(cells)
    assert load(cells, nominal="x").column("x").cells() == cells


def test_a_few_numerals_that_are_held_as_strings_are_codes():
    table = {"level": ["1", "2"], "share": ["10%", "20%"], "choices": ["1,2", "3"]}
    assert {feature.kind for feature in Dataset.from_table(table).schema.features} == {"nominal"}


def test_numbers_among_strings_are_read_as_a_file_of_them_is():
    table = {"f0": [1.234, 250, "--undefined--", "3.5"], "person": [1, 2, "dummy", "dummy"]}
    data = Dataset.from_table(table)
    assert [column.cells() for column in data.encoded] == [[1.234, 250, None, 3.5], table["person"]]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x;y\n250;a\n1.200;b\n", {"decimal": ","}, 1200),
        ("x;y\n250;a\n1.200;b\n", {"decimal": "."}, 1.2),
        ("x;z;y\n250;0,5;a\n1.200;1;b\n", {}, 1200),
        ('x,z,y\n250,0.5,a\n"1,200",1,b\n', {}, 1200),
        ("x;y\n0,5;a\n1.200;b\n", {}, 1200),
    ],
)
def test_thousands_are_read_once_the_decimal_mark_is_known(read, content, options, expected):
    assert read(content, **options).records()[1]["x"] == expected


@pytest.mark.parametrize("cut", [",", ";"])
@pytest.mark.parametrize("step", [1, -1])
def test_thousands_are_noticed_anywhere_in_a_long_file(read, cut, step):
    rows = (f"{n:_}{cut}{'ab'[n % 2] * 300}\n".replace("_", ".") for n in range(9000)[::step])
    with pytest.raises(DataError, match="thousands"):
        read(f"x{cut}y\n" + "".join(rows))


@pytest.mark.parametrize("name", ["ID", "speaker_id", "RowID", "No.", "#", "index", "Case number"])
@pytest.mark.parametrize("form", ["{}", "{:03}"])
def test_a_column_that_only_numbers_the_rows_is_metadata(load, name, form):
    cells = [form.format(n * 7 % 13) for n in MANY]
    with pytest.warns(CuelearnWarning, match="only numbers the rows"):
        data = load(cells, name)
    assert (data.feature_names, list(data.metadata)) == ((), [name])
    assert load(cells, name, nominal=name).feature_names == (name,)
    assert load(cells * 2, name).feature_names == (name,)


@pytest.mark.parametrize("name", ["valid", "body mass index", "number of words"])
def test_other_columns_of_different_numbers_are_features(load, name):
    assert load([str(n * n) for n in MANY], name).feature_names == (name,)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (MANY, "unique value"),
        ("abcdefghijkl", "unique value"),
        (["now", "Now"], "both 'now' and 'Now'"),
        (["now", "now\u200b"], r"both 'now' and 'now\\u200b'"),
    ],
)
def test_a_files_feature_that_may_be_an_id_or_have_a_slip_is_pointed_out(read, cells, message):
    content = "x,y\n" + "".join(f"{cell},{'ab'[n % 2]}\n" for n, cell in enumerate(cells))
    with pytest.warns(CuelearnWarning, match=message) as caught:
        assert len(set(read(content).column("x").cells())) == len(cells)
    assert caught[0].filename.endswith("conftest.py")
