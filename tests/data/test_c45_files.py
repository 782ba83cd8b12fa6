import pytest

from cuelearn import DataError, read_dataset

NAMES = """| The classes come first.
yes, no,
  don't   know.

size: continuous.  id: ignore.
mark: \\,, a.b, St\\. Paul | a comment
word: discrete 2.
only: one.| no line end"""


@pytest.fixture
def cases(read, tmp_path):
    def cases(content, names=NAMES, suffix="data"):
        (tmp_path / "t.names").write_bytes(names.encode())
        return read(content, f"t.{suffix}")

    return cases


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_names_and_cases(cases, tmp_path, line_end):
    content = (
        "1., 17, \\,, z, one, yes.\n\n?,18,St\\. Paul,\n a,\\?,don't know,\n.5,19,a.b,z,one,no."
    )
    data = cases(content.replace("\n", line_end), NAMES.replace("\n", line_end))
    assert [list(record.values()) for record in data.records()] == [
        [1.0, ",", "z", "one"],
        [None, "St. Paul", "a", None],
        [0.5, "a.b", "z", "one"],
    ]
    assert data.classes == ("yes", "no", "don't know")
    assert list(data.labels) == ["yes", "don't know", "no"]
    assert data.schema.feature("word").values == ("z", "a")
    assert read_dataset(tmp_path / "t.names").records() == data.records()


def test_upper_case_extensions_and_a_feature_named_class(read, tmp_path):
    (tmp_path / "T.NAMES").write_text("a, b.\nclass: first, second.\n")
    data = read("first, a\n", "T.DATA")
    assert (data.feature_names, data.schema.target.name) == (("class",), "class_")


def test_only_a_test_file_may_exceed_a_discrete_count(cases):
    content = "".join(f"1,1,a.b,{word},one,yes\n" for word in "abc")
    assert len(cases(content, suffix="test")) == 3
    with pytest.raises(DataError, match="line 3: 'c' is one value too many"):
        cases(content)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("1,1,a.b,z,yes", "has 5 values"),
        ("1,1,a.b,z,one,yes,no", "has 7 values"),
        ("1,1,a.b,,one,yes", "empty"),
        ("1,1,a.b,12:30,one,yes", "colon"),
        ("1x,1,a.b,z,one,yes", "has '1x'"),
        ("1,1,a.c,z,one,yes", "not a declared value"),
        ("1,1,a.b,z,one,Yes", "not a declared value"),
        ("1,1,a.b,z,one,?", "label"),
    ],
)
def test_a_bad_case_is_refused_with_its_line(cases, case, message):
    good = "1,1,a.b,z,one,yes\n"
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        cases(f"{good}{case}\n{good}")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("", "ends before the classes"),
        ("x: continuous.", "line 1: expected the classes"),
        ("a, a.", "twice"),
        ("a, b.\nx continuous.", "line 2: expected a colon"),
        ("a, b.\nx: discrete.", "line 2: .*at least 2"),
        ("a, b.\nx: u, v.\nx: u, v.", "line 3: two features"),
        ("a, b.\nx: u,", "ends before the values of 'x'"),
    ],
)
def test_bad_names_are_refused(cases, names, message):
    with pytest.raises(DataError, match=message):
        cases("u,a\n", names)


def test_cases_need_their_names_file(read):
    with pytest.raises(DataError, match=r"needs t\.names beside it"):
        read("1,a\n", "t.data")


def test_a_row_of_separators_is_skipped(cases):
    assert len(cases("1,1,a.b,z,one,yes\n,,,,,\n1,1,a.b,z,one,no\n")) == 2


C50_NAMES = """outcome.  | C5.0 names its target
id: label.
outcome: yes, no.
grade: [ordered] low, mid, high.
leak: continuous.
case weight: continuous.
attributes excluded: leak.
"""


def test_the_names_of_c50(cases):
    data = cases("p,yes,high,1,2.5\nq,no,low,0,1\n", C50_NAMES)
    assert data.records() == [{"grade": "high"}, {"grade": "low"}]
    assert (data.labels.tolist(), data.weights.tolist()) == (["yes", "no"], [2.5, 1])
    assert data.metadata["id"].tolist() == ["p", "q"]
    assert data.schema.feature("grade").ordered
    included = cases("p,yes,high,1,1\n", C50_NAMES.replace("excluded", "included"))
    assert included.records() == [{"leak": 1}]


@pytest.mark.parametrize(
    ("old", "new", "case"),
    [
        ("leak: continuous", "leak: time", ""),
        ("leak: continuous", "leak := a > 2", ""),
        ("outcome.", "leak: 1, 2.", ""),
        ("", "", "p,yes,N/A,1,1\n"),
        ("", "", "p,yes,low,1,?\n"),
    ],
)
def test_what_cannot_be_read_is_named_as_c50s(cases, old, new, case):
    with pytest.raises(DataError, match=r"line \d: .*(C5\.0's|weights)"):
        cases(case, C50_NAMES.replace(old, new))


def test_an_ignored_column_may_hold_times(read, tmp_path):
    (tmp_path / "t.names").write_text("a, b.\nat: ignore.\nx: continuous.\n")
    assert read("12:30:05, 1, a\n", "t.data").records() == [{"x": 1}]
