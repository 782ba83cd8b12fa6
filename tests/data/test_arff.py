import datetime
import shutil
import subprocess

import pytest

from cuelearn import DataError, read_dataset
from tests.data.helpers import WEKA, contents

HEADER = (
    "@relation r\n@attribute n numeric\n@attribute s string\n@attribute y {b,a,unused}\n@data\n"
)


def test_declarations(read):
    data = read(
        "\ufeff% a comment\r\n@RELATION 'a name'\r\n\r\n"
        "@Attribute 'two words' INTEGER [0,9]\r\n"
        "@attribute\ts{z, 'e\u0301' ,\"?\"} % a comment\r\n"
        "@attribute windy {TRUE,FALSE}\r\n"
        "@attribute y {b,a,unused}\r\n"
        "@DATA\r\n1.7,é,TRUE,a\r\nNaN '?'\tFALSE , a % a comment\r\n?,?,?,b",
        "table.ARFF",
    )
    assert [list(record.values()) for record in data.records()] == [
        [1.7, "é", True],
        [None, "?", False],
        [None, None, None],
    ]
    assert data.feature_names == ("two words", "s", "windy")
    assert data.take([0]).schema.feature("s").values == ("z", "é", "?")
    assert (data.classes, data.weights) == (("b", "a", "unused"), None)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r"'it\'s \"so\" \\ \n\t\r \% \101'", 'it\'s "so" \\ \n\t\r % A'),
        ('"it\'s, {5%}"', "it's, {5%}"),
        (r"'\u00e9 \ud83d\ude00'", "é 😀"),
        ("''", ""),
        ("NA", "NA"),
    ],
)
def test_quotes_and_escapes(read, written, value):
    assert read(f"{HEADER}1,{written},a\n", "t.arff").records()[0]["s"] == value


def test_sparse_rows_and_weights(read):
    header = HEADER.replace("string", "{u,v}")
    data = read(header + "{}\n{2 a, 0 3},{2.5}\n1,v,a,{3}\n{1 ?}\n", "t.arff")
    rows = [(0, "u"), (3, "u"), (1, "v"), (0, None)]
    assert [tuple(record.values()) for record in data.records()] == rows
    assert (list(data.labels), list(data.weights)) == (list("baab"), [1, 2.5, 3, 1])


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("date", "1970-01-02T00:00:00"),
        ("date 'dd/MM/yyyy HH:mm'", "'02/01/1970 00:00'"),
        ("date \"yyyy-MM-dd'T'HHZ\"", "1970-01-02T01+0100"),
    ],
)
def test_a_date_is_read_by_its_pattern(read, kind, cell):
    data = read(HEADER.replace("numeric", kind) + f"{cell},s,a\n?,s,a\n", "t.arff")
    assert data.column("n").cells() == [datetime.datetime(1970, 1, 2), None]
    undated = read(HEADER + "1,s,a\n", "u.arff").schema  # as the last release learned dates
    content = HEADER.replace("numeric", kind) + f"{cell},s,a\n"
    assert read(content, "t.arff", schema=undated).column("n").cells() == [86_400_000]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,it's,a", "quote"),
        ("1,'it''s',a", "quote"),
        (r"1,'\q',a", "not an escape"),
        (r"1,'\ud83d',a", "half of a character"),
        ("1,,a", "empty"),
        ("1,s,", "2 values for 3"),
        (",{2}", "empty"),
        ("1,s,a,b", "4 values for 3"),
        ("1,s", "2 values for 3"),
        ("1,s,A", "'A' is not a declared value of 'y'. Did you mean 'a'"),
        ("one,s,a", "has 'one'"),
        ("Infinity,s,a", "infinite"),
        ("1,s,?", "label"),
        ("1,s,a,{-1}", "weight"),
        ("{0 1}", "omits 's'"),
        ("{1 s, 1 t}", "repeated"),
        ("{3 s}", "from 0 to 2"),
        ("{1 s", "sparse row is written"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, row, message):
    with pytest.raises(DataError, match=f"line 7: .*{message}"):
        read(f"{HEADER}1,s,a\n{row}\n", "t.arff")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("numeric", "relational", "line 2: 'n' is relational"),
        ("numeric", "date 'EEE, MMM'", "line 2: .*has 'EEE'"),
        ("numeric", "date", "line 6: '1' is not a date"),
        ("n numeric", "two words numeric", "line 2: .*needs quotes"),
        ("s string", "n string", "line 3: two attributes"),
        ("unused", "a", "line 4: .*twice"),
        ("{b,a,unused}", "{b,a", "line 4: the type"),
        ("@data\n", "", "line 5: expected"),
    ],
)
def test_a_bad_header_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(DataError, match=message):
        read(HEADER.replace(old, new) + "1,s,a\n", "t.arff")


def test_a_numeric_target_must_be_named_as_nominal(read):
    with pytest.raises(DataError, match="not classes"):
        read(HEADER + "1,s,a\n", "t.arff", target="n")
    data = read(HEADER + "1,'So, now',a\n", "t.arff", target="n", nominal="n", text="s")
    assert (data.classes, data.records()) == (("1",), [{"s": ["so", ",", "now"], "y": "a"}])


def test_a_public_data_set(shared):
    data = read_dataset(shared / "data" / "uci" / "soybean.arff")
    assert (len(data), len(data.feature_names), len(data.classes)) == (683, 35, 19)
    assert sum(value is None for record in data.records() for value in record.values()) == 2337


def test_trailing_separators_and_rows_of_them_change_nothing(read):
    saved = read(HEADER + "1,s,a,\n,,\n2,t,b,{3},,\n", "t.arff")
    assert contents(saved) == contents(read(HEADER + "1,s,a\n2,t,b,{3}\n", "t.arff"))


DATES = {
    "HH:mm": "01:30",
    "MM-dd": "03-01",
    "yy": "55",
    "dd.MM.yy": "29.02.04",
    "d MMM yyyy h:mm a": "3 Feb 2001 4:05 PM",
    "yyyy-MM-dd": "1500-03-01",
}


def dated(tmp_path):
    header = "".join(f"@attribute d{n} date '{pattern}'\n" for n, pattern in enumerate(DATES))
    row = ",".join(f"'{date}'" for date in DATES.values())
    (tmp_path / "t.arff").write_text(f"@relation r\n{header}@attribute y {{a}}\n@data\n{row},a\n")
    return tmp_path / "t.arff"


def test_dates_without_a_whole_year(tmp_path):
    record = read_dataset(dated(tmp_path)).records()[0]
    assert (str(record["d0"]), str(record["d1"])) == ("1970-01-01 01:30:00", "1970-03-01 00:00:00")
    year = record["d2"].year
    assert year % 100 == 55 and -80 <= year - datetime.date.today().year <= 20


@pytest.mark.slow
@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")
def test_dates_are_wekas(tmp_path):
    java = ["java", "-Duser.timezone=UTC", "-Duser.language=en", "-cp", WEKA]
    path = dated(tmp_path)
    for n in range(len(DATES)):
        add = ["weka.filters.unsupervised.attribute.AddExpression", "-E", f"a{n + 1}"]
        done = subprocess.run([*java, *add, "-i", path], check=True, capture_output=True, text=True)
        theirs = float(done.stdout.strip().rpartition(",")[2])
        assert read_dataset(path).column(f"d{n}").numbers[0] == theirs


def test_too_many_sparse_cells_are_refused_before_any_row_is_expanded(read):
    header = "".join(f"@attribute a{n} real\n" for n in range(5000))
    with pytest.raises(DataError, match="line 15002: the sparse rows fill over"):
        read(header + "@data\n{bad}\n" + "{}\n" * 11_000, "t.arff")
