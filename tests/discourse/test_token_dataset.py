import gzip

import pytest

import cuelearn as cl
from cuelearn.discourse import Passage, read_conllu, token_dataset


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
