import pytest

import cuelearn as cl
from cuelearn import discourse
from cuelearn.discourse import CONJUNCTION_FEATURE_SETS, Passage, RelativeFrequencies, Token


@pytest.fixture
def utterances(samples):
    return discourse.read_treebank(samples / "spoken.conllu")


def counting(passages):
    steps = [RelativeFrequencies(passages=passages)]
    return cl.PipelineClassifier(steps=steps, final=cl.MemoryClassifier())


def test_the_sets_are_cumulative_and_make_41_features(utterances):
    assert list(map(len, CONJUNCTION_FEATURE_SETS.values())) == [25, 27, 35, 28]
    data = discourse.conjunction_dataset(utterances)
    assert data.feature_names == CONJUNCTION_FEATURE_SETS["+filter"]
    assert len(counting(utterances).fit(data).model_.final.schema.features) == 41


def test_features_look_past_fillers_only_where_they_are_filtered(utterances):
    first, second, third, *_ = discourse.conjunction_dataset(utterances, extra=True).records()
    assert first.items() >= {"word_before_1": "(edge)", "previous_pos": "(edge)"}.items()
    expected = {
        "word_before_4": "og",
        "word_after_1": "e",
        "pos_after_2": "NOUN",
        "same_pos": False,
        "next_word_pos": "kjøt/NOUN",
        "same_filtered_pos": True,
        "same_filtered_word": False,
        "words_before": 3,
        "first_roles": "noun",
        "verb_follows": False,
        "words_since_next_pos": 0,
    }
    assert second.items() >= expected.items()
    assert third.items() >= {"after_pause": True, "subject_then_verb": True}.items()


def test_frequencies_are_counted_in_the_training_documents_alone(utterances):
    data = discourse.conjunction_dataset(utterances)
    of_kari = data.take(data.groups == "kari")
    _, alone = RelativeFrequencies(passages=utterances).learn(of_kari)
    _, both = RelativeFrequencies(passages=utterances).learn(data)
    # "vi" ends one utterance. Kari says it once, and Ola twice more.
    assert alone.records()[-1]["previous_word_ends"] == 1
    assert both.records()[-1]["previous_word_ends"] == pytest.approx(1 / 3)


def test_a_model_with_frequencies_saves_and_splits(utterances, tmp_path):
    learner = counting(utterances).fit(discourse.conjunction_dataset(utterances))
    cl.save_model(learner.model_, tmp_path / "model.json")
    parts = discourse.split_utterance(utterances[0], cl.load_model(tmp_path / "model.json"))
    assert list(map(str, parts)) == ["og vi åt fisk og e kjøt #", "så vi sov"]


def test_another_language_needs_only_a_lexicon():
    model = cl.parse_model("if word_after_1 = we then discourse\ndefault syntactic")
    parts = discourse.split_utterance(Passage("cats and dogs and we left"), model, lexicon=["and"])
    assert list(map(str, parts)) == ["cats and dogs", "and we left"]
    assert discourse.split_utterance([], model) == []


def tagged(text, label=None):
    pairs = (word.split("/") for word in text.split())
    return Passage([Token(word, pos=tag, label=label) for word, tag in pairs])


def test_a_model_brings_its_lexicon_and_insists_on_its_tags():
    clauses = tagged("we/PRON ate/VERB and/CCONJ they/PRON left/VERB", "discourse")
    nouns = tagged("cats/NOUN and/CCONJ dogs/NOUN", "syntactic")
    data = discourse.conjunction_dataset([clauses, nouns] * 4, lexicon=["and"])
    learner = cl.C45Classifier().fit(data.select(["conjunction", "pos_after_1"]))
    parts = discourse.split_utterance(clauses, learner)
    assert list(map(str, parts)) == ["we ate", "and they left"]
    with pytest.raises(cl.DataError, match="has no tags"):
        discourse.split_utterance("cats and dogs", learner)
    with pytest.raises(cl.DataError, match=r"Universal Dependencies.*not 'CC', 'NNS'"):
        discourse.split_utterance(tagged("cats/NNS and/CC dogs/NNS"), learner)


def test_bad_input_is_explained(utterances):
    data = discourse.conjunction_dataset(utterances)
    with pytest.raises(cl.DataError, match="needs 'previous_pos', 'next_pos'"):
        counting(utterances).fit(data.select(CONJUNCTION_FEATURE_SETS["basic"]))
    with pytest.raises(cl.DataError, match="no passages of the document 'kari'"):
        counting(utterances[:1]).fit(data)
    nameless = [Passage(utterance.tokens) for utterance in utterances]
    with pytest.raises(cl.DataError, match="Give every passage a document"):
        counting(nameless).fit(discourse.conjunction_dataset(nameless))
    with pytest.raises(cl.DataError, match=r"none of the lexicon's conjunctions.*'eller', 'for'"):
        discourse.conjunction_dataset(Passage([Token("så", pos="ADV")]))
