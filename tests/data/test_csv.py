import unicodedata

import pytest

from cuelearn import DataError, Dataset, SettingError, read_dataset
from tests.data.helpers import contents

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

CLEAN = "mot,durée,seul,usage\ndéjà,1.5,true,a\nna,,false,b\n?,-2,,a\ndéjà,NA,true,b\n"
EXPECTED = Dataset.from_table(
    {
        "mot": ["déjà", "na", None, "déjà"],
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
    "joined files, each with a byte-order mark": "\ufeff" + CLEAN.replace("\nna", "\n\ufeffna"),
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
        ("x,y\n1,0\n2,NA\n", "line 3: the label, 'y', is missing"),
        ("x,y\n1,#REF!\n2,a\n", "line 2: .*spreadsheet"),
        ("x,y\nms,label\n1,a\n2,b\n", "line 2: .*'ms'.*units"),
        ("x,y\n1,a\n#DIV/0!,b\n2,a\n", "line 3: .*'#DIV/0!'"),
        ("x,y\nso,a\n#NAME?,b\n", "line 3: .*spreadsheet's error"),
        ("x,y\n1,a\n-inf,b\n2,a\n", "line 3: .*infinite"),
        ("x,y\n1e999,a\n", "line 2: .*infinite"),
        ("x,y\n".encode("utf-16-le"), "NUL"),
        pytest.param("x,y\n" + "a" * 200_000 + ",b\n", "line 2: .*over 131,072", id="long cell"),
        pytest.param("x,y\n" + "," * (2**23 + 1), "line 2: .*longer", id="long line"),
        pytest.param("x," * 100_000 + "y\n", "100,000 columns", id="wide"),
    ],
)
def test_faults_are_refused_with_their_line(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(
    "labels",
    [("yes", "Yes"), ("<=50K", "<=50K."), ("1", "1.0"), ("no", "ｎｏ"), ("0.5", "2"), ("0,5", "2"),
     ("1", "+1"), ("no", "“no”"), ("nonDM", "non-DM")],
)  # fmt: skip
def test_doubtful_labels_are_refused_unless_they_are_nominal(read, labels):
    content = "x;y\n1;{}\n2;{}\n".format(*labels)
    with pytest.raises(DataError, match=r"differ only in spelling|not classes"):
        read(content)
    assert tuple(read(content, nominal="y").labels) == labels


PAIRS = "a,1,a\nb,2,b\n" * 4
THREES = "a,1,a\nb,2,b\nb,5,b\n" * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("w,x,y\na,1,0\nb,2,1\nTotal,3,1\n", "line 4: .*totals"),
        ("x,n,y\n" + "2,1,a\n3,,b\n" * 4 + "20,,8\n", "line 10: .*totals"),
        (f"w,n,y\n{PAIRS}Summe,,Ende\n", "line 10: .*totals or a note"),
        (f"w,n,y\n{PAIRS}a,77,Total\n", "line 10: .*totals"),
        ("w,y\n" + "a,a\nb,b\n" * 4 + "Summe,8\n", "line 10: .*totals"),
        ("w,n,y\n" + f"{PAIRS}a,12,Subtotal\n" * 2, "line 19: .*totals"),
        (f"w,n,y\n{THREES},2.7,Mittel\n", "line 11: .*totals"),
        (f"w,n,y\n{PAIRS}all,12,both\nchecked,,by Jo\n", "line 11: .*totals"),
        (f"w,n,y\n(word),,(use)\n{PAIRS}", "line 2: .*units"),
        ("Cues,2024\n\nw,y\n" + "a,a\nb,b\n" * 2, "line 3: .*skip_rows=2"),
        ("Cues,draft\nsaid,y\n" + "So it is.,a\nIs it so?,b\n" * 2, "line 2: .*skip_rows=1"),
        ("w\ty\nd\td\n\tc\n" + "a\td\nb\ts\n" * 3, "line 3: .*types"),
    ],
)
def test_a_row_that_would_make_a_false_class_is_refused_unless_it_is_meant(read, content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(content)
    n_rows = len(list(filter(None, content.splitlines()))) - 1
    assert len(read(content, nominal=caught.value.options["nominal"])) == n_rows


@pytest.mark.parametrize("flags", ["\t\tclass\tmeta", "\t\tc\tm"])
def test_oranges_rows_give_the_kinds_and_the_roles(read, flags):
    content = f"n\tcode\ty\tnote\ncontinuous\td\ta b\tstring\n{flags}\n1\t1\ta\tso\n2\t2\tb\t\n"
    data = read(content, "t.tab")
    assert data.records() == [{"n": 1, "code": "1"}, {"n": 2, "code": "2"}]
    assert (data.classes, list(data.metadata)) == (("a", "b"), ["note"])


@pytest.mark.parametrize(
    "content",
    [
        "1.5,now,a\n2.5,now,b\n3.5,so,a\n",
        "5.1,3,rare\n" + "4.9,2,a\n6.2,4,b\n" * 9,
        "well,H,a\n" + "now,H,a\nso,L,b\n" * 9,
        "2020-01-31,a\n2021-01-31,b\n2022-01-31,b\n2022-02-28,a\n",
        "Is it so?,ask\nIt is so.,tell\nIs it now?,ask\n",
    ],
)
def test_a_first_row_of_data_is_not_lost(read, content):
    with pytest.raises(DataError, match="header=False"):
        read(content)
    assert len(read(content, header=False)) == len(read(content, header=True)) + 1


@pytest.mark.parametrize(
    "content",
    [
        "2020,2021,y\n" + "1,5,a\n2,6,b\n" * 9,
        "0,1,2\n" + "1,0,1\n0,1,2\n".replace("0,1,2", "1,1,2") * 9,
        "word,cue\n" + "so,cue\nnow,plain\n" * 9,
        "word,pause,cue\nword,1,cue\nnow,2,plain\n",
    ],
)
def test_a_header_may_have_numbers_or_values(read, content):
    assert len(read(content)) == content.count("\n") - 1


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["checked"] * 8, "'checked' in every row"),
        (["", "", "sure?"] * 3, "mostly empty"),
        (list("abcdefgh"), "nearly every row"),
        ([n % 150 for n in range(600)], "no regression"),
    ],
)
def test_a_last_column_that_cannot_be_classes_is_no_default_target(read, cells, message):
    content = "x,y,last\n" + "".join(f"1,{'ab'[n % 2]},{c}\n" for n, c in enumerate(cells))
    with pytest.raises(DataError, match=f"{message}.* target"):
        read(content, unlabelled="skip")
    assert read(content, target="y", ignore="last").classes == ("a", "b")


@pytest.mark.parametrize("content", ['w;y;\n";a;\nso;b;\n";a;\n', 'w,y\nso,a\n"Well,a\nno",b\n'])
def test_quotes_that_join_rows_are_refused_until_it_is_said_what_they_are(read, content):
    with pytest.raises(DataError, match="quotes join"):
        read(content)
    assert len(read(content, quoting=False, target="y")) == 3
    assert len(read(content, quoting=True, target="y")) < 3


def test_lines_of_prose_with_one_comma_each_are_one_cell(read):
    assert len(read('w,y\nso,a\n"Well, yes\nand no",b\n')) == 2


@pytest.mark.parametrize("at", [0, 1, 2])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_tabbed_rows_are_rows_whatever_quotes_they_hold(read, at, gap):
    tokens = ['"', "so", '"Well', 'no"', '"So" he said', '5"', "so", '"'] * 1200
    rows = [["p", "q"[: n % 2] + "r"] for n in range(len(tokens))]
    lines = (
        "\t".join([*row[:at], token, *row[at:]]) for row, token in zip(rows, tokens, strict=True)
    )
    header = "\t".join([*["v", "y"][:at], "w", *["v", "y"][at:]])
    data = read(f"\n{gap}".join([header, *lines]), target="y", nominal="w")
    assert [record["w"] for record in data.records()] == tokens


def test_tabbed_rows_may_still_quote_their_cells(read):
    data = read('v\tw\ty\n"a\nb"\t""""\tp\n"c\td"\t"e"\t"q\n\nr"\n')
    assert data.records() == [{"v": "a\nb", "w": '"'}, {"v": "c\td", "w": "e"}]
    assert data.classes == ("p", "q\n\nr")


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
def test_plain_decimals_rare_classes_and_sums_by_chance_are_data(read, content):
    assert len(read(content)) == content.count("\n") - 1


def test_a_space_that_does_not_break_is_a_space(read):
    assert read("w,y\nof\xa0course,a\n").records() == [{"w": "of course"}]


def test_spaces_inside_quotes_are_kept(read):
    data = read('v,w,y\n"a,","b ,"" ,c" ,"x"\n')
    assert data.records() == [{"v": "a,", "w": 'b ," ,c'}]


def test_a_cell_of_several_lines_is_kept_whole_among_padded_cells(read):
    data = read('v,w,y\n"a, "" ,\nb, "" ,\nc,c" , "d" ,x\n')
    assert data.records() == [{"v": 'a, " ,\nb, " ,\nc,c', "w": "d"}]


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
def test_a_blank_line_in_a_single_column_is_an_unknown_value(read, blank):
    data = read(f"durée\n1\n{blank}\n2\n\n", schema=EXPECTED.schema)
    assert data.column("durée").cells() == [1, None, 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("last", ["c,4,rare", "a,2.7,rare", "c,2.7,b"])
def test_a_last_row_that_is_only_partly_like_means_is_data(read, last):
    assert len(read("w,n,y\n" + "a,1,a\nb,2,b\nb,5,b\n" * 3 + last + "\n")) == 10
