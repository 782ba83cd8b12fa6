"""Tables as pandas, R, Excel and older learners save them."""

import gzip

import pytest

from cuelearn import C45Classifier, CuelearnWarning, DataError, Dataset, read_dataset, write_arff
from tests.data.helpers import contents

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

CLEAN = "word,pause,usage\nso,0.5,a\nnow,,b\nwell,2,a\nso,1.25,b\n"
HEADER, *ROWS = CLEAN.splitlines()
TABLE = {"word": ["so", "now", "well", "so"], "pause": [0.5, None, 2, 1.25], "usage": list("abab")}
EXPECTED = Dataset.from_table(TABLE, target="usage")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FROM_R = '"word" "pause" "usage"\n"1" "so" 0.5 "a"\n"2" "now" NA "b"\n'
FROM_R += '"3" "well" 2 "a"\n"4" "so" 1.25 "b"\n'


def numbered(names, corner=",", cut=","):
    rows = (f"{name},{row}\n" for name, row in zip(names, ROWS, strict=True))
    return f"{corner}{HEADER}\n{''.join(rows)}".replace(",", cut)


SKIPPED = {
    "a title": ("Cues\n\n" + CLEAN, r"line 1: skipped 'Cues' .* skip_rows=2"),
    "a padded title": ("Cues, in 2024,\n" + CLEAN, "skip_rows=1"),
    "a long title": ("Cues, calls, pauses, and more\n" + CLEAN, "skip_rows=1"),
    "a title with a quote": ('"Now" and "so"\n' + CLEAN, "skip_rows=1"),
    "many notes": ("# a note\n" * 40 + CLEAN, "and 39 more above the header on line 41"),
    "named notes": ("Author,Jo\nYear,2024\n,,\n" + CLEAN, "skip_rows=3"),
    "a title over decimal commas": ("Cues, all\n" + GERMAN, "skip_rows=1"),
}
SAME = {
    "Excel's delimiter": "sep=;\n" + GERMAN,
    "an odd delimiter": "sep=^\n" + CLEAN.replace(",", "^"),
    "pandas": numbered(range(4)),
    "pandas, joined frames": numbered([7, 0, 7, 1]),
    "named rows": numbered("pqrs"),
    "pyarrow's index": numbered(range(4), "__index_level_0__,"),
    "write.table": FROM_R,
    "write.table, tabs": FROM_R.replace(" ", "\t"),
    "write.table, no quotes": FROM_R.replace('"', ""),
    "write.table, commas": numbered("1234", ""),
    "write.table, filtered": numbered([4, 9, 2, 11], ""),
    "write.table, named rows": numbered("pqrs", "", "\t"),
    "write.csv": '"",' + FROM_R.replace(" ", ","),
    "write.csv2": '"";' + FROM_R.replace(" ", ";").replace(".", ","),
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "#N/A": CLEAN.replace(",,", ",#N/A,"),
}


@pytest.mark.parametrize("form", SAME)
def test_what_other_tools_write_is_read_without_a_word(read, form):
    assert contents(read(SAME[form])) == contents(EXPECTED)


@pytest.mark.parametrize("mark", ["NA", "#N/A", "#NULL!", "--undefined--", "<NA>", "NaN", "?"])
def test_their_marks_are_unknown_among_words_too(read, mark):
    content = f"w,y\nso,a\n{mark},b\n"
    assert read(content).records()[1] == {"w": None}
    assert read(content, missing=[]).records()[1] == {"w": mark}
    assert read(content.replace(mark, f'"{mark}"')).records()[1] == {"w": mark}


@pytest.mark.parametrize("form", SKIPPED)
def test_what_is_skipped_is_said_with_the_option_that_confirms_it(read, form):
    content, message = SKIPPED[form]
    with pytest.warns(CuelearnWarning, match=message) as caught:
        assert contents(read(content)) == contents(EXPECTED)
    (warning,) = caught
    if options := warning.message.options:
        assert contents(read(content, **options)) == contents(EXPECTED)


def test_decimal_commas_are_found_wherever_they_start(read):
    assert contents(read(GERMAN)) == contents(EXPECTED)
    data = read("x;y\n" + "".join(f"{n % 2000};a\n" for n in range(40_000)) + "0,5;b\n")
    assert data.take([1999, -1]).records() == [{"x": 1999}, {"x": 0.5}]
    assert read("x;z;y\n1,250;0,5;a\n").records() == [{"x": 1.25, "z": 0.5}]
    assert read("x;z;y\n1,2;0.5;a\n", nominal="x").records() == [{"x": "1,2", "z": 0.5}]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x;y\n1,250;a\n3,000;b\n", {}, "decimal=','.*thousands"),
        ("x;z;y\n0,5;0.5;a\n", {}, "decimal=','"),
        (GERMAN, {"decimal": "."}, "'0,5'.*decimal mark"),
        ("Cues\n" + CLEAN, {"skip_rows": 0}, "skip_rows=1"),
        ("Cues\n" + "\n".join(ROWS), {}, "line 2: the row has 3 cells"),
        ("x,y\nso,no,a\nnow,no,b\nso,yes,a\n", {}, "line 2: the row has 3 cells"),
        (",x,y\nso,1,a\nso,2,b\n", {}, "column 1 has no name"),
        ('w,y\n"Well" he said,a\n', {}, "line 2: .*quoting=False"),
        ("x,y\n4,25,a\n9,5,b\n", {}, "decimal comma"),
        ("x,y\n1,a\n１２,b\n3,a\n", {}, "digits 0 to 9"),
        ("so,so,a\nno,no,b\n", {}, "header=False"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(read, content, options, message):
    with pytest.raises(DataError, match=message):
        read(content, **options)


def test_without_quoting_a_quotation_mark_is_a_character(read):
    content = 'w\ty\n"\ta\nso\tb\n"\ta\n'
    data = read(content + '"Well" he said\tb\n', quoting=False)
    assert [record["w"] for record in data.records()] == ['"', "so", '"', '"Well" he said']


@pytest.mark.parametrize("cut", [",", "\t", " ", "   ", " \t"])
@pytest.mark.parametrize("name", ["t.train", "t.data", "t.test"])
def test_a_table_without_a_header(read, cut, name):
    data = read("so 1 a\nnow 2.5 b\n".replace(" ", cut), name, header=False)
    assert data.records() == [{"x0": "so", "x1": 1}, {"x0": "now", "x1": 2.5}]
    assert data.labels.tolist() == ["a", "b"]


def test_without_a_header_punctuation_may_be_a_cell_and_the_labels_may_come_first(read):
    data = read("a , so\nb so ;\na , |\n", header=False, target=0)
    assert (data.labels.tolist(), data.records()[0]) == (list("aba"), {"x1": ",", "x2": "so"})
    for content in ("b , so\nb so ;\n", ", so\nso ;\n"):
        assert read(content, header=False, schema=data.schema).records() == data.records()[:2]


def test_a_comma_before_a_tab_can_be_a_value(read):
    assert read(",\ta\nso\tb\n", header=False).records() == [{"x0": ","}, {"x0": "so"}]


def test_without_a_header_a_models_features_are_found_by_position(read):
    content = "\n".join(ROWS)
    assert read(content, header=False, schema=EXPECTED.schema).records() == EXPECTED.records()
    assert read(content, header=False, schema=EXPECTED.schema).labels.tolist() == TABLE["usage"]
    with pytest.raises(DataError, match="4 columns for the model's 2 features"):
        read("1,so,0.5,a\n", header=False, schema=EXPECTED.schema)


MARKS = "punct,n,y\n.,1,a\n?,?,b\n!,,a\n,2,b\n"


def test_a_question_mark_among_punctuation_is_a_value(read):
    assert read(MARKS).records()[1] == {"punct": "?", "n": None}
    assert read(MARKS, missing="?").records()[1]["punct"] is None
    assert read(MARKS, missing=[]).records() == read(MARKS).records()


def test_a_mark_that_the_model_knows_is_that_value(read):
    table = {"phone": ["?", "", "t"] * 2, "y": ["?", "NA", "t"] * 2}
    model = C45Classifier().fit(Dataset.from_table(table, target="y")).model_
    content = "phone,y\n?,?\n,NA\nt,t\n"
    data = read(content, schema=model.schema)
    assert model.predict(data).tolist() == data.labels.tolist() == ["?", "NA", "t"]
    assert read("phone\n?\n", schema=model.schema, missing="?").records() == [{"phone": None}]


@pytest.mark.parametrize("n_more", [0, 3000])
def test_marks_may_be_words_or_numbers(read, n_more):
    more = "".join(f"so,{n}.5,{'a' * 500}\n" for n in range(n_more))
    data = read(f"w,n,y\n{more}-,-999.0,a\n?,-,b\nso,1,a\n", missing=["-", -999])
    assert data.take([-3, -2]).records() == [{"w": None, "n": None}, {"w": "?", "n": None}]


def test_a_bare_na_is_unknown_where_r_would_have_quoted_a_word(read):
    data = read('"land","ok","y"\n"NA",TRUE,"NA"\nNA,NA,"a"\n')
    assert data.records() == [{"land": "NA", "ok": True}, {"land": None, "ok": None}]
    assert data.classes == ("NA", "a")
    data = read("ok,y\nTRUE,a\nNA,b\nFALSE,a\n")
    assert [record["ok"] for record in data.records()] == [True, None, False]
    assert read("ok\nNA\n", schema=data.schema).records() == [{"ok": None}]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("x,y\n1,yes\n2,\n3,no\n", "t.csv"),
        ("x,y\n1,yes\noops,?\n3,no\n", "t.csv"),
        ("x,y\n1,yes\n2,NA\n3,no\n", "t.csv"),
        ('"x","y"\n1,"yes"\n2,NA\n3,"no"\n', "t.csv"),
        ("@attribute x real\n@attribute y {no,yes}\n@data\n1,yes\n2,?,{5}\n3,no\n", "t.arff"),
    ],
)
def test_rows_without_a_label_are_refused_or_skipped_and_counted(read, content, name):
    with pytest.raises(DataError, match="unlabelled='skip'"):
        read(content.replace("oops", "2"), name)
    with pytest.warns(CuelearnWarning, match="skipped 1 of 3 rows"):
        data = read(content, name, unlabelled="skip")
    assert (data.records(), data.classes) == ([{"x": 1}, {"x": 3}], ("no", "yes"))


def test_na_is_a_value_among_codes_of_two_capitals_or_in_a_nominal_column(read):
    assert read("w,y\nEU,a\nNA,b\n").records()[1] == {"w": "NA"}
    assert read("w,y\nso,a\nNA,b\n", nominal="w").records()[1] == {"w": "NA"}
    assert read("w,y\n1,a\nNA,b\n2,a\n", nominal="w").records()[1] == {"w": None}


def test_a_true_minus_sign_is_read(read):
    assert read("x;y\n−1,5;a\n−2;b\n").records() == [{"x": -1.5}, {"x": -2}]


def test_one_column_of_full_names_is_not_cut_at_spaces(read):
    names = ["Jo March", "Amy March", "Tom Sawyer"]
    schema = Dataset.from_table({"full name": names}, list("aab")).schema
    data = read("\n".join(["full name", *names]), schema=schema)
    assert [record["full name"] for record in data.records()] == names


def test_na_can_be_a_class(read):
    with pytest.raises(DataError, match=r"missing=\[''\]"):
        read("x,y\n1,EU\n2,NA\n")
    assert read("x,y\n1,yes\n2,NA\n", missing=[]).classes == ("NA", "yes")


def test_any_format_may_be_compressed(read, tmp_path):
    packed = gzip.compress(CLEAN.encode())
    assert contents(read(packed, "t.CSV.GZ")) == contents(EXPECTED)
    write_arff(EXPECTED, tmp_path / "t.arff.gz")
    assert gzip.decompress((tmp_path / "t.arff.gz").read_bytes()).startswith(b"@relation")
    assert contents(read_dataset(tmp_path / "t.arff.gz")) == contents(EXPECTED)
    (tmp_path / "t.names").write_text("a, b.\nx: continuous.\n")
    assert len(read(gzip.compress(b"1,a\n"), "t.data.gz")) == 1
    assert len(read_dataset(tmp_path / "t.names")) == 1
    for damaged in (packed[:-5], CLEAN, packed[:12] + bytes(9) + packed[21:]):
        with pytest.raises(DataError, match="not a whole gzip file"):
            read(damaged, "t.csv.gz")


def test_an_error_carries_its_place_and_options(read):
    with pytest.raises(DataError) as caught:
        read("x,y\n1,a\n-,b\n2,a\n")
    assert (caught.value.line, caught.value.column) == (3, "x")
    assert caught.value.options["missing"] == ["-", "?"]


def test_letting_a_question_mark_be_a_value_keeps_the_unknown_values_of_r(read):
    content = '"p","ok","y"\n"?",TRUE,"a"\nNA,NA,"b"\n"NA",FALSE,NA\n"NA",FALSE,"a"\n'
    with pytest.warns(CuelearnWarning, match="skipped 1 of 4 rows"):
        data = read(content, missing=[], unlabelled="skip")
    assert [tuple(r.values()) for r in data.records()] == [("?", True), (None, None), ("NA", False)]
    with pytest.raises(DataError, match="put it in quotes"):
        read(content)


def test_the_index_that_pyarrow_writes_last_is_not_the_target(read):
    data = read("x,y,__index_level_0__\n1,a,4\n2,b,0\n")
    assert (data.feature_names, data.classes) == (("x",), ("a", "b"))


def test_without_a_header_an_ignored_column_does_not_shift_unlabelled_rows(read):
    schema = read("7 1 2 a\n8 3 4 b\n", header=False, ignore=[0]).schema
    for content in ("9 5 6\n", "9 5 6 a\n", "5 6\n"):
        assert read(content, header=False, schema=schema).records() == [{"x1": 5, "x2": 6}]
