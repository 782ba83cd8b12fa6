import pickle
from collections import Counter

import pytest
from hypothesis import given, strategies as st

import cuelearn as cl
from cuelearn import discourse
from cuelearn.discourse import CUE_FEATURE_SETS, CUE_PHRASES, Passage, Token, cue_phrase_dataset

FIGURE_3 = [
    [9, 1, 1, 1, "only", "H*+L", "complex", False, True, "paragraph", True, "false", False],
    [9, 2, 8, 1, "other", "H*", "H*", True, False, "false", False, "false", False],
]
MARKS = {",": "comma", ".": "period", "?": "period", "--": "dash"}


def rows(data):
    return [[record[name] for name in data.feature_names] for record in data.records()]


def column(text, name, **options):
    data = cue_phrase_dataset(Passage(text), features=name, **options)
    return [value for (value,) in rows(data)]


def test_example_1_gives_figure_3():
    example = Passage(
        [
            Token("Now", pos="adverb", label="discourse", accent="H*+L", boundary="intermediate"),
            Token("now", pos="adverb", label="sentential", accent="H*"),
            *["that", "we", "have", "all", "been", "welcomed"],
            Token("here", boundary="intonational"),
            *Passage("it's time to get on with the business of the conference.").tokens,
        ]
    )
    data = cue_phrase_dataset(example, features="speech-text")
    assert rows(data) == [[*row, "adverb"] for row in FIGURE_3]
    assert data.labels.tolist() == ["discourse", "sentential"]
    assert len(cue_phrase_dataset(example).feature_names) == 15


def test_example_1_in_a_textgrid_gives_figure_3(samples):
    data = cue_phrase_dataset(samples / "welcome.TextGrid")
    assert rows(data) == [[*row, "now"] for row in FIGURE_3]
    assert data.labels.tolist() == ["discourse", "sentential"]


def slow_textual(words):
    def is_cue(side):
        return next((word for word in side if word not in MARKS), "").lower() in CUE_PHRASES

    for place, word in enumerate(words):
        if word.lower() in CUE_PHRASES:
            sides = words[:place][::-1], words[place + 1 :]
            before, after = ([word for word in side if word != '"'] for side in sides)
            left = MARKS.get(before[0], "false") if before else "paragraph"
            right = MARKS.get(after[0], "false") if after else "false"
            orthography = [left, left != "false", right, right != "false"]
            yield [is_cue(before), is_cue(after), *orthography, word.lower()]


WORDS = st.sampled_from([*MARKS, "now", "And", "so", "we", "left", "you", "know", "uh", '"'])
PASSAGES = st.lists(st.lists(WORDS, max_size=12), max_size=4).map(lambda drawn: [*drawn, ["so"]])


@given(PASSAGES)
def test_textual_features_equal_a_slow_version(passages):
    expected = [row for words in passages for row in slow_textual(words)]
    assert rows(cue_phrase_dataset(map(Passage, passages))) == expected


@given(PASSAGES)
def test_no_feature_looks_beyond_its_passage(passages):
    def extra(some):
        return rows(cue_phrase_dataset(map(Passage, some), features="extra"))

    alone = [row for words in passages if any(slow_textual(words)) for row in extra([words])]
    assert extra(passages) == alone


def test_no_feature_reads_a_label(samples):
    turns = discourse.read_switchboard(samples)
    bare = [Passage([token.text for token in turn.tokens]) for turn in turns]
    labelled, plain = (cue_phrase_dataset(p, extra=True) for p in (turns, bare))
    assert rows(labelled) == rows(plain)


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("cats and dogs, and we left", "clause_follows", [False, True]),
        ("and, you know, uh, they left", "subject_follows", [True]),
        ("Well, so it is so much", "opens_sentence", [True, True, False]),
        ("so it is so much", "in_fixed_expression", [False, True]),
        ("Now, so we see it now", "place_in_phrase", ["alone", "first", "inside", "last"]),
        ('All right -- "well" so.', "place_in_phrase", ["alone", "first", "alone"]),
        ("First or second, now", "cue_group", ["ordinal", "and/or", "ordinal", "now"]),
        ("Now let us say the next", "next_group", ["pronoun", "determiner", "mark"]),
        ("Now we say the next", "previous_group", ["mark", "pronoun", "determiner"]),
        ("and, and cats", "repeated", [True, False]),
        ("running and jumping or a nap", "between_like_types", [True, False]),
        ("So, “Cats” and", "word_before", ["(edge)", "cats"]),
        ("so we ran and hid the key", "what_follows", ["clause", "verb phrase"]),
        ("it is tried and tested", "what_follows", ["other phrase"]),
        ("it is late and the bus has left", "what_follows", ["unclear"]),
        ("Ann and the bus have left", "what_follows", ["other phrase"]),
        ("it's like 3", "previous_type", ["subject"]),
        ("It was like cats or dogs", "previous_word", ["was", "(ends in s)"]),
        ("the cat and the dog and we", "words_since_like_type", [2, 10]),
    ],
)
def test_extra_features(text, name, values):
    assert column(text, name) == values


def test_there_are_27_feature_sets_and_their_tokenized_forms():
    plain = [name for name in CUE_FEATURE_SETS if not name.endswith("+")]
    assert (len(plain), len(CUE_FEATURE_SETS)) == (27, 54)
    assert Counter(len(CUE_FEATURE_SETS[name]) == 1 for name in plain) == {True: 14, False: 13}
    assert CUE_FEATURE_SETS["length+"] == ("intonational_length", "intermediate_length", "token")


def test_a_lexicon_may_hold_phrases_of_which_the_longest_wins():
    text, lexicon = "By the way, okay by me", ["by", "by the way", "OK"]
    assert column(text, "token", lexicon=lexicon) == ["by the way", "ok", "by"]
    assert column(text, "succeeding_orthography", lexicon=lexicon)[0] == "comma"
    assert column(text, "preceding_cue", lexicon=lexicon) == [False, True, True]


def test_conjuncts_can_be_left_out_and_still_count_as_neighbours():
    assert column("and then or so", "token", conjuncts=False) == ["then", "so"]
    assert column("and then", "preceding_cue", conjuncts=False) == [True]


def test_only_chooses_the_rows_and_leaves_the_neighbours():
    assert column("and so, so we left", "preceding_cue", only=["so"]) == [True, True]
    assert column("and so, so we left", "preceding_cue", lexicon=["so"]) == [False, True]
    assert column("and you know so", "token", only=["You know"]) == ["you know"]


def test_a_cue_without_a_label_is_context():
    words = ["and", Token("so", label="DM"), "now"]
    data = cue_phrase_dataset(Passage(words), features="adjacency+", labels={"DM": "discourse"})
    assert (rows(data), data.labels.tolist()) == ([[True, True, "so"]], ["discourse"])


def test_a_labelled_word_outside_the_default_lexicon_is_refused():
    passage = Passage([Token("so", label="discourse"), "we", Token("anyway", label="discourse")])
    with pytest.raises(cl.DataError, match=r"not among the cues: 'anyway'.*lexicon"):
        cue_phrase_dataset(passage)
    assert len(cue_phrase_dataset(passage, lexicon=["so"])) == 1


def test_tags_that_a_larger_set_asks_for_in_vain_are_warned_of():
    with pytest.warns(cl.CuelearnWarning, match="no part-of-speech tags"):
        cue_phrase_dataset(Passage("so"), features="text")


def test_metadata_is_a_feature_only_on_request():
    passages = [
        Passage("so", "a", metadata={"speaker": "A", "age": 30, "token": 1}),
        Passage("now so", "a", metadata={"speaker": "B"}),
    ]
    data = cue_phrase_dataset(passages)
    assert "speaker" not in data.feature_names
    assert data.metadata["age"].tolist() == [30, None, None]
    assert data.metadata["token (metadata)"].tolist() == [1, None, None]
    assert data.grouped_by("speaker").groups.tolist() == ["A", "B", "B"]
    asked = cue_phrase_dataset(passages, features=["token", "speaker"])
    assert rows(asked) == [["so", "A"], ["now", "B"], ["so", "B"]]


def test_a_passage_can_be_hashed_and_pickled_also_from_before_it_had_metadata():
    passage = Passage("so we left", "a", metadata={"speaker": "A"}, node=(0, 1))
    assert {pickle.loads(pickle.dumps(passage))} == {passage}
    old = Passage.__new__(Passage)
    old.__setstate__({"tokens": passage.tokens, "document": "a"})
    assert old == Passage("so we left", "a")


def test_prosody_is_unknown_in_a_passage_without_any():
    marked = Passage([Token("so", accent="L*"), Token("then", boundary="intermediate"), "we"])
    data = cue_phrase_dataset([marked, Passage("so what")], features=["I-C", "A"])
    assert rows(data) == [
        ["only cue phrases", "L*"],
        ["only cue phrases", "deaccented"],
        [None] * 2,
    ]


@pytest.mark.parametrize(
    ("composition", "position", "accent", "usage"),
    [
        ("only", 1, "H*", "discourse"),
        ("only cue phrases", 2, "complex", "discourse"),
        ("other", 1, "deaccented", "discourse"),
        ("other", 1, "L*", "discourse"),
        ("other", 1, "H*", "sentential"),
        ("other", 1, "complex", "sentential"),
        ("other", 2, "L*", "sentential"),
    ],
)
def test_the_manual_prosodic_model_is_figure_1(composition, position, accent, usage):
    record = {
        "intermediate_composition": composition,
        "intermediate_position": position,
        "accent_type": accent,
    }
    assert discourse.hirschberg_litman_model("prosodic").predict_one(record) == usage


@pytest.mark.parametrize("kind", ["prosodic", "textual"])
def test_the_manual_models_get_example_1_right(samples, kind):
    data = cue_phrase_dataset(samples / "welcome.TextGrid")
    assert cl.evaluate(discourse.hirschberg_litman_model(kind), data).error == 0


def test_the_sample_has_every_cue_and_can_be_learned():
    data = discourse.cue_phrase_sample()
    assert set(data.schema.feature("token").values) == set(CUE_PHRASES)
    majority = cl.cross_validate(cl.MajorityClassifier(), data).error
    assert cl.cross_validate(cl.C45Classifier(grouping=True), data).error < majority / 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: column("so", "tokn"), "Did you mean 'token'"),
        (lambda: column("so", "accent"), "no accents or phrase boundaries"),
        (lambda: column("cats", "token"), "none of the lexicon's"),
        (lambda: column("so", "token", lexicon="so"), "a list of words or phrases"),
        (lambda: column("so", "POS"), "no part-of-speech tags"),
        (lambda: cue_phrase_dataset(Passage("so"), features="POS+"), "no part-of-speech tags"),
        (lambda: column("so", "token", only="so"), "only must be a list"),
        (lambda: column([Token("so", label="DM")], "token", labels={"dm": "x"}), "mean 'DM'"),
        (lambda: Passage("so", metadata=["A"]), "metadata is a dict"),
        (lambda: Passage("so", node=(0, 2)), "slice .* of its 1 tokens"),
        (lambda: Token(" "), "a word or a mark"),
        (lambda: Token("so", label=["DM"]), "label is one class"),
        (lambda: Token("so", accent="H"), "accent must be"),
        (lambda: discourse.hirschberg_litman_model("text"), "'prosodic' or 'textual'"),
        (lambda: cue_phrase_dataset("Well, it works. " * 100), r"\.\.\.: there is no such file"),
        (lambda: cue_phrase_dataset(""), "no such file"),
        (lambda: cue_phrase_dataset(Passage("so"), features=[]), "at least one feature"),
        (lambda: Passage("It ended.\n\nSo we left."), "one paragraph"),
        (lambda: Token("so", lemma=float("nan")), "lemma must be a string"),
    ],
)
def test_bad_input_is_explained(call, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        call()


def test_a_phrase_may_be_one_token_but_a_word_and_its_mark_may_not():
    data = cue_phrase_dataset(Passage(["You know", "it"]), lexicon=["you know"], features="token")
    assert rows(data) == [["you know"]]
    with pytest.raises(cl.DataError, match="'Well,' hides a cue"):
        cue_phrase_dataset(Passage(["Well,", "so"]))


def test_a_long_run_of_dots_or_dashes_is_still_that_mark():
    data = cue_phrase_dataset(Passage("it ended.... So we left --- and ran"), features="O-P")
    assert rows(data) == [["period"], ["dash"]]
