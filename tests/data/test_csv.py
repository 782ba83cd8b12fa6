import unicodedata

import pytest

from cuelearn import CuelearnWarning, DataError, Dataset, SettingError, read_dataset
from cuelearn.data.formats._source import LONGEST_LINE, MOST_COLUMNS
from tests.data.helpers import contents

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

CLEAN = "mot,durée,seul,usage\ndéjà,1.5,true,a\nNA,,false,b\n?,-2,,a\ndéjà,NA,true,b\n"
EXPECTED = Dataset.from_table(
    {
        "mot": ["déjà", "NA", None, "déjà"],
        "durée": [1.5, None, -2, None],
        "seul": [True, False, None, True],
        "usage": list("abab"),
    },
    target="usage",
)
HEADER, BODY = CLEAN.split("\n", 1)


def each_cell(change):
    return "".join(",".join(map(change, line.split(","))) + "\n" for line in CLEAN.splitlines())


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "quotes": each_cell('"{}"'.format),
    "spaces": each_cell(" {}\u00a0".format),
    "spaces before quotes": each_cell(' "{}"'.format),
    "spaces around quotes": each_cell(' "{}" '.format),
    "tabs after commas": CLEAN.replace(",", ",\t"),
    "tabs before quotes": each_cell('"{}"'.format).replace(",", ",\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "joined files, each with a byte-order mark": "\ufeff" + CLEAN.replace("\nNA", "\n\ufeffNA"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "blank rows": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": ",,,\n" + CLEAN.replace("\n", '\n, ,"",\n'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the header": f"{HEADER},,\n{BODY}",
    "trailing separators in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "an empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "capital booleans": CLEAN.replace("true", "TRUE", 1).replace("false", "False"),
    "other numerals": CLEAN.replace("1.5", "+15E-1").replace("-2", "-2.00"),
}


@pytest.mark.parametrize("change", SAME)
def test_the_way_a_file_is_saved_changes_nothing(read, change):
    assert contents(read(SAME[change], "TABLE.CSV")) == contents(EXPECTED)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        ("a,b,c,d\n" + CLEAN, "line 2: .*'durée'.* skip_rows", {"skip_rows": 1}),
        (each_cell('"{}"'.format).replace(".", ","), "line 2: .*decimal=','", {"decimal": ","}),
        (CLEAN.encode("cp1252"), "encoding='cp1252'", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "'utf-16'", {"encoding": "utf-16"}),
        (CLEAN.replace(",", ":"), "delimiter", {"delimiter": ":"}),
    ],
)  # fmt: skip
def test_a_message_names_the_option_that_reads_the_file(read, content, message, options):
    with pytest.raises(DataError, match=message):
        read(content)
    assert contents(read(content, **options)) == contents(EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n,\n", "no rows"),
        ("x,x ,y\n1,2,a\n", "line 1: .*'x' is a duplicate"),
        ("x,y\n1,a\n2\n", "line 3: the row has 1 cell,"),
        ('x,y\n"a\nb\nc",a\n2,b,c\n', "line 5: the row has 3 cells"),
        ('x,y\n1,a\n"2,b\n3,c\n', "line 3: .*closing quote"),
        ("x,y\n1,a\nx,y\n2,b\n", "line 3: this repeats the header"),
        ("x,y\n1,a\n2,\n", "line 3: the label, 'y', is missing"),
        ("x,y\n1,0\n2,NA\n", "line 3: the label is missing"),
        ("x,y\n1,#REF!\n2,a\n", "line 2: .*spreadsheet"),
        ("x,y\nms,label\n1,a\n2,b\n", "line 2: .*'ms'.*units"),
        ("x,y\n1,a\n#DIV/0!,b\n2,a\n", "line 3: .*spreadsheet's error"),
        ("x,y\n1,a\n-inf,b\n", "line 3: .*infinite"),
        ("x,y\n1e999,a\n", "line 2: .*infinite"),
        ("x,y\n".encode("utf-16-le"), "NUL"),
        pytest.param("x,y\n" + "a" * 200_000 + ",b\n", "line 2: .*over 131,072", id="long cell"),
        pytest.param("x,y\n" + "," * (LONGEST_LINE + 1), "line 2: .*longer", id="long line"),
        pytest.param("x," * MOST_COLUMNS + "y\n", "100,000 columns", id="wide"),
    ],
)
def test_faults_are_refused_with_their_line(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "-", "3"], r"line 4: 'x' holds numbers, but has '-'.*missing=\['-', '\?'\]"),
        (["1_0", "2"], "has '1_0'"),
        (['"1,234"', '"2,345.5"'], "thousands"),
        (["1 234", "12"], "thousands"),
        (["12%", "15%"], "plain number"),
        (["$5", "$6"], "plain number"),
        (["–1", "2"], "plain number"),
        (["'1'", "'2.5'"], "plain number"),
    ],
)
def test_a_column_that_is_nearly_numeric_is_refused_unless_it_is_nominal(read, cells, message):
    content = "x,y\n" + "".join(f"{cell},a\n" for cell in cells)
    with pytest.raises(DataError, match=message):
        read(content)
    assert read(content, nominal=["x"]).records() == [{"x": cell.strip('"')} for cell in cells]


@pytest.mark.parametrize(
    "labels",
    [("yes", "Yes"), ("<=50K", "<=50K."), ("1", "1.0"), ("no", "ｎｏ"), ("0.5", "2"), ("0,5", "2"),
     ("1", "+1"), ("no", "“no”")],
)  # fmt: skip
def test_doubtful_labels_are_refused_unless_they_are_nominal(read, labels):
    content = "x;y\n1;{}\n2;{}\n".format(*labels)
    with pytest.raises(DataError, match=r"differ only in spelling|not classes"):
        read(content)
    assert tuple(read(content, nominal="y").labels) == labels


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["007", "12"], "line 2: 'x' has '007', so it is read as codes"),
        (["2", "3", "4", "more"] * 3, "'more', a word among numbers"),
        (["none"] * 9 + ["0.5", "1.5"], "'none', a word among numbers"),
        ([f"{n % 12}.5 ms" for n in range(24)], "'0.5 ms', a number with a unit"),
        (["now", "now\u200b"], r"both 'now' and 'now\\u200b'"),
        (["now", "Now"], "both 'now' and 'Now'"),
        (["now", "#N/A"], "spreadsheet's error"),
        (list("abcdefgh"), "unique value"),
    ],
)
def test_doubtful_values_are_kept_with_a_warning_unless_they_are_nominal(read, cells, message):
    content = "x,y\n" + "".join(f"{cell},a\n" for cell in cells)
    with pytest.warns(CuelearnWarning, match=message) as caught:
        data = read(content)
    assert caught[0].filename.endswith("conftest.py")
    assert data.records() == read(content, nominal="x").records() == [{"x": c} for c in cells]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("n,y\n" + "".join(f"{n},a\n" for n in range(9)), "'n' has a unique value"),
        ("y,n\n" + "".join(f"a,{n}\n" for n in range(9)), "another column as the target"),
        ("w,x,y\na,1,0\nb,2,1\nTotal,3,1\n", "line 4: .*totals"),
        ("x,n,y\n" + "2,1,a\n3,,b\n" * 4 + "20,,8\n", "line 10: .*totals"),
        ("w,n,y\n" + "a,1,a\nb,2,b\n" * 4 + "Summe,,Ende\n", "line 10: .*totals or a note"),
        ("w,n,y\n" + "a,1,a\nb,2,b\nb,5,b\n" * 3 + ",2.7,Mittel\n", "line 11: .*totals"),
        ("c,n,y\n" + "1,1,a\n1,2,b\n1,5,b\n" * 3 + "1,2.7,Mittel\n", "line 11: .*totals"),
        ("w,n,y\n(word),,(use)\n" + "a,1,a\nb,2,b\n" * 4, "line 2: .*units"),
        ("Cues,2024\n\nw,y\n" + "a,a\nb,b\n" * 4, "line 3: .*skip_rows=2"),
        ("n;y\n250;a\n1.200;b\n", "line 3: .*'1.200', which is read as 1.2.*thousands"),
        pytest.param(
            "n;y\n" + "".join(f"{n * n % 9973:_};a\n".replace("_", ".") for n in range(3000)),
            "thousands",
            id="many thousands",
        ),
        ("1.5,now,a\n2.5,now,b\n3.5,so,a\n", "looks like data"),
        ('w\ty\n"\ta\nso\tb\n"\ta\n', "line 2: quotes join 3 lines"),
        ('w;y;\n";a;\nso;b;\n";a;\n', "line 2: quotes join 3 lines"),
    ],
)
def test_doubtful_rows_get_a_warning(read, content, message):
    with pytest.warns(CuelearnWarning, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "n,y\n1.200,a\n0,b\n3.000,a\n",
        "n,y\n1.125,a\n2,b\n",
        "n,y\n1st,a\n2nd,b\n10s,a\n20s,b\n",
        "n,y\n1.200,a\n0.500,b\n2,a\n",
        "w,n,y\na,,rare\n" + "a,1,a\nb,2,b\n" * 6 + "c,3,rarer\n",
        "n,y\n" + "0,a\n" * 8 + "1,b\n" * 2,
    ],
)
def test_plain_decimals_rare_classes_and_sums_by_chance_get_no_warning(read, content):
    assert len(read(content)) == content.count("\n") - 1


def test_spaces_inside_quotes_are_kept(read):
    data = read('v,w,y\n"a,","b ,"" ,c" ,"x"\n')
    assert data.records() == [{"v": "a,", "w": 'b ," ,c'}]


def test_a_cell_of_several_lines_is_kept_whole_among_padded_cells(read):
    data = read('v,w,y\n"a, "" ,\nb, "" ,\nc,c" , "d" ,x\n')
    assert data.records() == [{"v": 'a, " ,\nb, " ,\nc,c', "w": "d"}]


def test_words_with_a_few_numerals_and_dates_are_nominal(read):
    data = read("w,d,y\nso,01.02.2024,1\n2,01.02.2024,0\nTRUE,2024-01-02,1\nNA,2024-01-02,0\n")
    assert data.schema.feature("w").values == ("2", "NA", "so", "true")
    assert data.schema.feature("d").kind == "nominal"
    assert data.classes == ("0", "1")


@pytest.mark.parametrize("cell", ["oops", "007", "inf", "1_0"])
def test_a_stray_cell_is_found_far_down_a_file(read, cell):
    rows = "".join(f"{n}.25,{'a' * 200}\n" for n in range(7000))
    with pytest.raises(DataError, match=f"line 7002: 'x' holds numbers, but has '{cell}'"):
        read(f"x,y\n{rows}{cell},a\n")


def test_columns_take_the_roles_that_they_are_given(read):
    content = 'y,said,call,n,id\na,"Well, now",c1,1,7\nb,,c2,2,8\n'
    data = read(content, target="y", group="call", text="said", nominal="n", ignore=["id"])
    assert data.records() == [{"said": ["well", ",", "now"], "n": "1"}, {"said": None, "n": "2"}]
    assert (list(data.labels), list(data.groups)) == (["a", "b"], ["c1", "c2"])
    assert read(content, group="id", ignore="n").schema.target.name == "call"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": "Usage"}, DataError, "Did you mean 'usage'"),
        ({"group": "mot"}, DataError, "line 4: the group id"),
        ({"nominal": "mot", "text": "mot"}, DataError, "both"),
        ({"ignore": HEADER.split(",")}, DataError, "no column is left"),
        ({"skip_rows": 10**30}, DataError, "empty below line"),
        ({"skip_rows": -1}, SettingError, "skip_rows"),
        ({"decimal": ";"}, SettingError, "decimal"),
        ({"delimiter": "::"}, SettingError, "delimiter"),
        ({"encoding": "klingon"}, SettingError, "encoding"),
        ({"encoding": 8}, SettingError, "encoding"),
        ({"schema": "model.json"}, SettingError, "schema"),
        ({"name": "table.ods"}, DataError, "Save it as CSV"),
        ({"name": "table.arff", "decimal": ","}, SettingError, "for CSV files"),
    ],
)
def test_bad_options_are_refused(read, options, error, message):
    with pytest.raises(error, match=message):
        read(CLEAN, **options)


def test_a_bad_path_is_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path, "a\0b"):
        with pytest.raises(DataError, match="cannot be read"):
            read_dataset(path)
    with pytest.raises(SettingError, match="from_table"):
        read_dataset({"x": [1]})


@pytest.mark.parametrize("row", ["1,5,a", '"1",2,a'])
def test_rows_that_are_too_wide_are_not_blamed_on_a_title(read, row):
    with pytest.raises(DataError, match="decimal comma") as caught:
        read("x,y\n" + f"{row}\n" * 3)
    assert "skip_rows" not in str(caught.value)


@pytest.mark.parametrize("blank", ["", '""'])
def test_a_blank_line_in_a_single_column_may_be_an_unknown_value(read, blank):
    assert len(read("durée\n1\n2\n\n", schema=EXPECTED.schema)) == 2
    with pytest.warns(CuelearnWarning, match="line 3: blank lines are skipped"):
        read(f"durée\n1\n{blank}\n2\n", schema=EXPECTED.schema)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("last", ["c,4,rare", "a,2.7,rare", "c,2.7,b"])
def test_a_last_row_that_is_only_partly_like_means_is_data(read, last):
    assert len(read("w,n,y\n" + "a,1,a\nb,2,b\nb,5,b\n" * 3 + last + "\n")) == 10
