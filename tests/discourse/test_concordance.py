import csv
import gzip
from functools import partial

import pytest

import cuelearn as cl
from cuelearn.discourse import cue_phrase_dataset, read_concordance, tag_cues, token_dataset

COLUMNS = {"left": "left", "node": "kwic", "right": "right", "label": "Use"}


@pytest.fixture
def table(samples):
    return samples / "lines.csv"


def features(passages, *names, **options):
    data = cue_phrase_dataset(passages, features=names, **options)
    return [(*record.values(), y) for record, y in zip(data.records(), data.labels, strict=True)]


def test_a_row_labels_its_node_and_other_cues_are_context(table):
    assert features(read_concordance(table, **COLUMNS), "token", "C-P", "O-P", "O-S") == [
        ("so", True, "false", "false", "DM"),
        ("so", False, "false", "false", "nonDM"),
        ("well", False, "paragraph", "comma", "DM"),
        ("well", False, "period", "false", "DM"),
    ]


def test_other_columns_are_metadata(table):
    passages = read_concordance(table, **COLUMNS, document="file")
    assert [(each.document, each.metadata) for each in passages[1:3]] == [
        ("a", {"Speaker": "007", "Age": None}),
        ("b", {"Speaker": "12", "Age": 41}),
    ]
    data = cue_phrase_dataset(passages)
    assert (data.groups.tolist(), list(data.metadata)) == (list("aabb"), ["Speaker", "Age"])


def test_without_labels_the_nodes_are_still_the_only_rows(table):
    passages = read_concordance(table, left="Left", node="KWIC", right="Right")
    assert len(cue_phrase_dataset(passages)) == len(token_dataset(passages)) == 4


def test_any_node_gets_a_row_and_no_longer_phrase_swallows_it(edited):
    passages = read_concordance(edited("lines.csv", '"Well,"', "You know"), **COLUMNS)
    nodes = [("so", "DM"), ("so", "nonDM"), ("you know", "DM"), ("well", "DM")]
    assert features(passages, "token") == nodes
    lexicon = ["and so", "so we", "so", "well", "you know"]
    assert features(passages, "token", lexicon=lexicon) == nodes
    assert features(passages, "token", lexicon=["so"]) == nodes[:2]


def test_a_model_of_a_concordance_can_tag(table):
    renamed = {"DM": "discourse", "nonDM": "sentential"}
    data = cue_phrase_dataset(read_concordance(table, **COLUMNS), labels=renamed)
    (cue,) = tag_cues("It was so cold", cl.MemoryClassifier().fit(data))
    assert cue.usage == "sentential"


@pytest.mark.parametrize("mark", ["", "?", "NA", "n/a"])
def test_a_row_without_a_label_is_counted(edited, mark):
    with pytest.warns(cl.CuelearnWarning, match="line 3: this row has no label.* 1 of 4"):
        passages = read_concordance(edited("lines.csv", "nonDM", mark), **COLUMNS)
    assert len(cue_phrase_dataset(passages)) == 3


@pytest.mark.parametrize("spelling", ["dm", "DM.", "ＤＭ"])
def test_a_label_in_two_spellings_is_treated_as_in_a_table(edited, spelling):
    path = edited("lines.csv", ",DM", f",{spelling}")
    for read in (
        partial(cl.read_dataset, target="Use", nominal=["Speaker"]),
        partial(read_concordance, **COLUMNS),
    ):
        with pytest.raises(cl.DataError, match=r"differ only in spelling.*nominal"):
            read(path)
    passages = read_concordance(path, **COLUMNS, nominal=["Use", "Age"])
    assert len(cue_phrase_dataset(passages).classes) == 3
    assert passages[0].metadata["Age"] == "30"


def test_a_table_may_be_saved_in_other_ways(table):
    clean = read_concordance(table, **COLUMNS)
    text = table.read_text("utf-8").replace('"Well,"', "Well§").replace(",", "\t").replace("§", ",")
    other = table.with_suffix(".tsv")
    other.write_bytes(f"My coding\n{text}".replace("\n", "\r\n").encode("utf-16"))
    assert read_concordance(other, **COLUMNS, encoding="utf-16", skip_rows=1) == clean


def saved(table, delimiter):
    rows = csv.reader(table.read_text("utf-8").splitlines())
    return "".join(delimiter.join(row) + "\r\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("excel.csv", lambda table: saved(table, ";").encode("utf-8-sig")),
        ("antconc.txt", lambda table: saved(table, "\t").encode()),
        ("padded.csv", lambda table: saved(table, ";").replace("\r", ";;\r").encode()),
        ("lines.csv.gz", lambda table: gzip.compress(table.read_bytes())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_reads_alike_however_it_was_saved(table, name, content):
    table.with_name(name).write_bytes(content(table))
    assert read_concordance(table.with_name(name), **COLUMNS) == read_concordance(table, **COLUMNS)


def test_a_workbook_with_a_title_reads_alike(table):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["My coding"], [], *csv.reader(table.read_text("utf-8").splitlines())]:
        book.active.append(row)
    book.save(path := table.with_suffix(".xlsx"))
    with pytest.warns(cl.CuelearnWarning, match="skipped 'My coding'"):
        assert read_concordance(path, **COLUMNS) == read_concordance(table, **COLUMNS)


def test_marks_for_unknown_are_text_in_a_context_and_commas_may_be_decimal(tmp_path):
    path = tmp_path / "lines.csv"
    path.write_text("left;kwic;right;Use;pause\n-;so;?;DM;0,25\n?;so;-;-;-\n;so;;?;1\n")
    with pytest.warns(cl.CuelearnWarning, match="line 3: this row has no label.* 1 of 3"):
        passages = read_concordance(path, **COLUMNS, missing="-")
    assert [(str(p), p.tokens[p.node[0]].label, p.metadata["pause"]) for p in passages] == [
        ("- so ?", "DM", 0.25),
        ("? so -", None, None),
        ("so", "?", 1),
    ]


def test_quotation_marks_in_plain_tsv_are_text(tmp_path):
    path = tmp_path / "lines.tsv"
    path.write_text('left\tkwic\tright\tUse\n"Well" he said\tso\twe left\tDM\n')
    (line,) = read_concordance(path, **COLUMNS)
    assert str(line) == '" Well " he said so we left'


def test_text_that_a_spreadsheet_destroyed_is_refused_or_left_out(tmp_path):
    path = tmp_path / "lines.csv"
    path.write_text("left,kwic,right,Use\nand,so,on,DM\nand,so,#NAME?,DM\n")
    with pytest.raises(cl.DataError, match=r"line 3: '#NAME.' stands where .* missing="):
        read_concordance(path, **COLUMNS)
    with pytest.warns(cl.CuelearnWarning, match="left out: 1 of 2"):
        assert len(cue_phrase_dataset(read_concordance(path, **COLUMNS, missing="#NAME?"))) == 1


@pytest.fixture
def line(tmp_path):
    """A function that reads one line of a concordance."""

    def read(*cells, **options):
        with (tmp_path / "line.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([COLUMNS.values(), [*cells, "DM"]])
        return read_concordance(tmp_path / "line.csv", **COLUMNS, **options)[0]

    return read


def test_the_neighbours_of_a_node_lie_outside_it(line):
    passage = line("he_PNP will_VM0", "be_VBI kept_VVN standing_VVG", "at_PRP home_NN1")
    data = token_dataset(passage, lexicon=["be kept standing"], metadata_features="node")
    (record,) = data.records()
    words = [record[f"word{end}"] for end in ("_m2", "_m1", "", "_p1", "_p2")]
    assert words == ["he", "will", "be", "at", "home"]
    assert (record["pos_p1"], record["node"]) == ("PRP", "be kept standing")


@pytest.mark.parametrize(
    ("cells", "options", "tokens"),
    [
        (["they 'd met Mr. Li ,", "so", "`` U.S. ''"], {}, "they 'd met Mr. Li , so `` U.S. ''"),
        (["then", "they", "'ll go, won't they?"], {}, "then they 'll go , won't they ?"),
        (["Yes, Mr. Li", "so", "and/or"], {}, "Yes , Mr . Li so and / or"),
        (["Mr. Li", "so", "and/or"], {"tokenized": True}, "Mr. Li so and/or"),
        (["TCP/IP", "so", "A/B"], {"tokenized": False}, "TCP / IP so A / B"),
        (["it <pause dur='2'> ended <g/> ,", "so", "x"], {}, "it <pause dur='2'> ended , so x"),
    ],
)
def test_a_concordancers_tokens_are_not_cut_again(line, cells, options, tokens):
    assert str(line(*cells, **options)) == tokens


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["they_PNP 'd_VHD", "sat_VVN", "._PUN"], [("'d", "VHD", None), ("sat", "VVN", None)]),
        (["they had", "sat/VVN", "down"], [("had", None, None), ("sat", "VVN", None)]),
        (["a/DT/a 1/2/CD/1", "sat/VVN/sit", ""], [("1/2", "CD", "1"), ("sat", "VVN", "sit")]),
        (
            ["we|we|PP had|have|VH", "sat|sit|VVN", ""],
            [("had", "VH", "have"), ("sat", "VVN", "sit")],
        ),
    ],
)
def test_a_concordancers_tags_are_read(line, cells, expected):
    assert [(t.text, t.pos, t.lemma) for t in line(*cells).tokens[1:3]] == expected


@pytest.mark.parametrize(
    ("left", "right", "text", "before", "after"),
    [
        ("it ended </s><s>", "</s> <s n='2'> no", "it ended . well . no", "period", "period"),
        ("it ended ! '' </s><s>", "no . </s>", "it ended ! '' well no .", "period", "false"),
        ("A title </p><p><s>", "</P> more", "well .", "paragraph", "period"),
        ("yes <u who='B'> oh", "no", "oh well no", "false", "false"),
    ],
)
def test_markup_counts_as_a_boundary(line, left, right, text, before, after):
    passage = line(left, "well", right)
    assert (str(passage), features(passage, "O-P", "O-S")) == (text, [(before, after, "DM")])


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow.csv"])
def test_a_dataframe_is_read_as_its_file_is(library, tmp_path):
    path = tmp_path / "lines.csv"
    path.write_text("left,kwic,right,Use,age\n,So,we left,1,30\nand ,so,on,0,\nor,so,,,4.5\n")
    frame = pytest.importorskip(library).read_csv(path)
    with pytest.warns(cl.CuelearnWarning, match="line 4: this row has no label"):
        expected = read_concordance(path, **COLUMNS)
    with pytest.warns(cl.CuelearnWarning, match="^row 2: this row has no label"):
        assert read_concordance(frame, **COLUMNS) == expected
    with pytest.raises(cl.SettingError, match="encoding is for a file"):
        read_concordance(frame, **COLUMNS, encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"node": "KWIK"}, "lines.csv: node: there is no column 'KWIK'. Did you mean 'KWIC'"),
        ({"node": "Age"}, "line 3: the node, 'Age', is empty"),
        ({"document": "Age"}, "line 3: the document, 'Age', is empty"),
        ({"right": "left"}, "a column of its own"),
        ({"left": None}, "left must be a string"),
        ({"lable": "x"}, "Did you mean 'label'"),
    ],
)
def test_bad_input_is_explained(table, options, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        read_concordance(table, **COLUMNS | options)
