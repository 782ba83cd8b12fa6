import pytest

from cuelearn import CuelearnWarning, DataError, Dataset
from cuelearn.data import open_source, read_chunks, read_test_set

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

SCHEMA = Dataset.from_table(
    {"code": ["007", "7"], "flag": [True, False], "grade": [1, 2], "size": [1, 2], "y": [0, 1]},
    target="y",
    nominal="grade",
).schema


def test_cells_are_read_as_the_models_types(read):
    data = read("Y,,SIZE,grade,flag,code\n1,?,007,2.0,TRUE,007\n0,x,NA,1,false,7\n", schema=SCHEMA)
    assert repr(data.records()) == repr(
        [
            {"code": "007", "flag": True, "grade": 2, "size": 7.0},
            {"code": "7", "flag": False, "grade": 1, "size": None},
        ]
    )
    assert data.labels.tolist() == [1, 0]


def test_labels_are_optional(read):
    assert read("size\n1\n", schema=SCHEMA).labels is None
    assert read("size,y\n1,?\n", schema=SCHEMA).labels is None
    assert read("size,truth\n1,1\n", schema=SCHEMA, target="truth").classes == (1,)
    with pytest.warns(CuelearnWarning, match="line 3: .*no labels are read"):
        assert read("size,y\n1,1\n2,\n", schema=SCHEMA).labels is None


def test_a_label_may_be_new_but_not_a_slip(read):
    schema = Dataset.from_table({"x": [1], "y": ["low"]}, target="y").schema
    assert read("x,y\n1,high\n", schema=schema).classes == ("high",)
    with pytest.raises(DataError, match=r"'low' and 'low\.'"):
        read("x,y\n1,low.\n", schema=schema)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("size\n1\nbig\n", "line 3: 'size' holds numbers, but has 'big'"),
        ("Size,SIZE\n1,2\n", "could each be"),
        ("a,b\n1,2\n", "no column 'code', nor any other"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content, schema=SCHEMA)


def test_unseen_values_are_kept_and_reported_when_they_are_many_or_slips(read):
    schema = Dataset.from_table({"word": ["now", "so"]}).schema
    assert read("word\nnow\nwell\n", schema=schema).records()[1] == {"word": "well"}
    with pytest.warns(CuelearnWarning, match=r"mostly unseen values \(2 of 3\), such as 'well'"):
        read("word\nnow\nwell\nwell\n", schema=schema)
    with pytest.warns(CuelearnWarning, match="'Now', an unseen value, where the model knows 'now'"):
        read("word\nnow\nso\nNow\n", schema=schema)


def test_chunks_add_up_to_the_file(read, tmp_path):
    rows = "".join(f"{n}{' ' * 300},007,true,{n % 2 + 1},{n}.5\n" for n in range(8000))
    whole = read("id,code,flag,grade,size\n" + rows, schema=SCHEMA)
    with open_source(tmp_path / "table.csv") as source:
        chunks = list(read_chunks(source, SCHEMA, SCHEMA.feature_names, keep=["id"]))
    assert len(chunks) > 1
    assert [record for data, _ in chunks for record in data.records()] == whole.records()
    assert [int(cell) for _, (ids,) in chunks for cell in ids] == list(range(8000))


def test_a_test_set_keeps_its_groups_and_other_columns(tmp_path):
    (tmp_path / "t.csv").write_text("who,size,note,truth,junk\nA,1,x,0,?\nB,2,,1,?\n")
    with open_source(tmp_path / "t.csv") as source:
        data = read_test_set(source, SCHEMA, ignore=["junk", "absent"], group="who")
    assert (data.labels.tolist(), data.groups.tolist()) == ([0, 1], ["A", "B"])
    assert list(data.metadata) == ["who", "note"]
