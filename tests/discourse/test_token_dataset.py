import gzip

import pytest

import cuelearn as cl
from cuelearn.discourse import Passage, cue_phrase_dataset, read_conllu, token_dataset


def labels(passages):
    return [[token.label for token in passage.tokens] for passage in passages]


def test_labels_come_from_a_whole_key_of_the_words(samples):
    passages = read_conllu(samples / "units.conllu", label="Seg")
    assert list(map(str, passages)) == ["So we left .", "It 's so", "Café"]
    assert labels(passages) == [["B", "O", "O", None], ["B", "O", "O"], ["B"]]
    assert labels(read_conllu(samples / "units.conllu", label="MSeg", default="no"))[0] == [
        "s-o",
        "no",
        "no",
        "x",
    ]


def test_comments_give_documents_and_metadata(samples):
    assert [(each.document, each.metadata) for each in read_conllu(samples / "units.conllu")] == [
        ("first", {"genre": "talk", "speaker": "A"}),
        ("first", {"genre": "talk", "speaker": "B"}),
        ("second", {}),
    ]


@pytest.mark.parametrize("column", ["UPOS", "upos"])
def test_a_column_that_gives_the_labels_is_no_feature(samples, column):
    data = token_dataset(read_conllu(samples / "units.conllu", label=column), width=0)
    assert data.feature_names == ("word", "lemma")
    assert data.labels.tolist() == ["ADV", "PRON", "VERB", "PUNCT", "PRON", "AUX", "ADV"]


def test_conllu_plus_names_its_own_columns(tmp_path):
    path = tmp_path / "plus.conllup"
    path.write_text("# global.columns = ID FORM DM:USE\n1\tso\tyes\n\n1\twe\t_\n")
    assert labels(read_conllu(tmp_path, label="DM:USE")) == [["yes"], [None]]


def test_a_row_has_its_neighbours_tags_and_metadata(samples):
    data = token_dataset(read_conllu(samples / "units.conllu", label="Seg"), width=1)
    assert data.labels.tolist() == list("BOOBOOB")
    assert data.groups.tolist() == ["first"] * 6 + ["second"]
    assert data.metadata["speaker"].tolist() == [*"AAABBB", None]
    assert data.records()[2] == {
        "word": "left",
        "word_m1": "we",
        "word_p1": ".",
        "pos": "VERB",
        "pos_m1": "PRON",
        "pos_p1": "PUNCT",
        "lemma": "leave",
        "lemma_m1": "we",
        "lemma_p1": ".",
    }
    assert data.records()[3]["word_m1"] == "(edge)"


def test_a_lexicon_chooses_the_rows_and_metadata_may_be_a_feature(samples):
    passages = read_conllu(samples / "units.conllu", label="Seg")
    data = token_dataset(passages, width=1, lexicon=["so", "we left"], metadata_features="speaker")
    assert [(r["word_m1"], r["word"], r["speaker"]) for r in data.records()] == [
        ("(edge)", "so", "A"),
        ("so", "we", "A"),
        ("we", "left", "A"),
        ("'s", "so", "B"),
    ]


def test_without_labels_every_token_is_a_row_to_predict():
    data = token_dataset([Passage("So we"), Passage([]), Passage("left")], width=0)
    assert ([record["word"] for record in data.records()], data.labels) == (
        ["so", "we", "left"],
        None,
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda path: read_conllu(path, label="seg"), "Did you mean 'Seg'"),
        (lambda path: read_conllu(path, label="DEPREL"), "no word has .* 'DEPREL'"),
        (lambda path: token_dataset(path), "such as read_conllu returns"),
        (lambda path: token_dataset(read_conllu(path), width=-1), "width must be"),
        (lambda path: token_dataset(read_conllu(path), lexicon=["cat"]), "no token of the lex"),
        (lambda path: token_dataset(read_conllu(path), metadata_features="speak"), "'speaker'"),
    ],
)
def test_bad_input_is_explained(samples, call, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        call(samples / "units.conllu")


def test_a_gzipped_file_reads_the_same(samples, tmp_path):
    (folder := tmp_path / "zipped").mkdir()
    content = (samples / "rain.conllu").read_bytes()
    (folder / "rain.conllu.gz").write_bytes(gzip.compress(content))
    assert read_conllu(folder) == read_conllu(samples / "rain.conllu")


@pytest.fixture
def parsed(tmp_path):
    """A sentence as spaCy writes it, with a row for the second of two spaces."""
    rows = [
        "1\tShe\tshe\tPRON\t_\tCase=Nom\t3\tnsubj\t_\t_",
        "2\t \t \tSPACE\t_SP\t_\t1\tdep\t_\tSpaceAfter=No",
        "3\tran\trun\tVERB\t_\tMood=Ind|Tense=Past\t0\troot\t_\tSeg=B|Seg=I",
        "4\twell\twell\tADV\t_\tDegree=Pos\t3\tadvmod\t_\t_",
    ]
    (tmp_path / "a.conllu").write_text("\n".join(rows))
    return tmp_path / "a.conllu"


def test_fields_are_kept_and_give_labels(parsed):
    (passage,) = read_conllu(parsed, label="Tense")
    assert (str(passage), labels([passage])) == ("She ran well", [[None, "Past", None]])
    expected = {"HEAD": "0", "DEPREL": "root", "Mood": "Ind", "Seg": "B,I"}
    assert passage.tokens[1].fields.items() >= expected.items()
    assert "XPOS" not in passage.tokens[1].fields


def test_fields_are_features_on_request(parsed):
    passages = read_conllu(parsed, label="Tense")
    (record,) = token_dataset(passages, width=1, fields=["DEPREL", "Case"]).records()
    assert (record["DEPREL_p1"], record["Case_m1"], record["Case"]) == ("advmod", "Nom", "(none)")
    assert "DEPREL" not in token_dataset(passages).feature_names
    cues = cue_phrase_dataset(read_conllu(parsed), features=["token", "Degree"])
    assert cues.records() == [{"token": "well", "Degree": "Pos"}]


@pytest.mark.parametrize("field", ["Tense", "FEATS"])
def test_the_field_of_the_labels_is_no_feature(parsed, field):
    with pytest.raises(cl.SettingError, match="would give the label away"):
        token_dataset(read_conllu(parsed, label="Tense"), fields=field)


def test_conllu_plus_needs_words_but_no_ids(tmp_path):
    path = tmp_path / "plus.conllup"
    path.write_text("# global.columns = FORM NE\n# text = x\n#\tO\nOslo\tLOC\n")
    assert labels(read_conllu(path, label="NE")) == [["O", "LOC"]]
    path.write_text("# global.columns = ID LEMMA\n1\tso\n")
    with pytest.raises(cl.DataError, match="FORM is absent"):
        read_conllu(path)
