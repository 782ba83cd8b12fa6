import re
import warnings
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import cuelearn as cl
from cuelearn import discourse
from cuelearn.discourse import Cue, Passage, tag_cues
from cuelearn.discourse.tagger import _training
from cuelearn.discourse.tagger._tagging import MODEL_FILE

WORDS = ["Now", "and", "so", "Okay", "similarly", "we", "cats", "left", "uh", "the", "İ", "😀"]
GAPS = [" ", " ", " ", ", ", ". ", " -- ", "\n", "\r\n", "\u00a0", '" ']
PARAGRAPHS = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), max_size=12).map(
    lambda pairs: "".join(map("".join, pairs)) + "so"
)


def usages(text, model=None, **options):
    return [(cue.token, cue.usage) for cue in tag_cues(text, model, **options)]


def test_the_shipped_model_tells_the_two_uses_of_a_word_apart():
    assert usages("Well, it works well. We fed cats and dogs, and we left.") == [
        ("Well", "discourse"),
        ("well", "sentential"),
        ("and", "sentential"),
        ("and", "discourse"),
    ]


def marked(text):
    """Tag a text without its brackets, and put them around the discourse uses that are found."""
    text = re.sub(r"[][]", "", text)
    for cue in reversed(tag_cues(text)):
        if cue.usage == "discourse":
            text = f"{text[: cue.start]}[{cue.token}]{text[cue.end :]}"
    return text


# From Litman (1996), "Cue phrase classification using machine learning", JAIR 5, sections 1 and 3.
@pytest.mark.parametrize(
    "text",
    [
        "we might have the concept of [say] a researcher who has worked",
        "[Further], [and] this is crucial in AI",
        "let me just say that it bears a strong resemblance",
        "a place that is even stranger and further away",
        "to hold rules, [say] as an expert database for an expert system, [then] we expect it",
        "[Now] now that we have all been welcomed here it's time to get on",
        "[Now], now that we have all been welcomed here, it's time to get on",
    ],
)
def test_the_shipped_model_agrees_with_litmans_examples(text):
    assert marked(text) == text


@pytest.mark.parametrize("word", discourse.CUE_PHRASES)
@pytest.mark.parametrize(
    "frame", ["{}, we can begin.", "It is late. {}, the shop is shut.", '"{} -- who knows?"']
)
def test_any_cue_that_is_set_off_at_the_start_is_a_discourse_use(frame, word):
    assert tag_cues(frame.format(word.capitalize()))[0].usage == "discourse"


def test_the_shipped_model_holds_up_on_sentences_that_it_never_saw():
    lines = Path(__file__).with_name("cue_uses.txt").read_text("utf-8").splitlines()
    wrong = [line for line in lines if line[0] != "#" and marked(line) != line]
    assert len(wrong) <= 0.05 * len(lines), wrong


def test_the_shipped_model_is_short_and_never_certain():
    model = discourse.tagger_model()
    assert model.n_leaves <= 50 and "[]" not in str(model)
    assert max(line.count(",") for line in str(model).splitlines()) < 10
    assert all(cue.confidence < 1 for cue in tag_cues("Now, so, it works so well."))


@pytest.mark.parametrize("text", ["", " \n\n", "No-one's so-called www.and.org/or butter."])
def test_text_without_cues_gives_none(text):
    assert tag_cues(text) == []


@given(st.lists(PARAGRAPHS, min_size=1, max_size=3).map("\n\n".join))
def test_offsets_point_at_every_cue_in_the_original(text):
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # such as one about values that training never saw
        cues = tag_cues(text)
    words = re.finditer(r"\b(Now|and|so|Okay|similarly)\b", text)
    assert [(cue.token, cue.start, cue.end) for cue in cues] == [(w[0], *w.span()) for w in words]
    assert all(0.5 <= cue.confidence <= 1 for cue in cues)


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@given(st.lists(PARAGRAPHS, min_size=1, max_size=3))
def test_tagging_sees_the_features_that_training_does(paragraphs):
    data = discourse.cue_phrase_dataset(map(Passage, paragraphs), extra=True)
    expected = [discourse.tagger_model().rank(record)[0] for record in data.records()]
    cues = tag_cues("\n\n".join(paragraphs))
    assert [cue.usage for cue in cues] == [usage for usage, _ in expected]
    assert [cue.confidence for cue in cues] == pytest.approx([share for _, share in expected])


@pytest.mark.parametrize(
    ("gap", "usage"),
    [
        *((gap, "discourse") for gap in ("\n\n", "\r\n\r\n", "\r\r", "\n \t\n", "\u2029")),
        *((gap, "sentential") for gap in (" ", "\n", "\r\n", "\r")),
    ],
)
def test_only_a_blank_line_ends_a_paragraph(gap, usage):
    manual = discourse.hirschberg_litman_model("textual")
    assert usages(f"\ufeffSo we left{gap}now", manual) == [("So", "discourse"), ("now", usage)]


def test_a_model_brings_the_lexicon_that_it_was_trained_with():
    def passage(text, label):
        return Passage([discourse.Token(word, label=label) for word in text.split()])

    passages = [passage("by the way", "discourse"), passage("anyway", "sentential")] * 3
    data = discourse.cue_phrase_dataset(passages, lexicon=["by the way", "anyway"])
    assert tag_cues("So, by  the\nway, anyway", cl.C45Classifier().fit(data)) == [
        Cue("by  the\nway", 4, 15, "discourse", 1.0),
        Cue("anyway", 17, 23, "sentential", 1.0),
    ]


def test_a_lexicon_can_be_given_and_a_model_may_test_nothing():
    model = cl.parse_model("default discourse")
    assert usages("So, anyway", model, lexicon=["anyway"]) == [("anyway", "discourse")]


def test_only_chooses_the_cues_and_a_model_may_answer_unknown():
    model = cl.parse_model("if preceding_cue = true then unknown\ndefault discourse")
    assert usages("And so we left so", model, only=["so"]) == [
        ("so", "unknown"),
        ("so", "discourse"),
    ]
    assert usages("And we left", model, only=["so"]) == []


@pytest.mark.parametrize("learner", [cl.RuleClassifier(), cl.MemoryClassifier()], ids=repr)
def test_any_learner_can_tag(learner):
    learner.fit(discourse.cue_phrase_sample())
    assert usages("Now, we left.", learner) == [("Now", "discourse")]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tag_cues(b"so"), "must be a string"),
        (lambda: tag_cues("so", "model.json"), "a model or a fitted learner"),
        (lambda: tag_cues("so", cl.C45Classifier()), "fit"),
        (lambda: tag_cues("so", cl.parse_model("default yes")), "but it predicts 'yes'"),
        (lambda: tag_cues("so", discourse.hirschberg_litman_model("prosodic")), "raw text does"),
    ],
)
def test_bad_input_is_explained(call, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        call()


@pytest.mark.slow
def test_the_shipped_model_is_what_its_command_builds(shared, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    data = _training.training_data(shared / "data/gum")
    genres = {document.split("_")[1] for document in data.groups if document.startswith("GUM")}
    assert genres == {"academic", "court", "interview", "news"}
    assert _training.model_text(data) == MODEL_FILE.read_text("utf-8")


@pytest.mark.slow
def test_the_shipped_model_holds_up_on_genres_that_it_never_saw(shared):
    files = [p for g in ("bio", "voyage") for p in shared.glob(f"data/gum/**/GUM_{g}_*.conllu")]
    passages = discourse.read_gum(files, retokenize=True)
    labels = discourse.cue_phrase_dataset(passages).labels
    predicted = [cue.usage for cue in tag_cues("\n\n".join(map(str, passages)))]
    assert (labels == predicted).mean() >= 0.87


@pytest.mark.parametrize("end", ["-\n", "-\r\n", "- \n  ", "‐\n", "\xad\n", "-\n\f"])
def test_a_word_hyphenated_at_the_end_of_a_line_is_one_word(end):
    assert tag_cues(f"They fed the but{end}ler in Or{end}egon.") == []
    (cue,) = tag_cues(f"It is, how{end}ever, late.")
    assert (cue.token, cue.usage) == (f"how{end}ever", tag_cues("It is, however, late.")[0].usage)


@pytest.mark.parametrize("text", ["it -\nand", "it--\nand", "it-\n\nand"])
def test_a_dash_or_a_blank_line_joins_nothing(text):
    assert [cue.token for cue in tag_cues(text)] == ["and"]


@given(PARAGRAPHS)
def test_a_paragraph_is_tagged_alone_as_it_is_among_many(paragraph):
    alone, among = tag_cues(paragraph), tag_cues("\n\n".join([paragraph] * 30))
    assert [cue.usage for cue in among] == [cue.usage for cue in alone] * 30
    assert [cue.confidence for cue in among] == pytest.approx(
        [cue.confidence for cue in alone] * 30
    )
