"""Text in any script is cut, matched and described as English is."""

import pytest
from hypothesis import given, strategies as st

import cuelearn as cl
from cuelearn.discourse import Passage, cue_phrase_dataset, tag_cues, to_ssml

ALWAYS = cl.parse_model("default discourse")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("तो तोता बोला।", ["तो", "तोता", "बोला", "।"]),
        ("ஆனால் அவன்", ["ஆனால்", "அவன்"]),
        ("لَكِنْ، هو", ["لَكِنْ", "،", "هو"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("al\xadso al\xad\nso", ["al\xadso", "al\xad\nso"]),
        ("\u200fso\u200e, a\u200bb", ["so", ",", "a", "b"]),
        ("❤\ufe0fso", ["❤\ufe0f", "so"]),
        ("parce qu’il l'a", ["parce", "qu’", "il", "l'", "a"]),
        ("we'll, o'clock, aujourd'hui", ["we'll", ",", "o'clock", ",", "aujourd'hui"]),
    ],
)
def test_words_are_cut_by_unicodes_categories(text, tokens):
    assert [token.text for token in Passage(text).tokens] == tokens


@pytest.mark.parametrize(
    ("text", "entry", "found"),
    [
        ("तो तोता बोला", "तो", ["तो"]),
        ("İşte, işte İŞTE I\u0307şte", "işte", ["İşte", "işte", "İŞTE", "I\u0307şte"]),
        ("işte", "İşte", ["işte"]),
        ("ASLINDA aslında", "aslında", ["ASLINDA", "aslında"]),
        (
            "parce qu'il, parce que, parce qu’on",
            "parce que",
            ["parce qu'", "parce que", "parce qu’"],
        ),
        ("parce qu'il", "parce qu'", ["parce qu'"]),
        ("Puisqu'elle", "puisque", ["Puisqu'"]),
        ("lorsqu'Yves", "lorsque", ["lorsqu'"]),
        ("D’abord, un abord", "d'abord", ["D’abord"]),
        ("al\xadso", "so", []),
        ("al\xadso", "also", ["al\xadso"]),
        ("好，然后，走", "然后", ["然后"]),
    ],
)
def test_an_entry_is_found_in_each_spelling_and_not_inside_words(text, entry, found):
    assert [cue.token for cue in tag_cues(text, ALWAYS, lexicon=[entry])] == found


def test_each_spelling_of_an_entry_is_one_value_of_the_feature():
    passages = [Passage(["parce", "qu'", "il", "d'abord"]), Passage("Parce que d’abord")]
    data = cue_phrase_dataset(passages, features="token", lexicon=["parce que", "d'abord"])
    assert [record["token"] for record in data.records()] == ["parce que", "d'abord"] * 2


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("了。so，他", "period", "comma"),
        ("了！so、他", "period", "comma"),
        ("هو؟ so، هو", "period", "comma"),
        ("هو؛ so۔", "period", "period"),
        ("बोला। so ― x", "period", "dash"),
        ("Vino. ¿So qué?", "period", "false"),
        ('He left. "So", she said', "period", "comma"),
        ("He said “go.” (So) it", "period", "false"),
        ("Er ging. „So“!", "period", "period"),
        ("« So » 「x」", "paragraph", "false"),
        ("the “so” & x", "false", "false"),
    ],
)
def test_the_marks_of_any_script_are_seen_also_behind_quotes(text, before, after):
    (record,) = cue_phrase_dataset(Passage(text), features=["O-P", "O-S"]).records()
    assert list(record.values()) == [before, after]


def test_chinese_needs_spaces():
    with pytest.raises(cl.DataError, match="Put spaces between the words"):
        tag_cues("下雨了，所以我们走了。", ALWAYS, lexicon=["所以"])
    assert len(tag_cues("他 之所以 走 了 ， 所以 我们 走 了", ALWAYS, lexicon=["所以"])) == 1


def test_ssml_keeps_words_whole_and_adds_no_pause_to_a_mark():
    assert '<prosody pitch="low">al\xadso</prosody>' in to_ssml("We al\xadso left", ALWAYS)
    ssml = to_ssml("了。所以。", ALWAYS, lexicon=["所以"], language="zh")
    assert 'xml:lang="zh"' in ssml and "<break" not in ssml
    with pytest.raises(cl.SettingError, match="a language tag"):
        to_ssml("so", language='"><x')


SIGNS = st.sampled_from(["so", "qu'", "\xad", "\u200b", "\u0301", "İ", "\n", " ", "ß"])


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@given(st.lists(SIGNS | st.characters(), min_size=1, max_size=6).map("".join))
def test_any_phrase_is_found_in_itself_or_refused(phrase):
    try:
        cues = tag_cues(phrase, ALWAYS, lexicon=[phrase])
    except cl.SettingError:
        assert not any(map(str.isalnum, phrase))
    else:
        assert len(cues) == 1 or phrase.count("\n") > 1
