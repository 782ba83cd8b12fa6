import gzip
import re
import shutil
import unicodedata

import pytest

from cuelearn import CuelearnWarning, DataError, discourse

READERS = {
    "disfluency": discourse.read_switchboard,
    "rain.conllu": discourse.read_gum,
    "rain.rs4": discourse.read_rst,
    "spoken.conllu": lambda path: discourse.conjunction_dataset(path, extra=True).records(),
    "units.conllu": lambda path: discourse.read_conllu(path, label="Seg"),
    "Rhap_made_up.conllu": discourse.read_rhapsodie,
    "welcome.TextGrid": discourse.read_textgrid,
}


def marked(passage):
    return " ".join(f"[{t.text}]" if t.label == "discourse" else t.text for t in passage.tokens)


def test_switchboard_labels_follow_the_innermost_brace_and_no_markup_is_left(samples):
    turns = discourse.read_switchboard(samples)
    assert [(turn.document, marked(turn)) for turn in turns] == [
        ("call 0001", "[Well] [,] uh , we grow beans and peas . [And] I , I like it now ."),
        ("call 0001", "Okay . [So] it's or [but] I say , [like] [,] first ... not so much --"),
        ("call 0002", "Right . [Now] [,] the café is next ."),
    ]


def test_switchboard_turns_keep_their_speaker(samples):
    turns = discourse.read_switchboard(samples)
    assert [turn.metadata for turn in turns] == [{"speaker": name} for name in "ABA"]


def test_gum_labels_come_from_signals_and_from_the_discourse_relation(samples):
    assert list(map(marked, discourse.read_gum(samples / "rain.rs4"))) == [
        "[Although] it rained , we left [because] it 's late . Cats and dogs stayed .",
        "[Well] , they slept , [so] we whispered .",
    ]


def test_gum_can_be_cut_as_the_tagger_cuts_raw_text(samples):
    first, _ = discourse.read_gum(samples / "rain.conllu", retokenize=True)
    assert marked(first).startswith("[Although] it rained , we left [because] it's late .")


def test_treebank_labels_and_documents(samples):
    utterances = discourse.read_treebank(samples / "spoken.conllu")
    assert [(u.document, [t.label for t in u.tokens if t.label]) for u in utterances] == [
        ("ola", ["discourse", "syntactic", "discourse"]),
        ("kari", ["indeterminable"]),
        ("kari", ["discourse"]),
    ]


def test_a_treebank_has_whole_document_names_and_universal_relations(tmp_path):
    path, row = tmp_path / "a.conllu", "1\tog\tog\tCCONJ\t_\t_\t0\troot\t_\t_\n\n"
    path.write_text(f"# newdoc id = talk 1\n{row}# newdoc id = talk 2\n{row}")
    assert [each.document for each in discourse.read_treebank(path)] == ["talk 1", "talk 2"]
    path.write_text(row.replace("root", "FINV"))
    with pytest.raises(DataError, match=r"a\.conllu, line 1: .*'root', not 'FINV'"):
        discourse.read_treebank(path)


@pytest.mark.parametrize("subtype", ["conj:coord", "conj@emb"])
def test_a_subtype_counts_as_its_relation(samples, edited, subtype):
    clean = discourse.read_treebank(samples / "spoken.conllu")
    assert discourse.read_treebank(edited("spoken.conllu", "\tconj\t", f"\t{subtype}\t")) == clean


def test_a_subtype_of_discourse_is_a_discourse_use(samples, edited):
    clean = discourse.read_gum(samples / "rain.rs4")
    assert discourse.read_gum(edited("rain.conllu", "\tdiscourse", "\tdiscourse:sp")) == clean


def test_a_gum_paragraph_has_its_genre_and_its_one_speaker(edited):
    path = edited("rain.conllu", "1\t", "# meta::genre = news\n# speaker = A\n1\t")
    assert [each.metadata for each in discourse.read_gum(path)] == [{"genre": "news"}] * 2
    path = edited("rain.conllu", "1\tWell", "# speaker = B\n1\tWell")
    assert discourse.read_gum(path)[1].metadata == {"genre": "news", "speaker": "B"}


def test_rhapsodie_gives_turns_in_order_of_time_with_prosody_and_labels(samples):
    turns = discourse.read_rhapsodie(samples / "Rhap_made_up.conllu", unknown=True)
    assert [(turn.document, turn.metadata["speaker"], str(turn)) for turn in turns] == [
        ("Rhap_made_up", "one", "donc chats et"),
        ("Rhap_made_up", "two", "oui"),
        ("Rhap_made_up", "one", "chiens"),
    ]
    assert [(t.label, t.accent, t.boundary, t.pos) for turn in turns for t in turn.tokens] == [
        ("discourse", "L+H*", "intermediate", None),
        (None, "L*", None, None),
        ("sentential", "deaccented", "intonational", None),
        ("unknown", "ambiguous", "intonational", None),
        (None, "H+L*", "intonational", None),
    ]


def test_rhapsodies_unknown_cues_are_left_out_unless_asked_for(samples):
    turns = discourse.read_rhapsodie(samples / "Rhap_made_up.conllu")
    data = discourse.cue_phrase_dataset(turns, features="token")
    assert data.records() == [{"token": "donc"}, {"token": "et"}]
    assert len(discourse.cue_phrase_dataset(turns, conjuncts=False)) == 1
    with pytest.raises(DataError, match="no word has the prosody"):
        discourse.read_rhapsodie(samples / "rain.conllu")


def short_form(text):
    head, _, body = text.partition("\n\n")
    values = re.findall(r"(?m)(?:= |tiers\? )(.*)$", body)
    return "\n".join([head, "", *values, ""])


@pytest.mark.parametrize("form", [str, short_form])
@pytest.mark.parametrize(
    "retimed", [lambda t: f"{t - 2.25}", lambda t: f"{t / 20000:e}", lambda t: f"{t or '-0'}"]
)
def test_times_may_be_negative_or_have_an_exponent(samples, retimed, form):
    path = samples / "welcome.TextGrid"
    clean = discourse.read_textgrid(path)
    pattern = r"((?:xmin|xmax|number) = )(\S+)"
    text = re.sub(pattern, lambda time: time[1] + retimed(float(time[2])), path.read_text("utf-8"))
    path.write_text(form(text), "utf-8")
    assert discourse.read_textgrid(path) == clean


def test_a_textgrid_may_be_latin_1_if_that_is_said(edited):
    path = edited("welcome.TextGrid", '"here"', '"hére"')
    clean = discourse.read_textgrid(path)
    path.write_text(path.read_text("utf-8"), "latin-1")
    assert discourse.read_textgrid(path, encoding="latin-1") == clean
    with pytest.raises(DataError, match="encoding"):
        discourse.read_textgrid(path)


def test_an_interval_labels_each_word_in_it(samples):
    path = samples / "welcome.TextGrid"
    start = path.read_text("utf-8").partition("item [3]:")[0]
    path.write_text(
        f'{start}item [3]:\nclass = "IntervalTier"\nname = "usage"\nxmin = 0\nxmax = 12\n'
        'intervals: size = 1\nintervals [1]:\nxmin = 1\nxmax = 3\ntext = "discourse"\n'
    )
    assert marked(*discourse.read_textgrid(path)).startswith("[Now] [now] that")


def test_a_tier_that_was_asked_for_must_be_there(samples):
    with pytest.raises(DataError, match=r"no tier 'usages'. The tiers are .*'usage'"):
        discourse.read_textgrid(samples, usage="usages")


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("welcome.TextGrid", '"usage"', '"cues"', "tiers are not read: 'cues'"),
        ("rain.rs4", 'source="3"', 'source="33"', "line 24: this signal cues no relation"),
    ],
)
def test_what_is_left_out_is_warned_of(edited, name, old, new, said):
    with pytest.warns(CuelearnWarning, match=said):
        READERS[name](edited(name, old, new))


def test_switchboard_loses_no_sign_and_no_speech(edited):
    turn = discourse.read_switchboard(edited("disfluency", "grow beans", "* grow 50% beans"))[0]
    assert "we grow 50 % beans and peas" in str(turn)


def test_a_word_with_two_labels_is_refused(edited):
    path = edited("welcome.TextGrid", '1.5\n            mark = "d', '2.4\n            mark = "d')
    with pytest.raises(DataError, match="'now' at 2 s has two labels"):
        discourse.read_textgrid(path)


def aligned(path, **tiers):
    """Write a TextGrid whose intervals last half a second, with | between their labels."""
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        9,
        "<exists>",
        len(tiers),
    ]
    for name, labels in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 9, labels.count("|") + 1]
        for n, label in enumerate(labels.split("|")):
            lines += [n / 2, (n + 1) / 2, f'"{label}"']
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("names", [("words", "phones"), ("word", "phone"), ("ORT-MAU", "MAU")])
def test_an_aligners_textgrid_gives_durations_and_pauses(tmp_path, names):
    tiers = dict(zip(names, ["|so,|sp|sil|we|<unk>|well", "|S|||W|spn|W"], strict=True))
    (passage,) = discourse.read_textgrid(aligned(tmp_path / "a.TextGrid", **tiers))
    assert [(t.text, t.start, t.end) for t in passage.tokens[:3]] == [
        ("so", 0.5, 1),
        (",", None, None),
        ("we", 2, 2.5),
    ]
    timing = ["duration", "pause_before", "pause_after"]
    cues = discourse.cue_phrase_dataset(passage)
    words = discourse.token_dataset(passage, lexicon=["so", "well"])
    assert "accent" not in cues.feature_names
    for data in (cues, words):
        found = [list(record.values()) for record in data.select(timing).records()]
        assert found == [[0.5, None, 1], [0.5, 0, None]]


def test_each_speaker_of_a_textgrid_is_a_passage(tmp_path):
    tiers = {"Ann - words": "so|", "Ann - usage": "dm|", "Bo - words": "|well", "Bo - phones": "|W"}
    passages = discourse.read_textgrid(aligned(tmp_path / "a.TextGrid", **tiers))
    found = [(p.metadata["speaker"], str(p), p.tokens[0].label) for p in passages]
    assert found == [("Ann", "so", "dm"), ("Bo", "well", None)]
    with pytest.raises(DataError, match="a tier for each speaker"):
        discourse.read_textgrid(aligned(tmp_path / "a.TextGrid", **tiers, usage="dm|"))


def test_breaks_without_tones_leave_accents_open(tmp_path):
    path = aligned(tmp_path / "a.TextGrid", words="so|we", breaks="4|1")
    (record,) = discourse.cue_phrase_dataset(path, features=["A", "P-L"]).records()
    assert record == {"accent": "ambiguous", "intonational_length": 1}


@pytest.mark.parametrize("read", [discourse.read_rhapsodie, discourse.read_conllu])
def test_a_spoken_treebank_has_times_in_seconds(edited, read):
    path = edited("Rhap_made_up.conllu", "AlignBegin=0|", "AlignBegin=20|")
    assert read(path)[0].tokens[0].start == 0.02


def test_timing_needs_times():
    with pytest.raises(DataError, match="no times"):
        discourse.cue_phrase_dataset(discourse.Passage("so"), features="timing")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", READERS)
def test_a_clean_file_gives_no_warning(samples, name):
    assert READERS[name](samples / name)


def test_a_textgrid_gives_accents_and_boundaries(samples):
    (passage,) = discourse.read_textgrid(samples)
    assert [(t.text, t.accent, t.boundary) for t in passage.tokens if t.accent or t.boundary] == [
        ("Now", "H*+L", "intermediate"),
        ("now", "H*", None),
        ("welcomed", "H*", None),
        ("here", None, "intonational"),
        ("time", "H*", "intonational"),
    ]


@pytest.mark.parametrize(
    ("tone", "accent"), [("L+!H*", "L+H*"), ("H+!H*", "H+L*"), ("*?", "ambiguous"), ("l*", "L*")]
)
def test_tobi_accents_become_pierrehumberts(edited, tone, accent):
    (passage,) = discourse.read_textgrid(edited("welcome.TextGrid", "H*+L", tone))
    assert passage.tokens[0].accent == accent


def test_punctuation_typed_with_a_word_is_a_token_of_its_own(edited):
    data = discourse.cue_phrase_dataset(edited("welcome.TextGrid", '"Now"', '"Now,"'))
    first, second = data.records()
    expected = {"token": "now", "accent": "H*+L", "succeeding_orthography": "comma"}
    assert first.items() >= expected.items()
    assert (second["intermediate_position"], second["intonational_length"]) == (1, 9)


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "trailing space": lambda text: text.replace("\n", " \t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines at the end": lambda text: (text + "\n\n\n").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}


@pytest.mark.parametrize("save", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize("name", READERS)
def test_a_resaved_file_reads_the_same(samples, name, save):
    path = samples / name
    clean = READERS[name](path)
    path.write_bytes(save(path.read_text("utf-8")))
    assert READERS[name](path) == clean


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("it's", "it’s"),
        ("...", "…"),
        ("--", "—"),
        ("B.2:", "b.2 :"),
        ("B.2:", "@B.2:"),
        ("\nA.1:", "\n\ufeffA.1:"),
    ],
)
def test_retyped_switchboard_reads_the_same(samples, edited, old, new):
    clean = discourse.read_switchboard(samples)
    assert discourse.read_switchboard(edited("disfluency", old, new)) == clean


@pytest.mark.parametrize("name", READERS)
def test_a_gzipped_corpus_reads_the_same(samples, name):
    clean = READERS[name](samples / name)
    for path in list(samples.iterdir()):  # a document's other file too
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert READERS[name](samples / f"{name}.gz") == clean


def test_a_textgrid_may_be_utf16_as_praat_saves_it(samples):
    path = samples / "welcome.TextGrid"
    clean = discourse.read_textgrid(path)
    path.write_text(path.read_text("utf-8"), "utf-16")
    assert discourse.read_textgrid(path) == clean


def test_suffixes_may_be_upper_case(samples):
    clean = discourse.read_rst(samples / "rain.rs4")
    paths = [p.rename(p.with_suffix(p.suffix.upper())) for p in list(samples.glob("rain.*"))]
    assert discourse.read_rst(paths) == clean


def test_another_encoding_is_named_as_the_cause(samples):
    path = samples / "spoken.conllu"
    path.write_text(path.read_text("utf-8"), "cp1252")
    with pytest.raises(DataError, match="not utf-8 text"):
        discourse.read_treebank(path)


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "cause"),
    [
        ("disfluency", "A.1:", "Call one\nA.1:", 1, "expected a Switchboard turn"),
        ("disfluency", "{D So", "{d So", 3, "capital letter"),
        ("disfluency", "{D So", "{S So", 3, "A, C, D, E or F"),
        ("spoken.conllu", "\tvi\t", " vi ", 3, "10 filled columns"),
        ("spoken.conllu", "\t3\tnsubj", "\t30\tnsubj", 3, "HEAD must be"),
        ("spoken.conllu", "\t3\tnsubj", "\tx\tnsubj", 3, "head"),
        ("spoken.conllu", "\n\n", "\n", 14, "A blank line must end"),
        ("rain.rs4", "</header>", "</head>", 9, "not valid XML"),
        ("rain.rs4", 'parent="2"', 'parent="99"', 11, "does not exist"),
        ("rain.rs4", 'id="4"', 'id="3"', 14, "used twice"),
        ("rain.rs4", 'relname="causal-cause"', 'relname="cause"', 13, "not declared"),
        ("rain.rs4", 'tokens="7"', 'tokens="700"', 24, "not a token from 1 to 25"),
        ("rain.rs4", 'parent="9"', 'parent="7"', 11, "circle"),
        ("rain.conllu", "\n9\t.\t.\tPUNCT\t_\t_\t4\tpunct\t_\t_", "", 29, "the same tokens"),
        ("welcome.TextGrid", '"words"', '"text"', 6, "no tier 'words'. The tiers are 'text'"),
        ("welcome.TextGrid", '"usage"', '"Tones"', 6, "two tiers could be the tones"),
        ("welcome.TextGrid", "number = 1.5", "number = 1,5", 70, "not a time"),
        ("welcome.TextGrid", '"H*+L"', '"Q*"', 71, "not a pitch accent"),
        ("welcome.TextGrid", "size = 8", "size = 9", 68, "should have 9 entries"),
    ],
)
def test_a_malformed_file_gives_its_name_and_line(edited, name, old, new, line, cause):
    with pytest.raises(DataError, match=f"{name}, line {line}: .*{cause}"):
        READERS[name](edited(name, old, new))


@pytest.mark.parametrize("name", READERS)
def test_an_empty_file_is_refused(samples, name):
    (samples / name).write_bytes(b"")
    with pytest.raises(DataError, match=f"{name}, line 1: "):
        READERS[name](samples / name)


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE rst [<!ENTITY a "ha ha"><!ENTITY e "&a;&a;&a;&a;">]>',
        '<!DOCTYPE rst [<!ENTITY e SYSTEM "spoken.conllu">]>',
        '<!DOCTYPE rst [<!ENTITY % e "">]>',
        '<!DOCTYPE rst SYSTEM "entities.dtd">',
    ],
)
def test_xml_entities_are_refused(edited, doctype):
    edited("rain.rs4", "Cats", "&e;")
    with pytest.raises(DataError, match=r"rain.rs4, line \d+: the XML entity '.' is not expanded"):
        discourse.read_rst(edited("rain.rs4", "<rst>", doctype + "<rst>"))


def test_the_entities_of_xml_itself_are_read(samples, edited):
    clean = discourse.read_rst(samples / "rain.rs4")
    assert discourse.read_rst(edited("rain.rs4", "Cats and", "C&#97;ts &amp;")) == clean


def test_rs3_without_signals_gives_unlabelled_relations_and_no_cue_phrases(samples):
    text = (samples / "rain.rs4").read_text("utf-8")
    (samples / "rain.rs4").unlink()
    path = samples / "rain.rs3"
    path.write_text(text[: text.index("<signals>")] + "</body></rst>", "utf-8")
    assert discourse.cue_occurrence_dataset(path, core="first").labels is None
    with pytest.raises(DataError, match="no <signals>"):
        discourse.cue_phrase_dataset(path)


def test_a_tree_on_its_own_lacks_only_the_syntactic_relation(samples, edited):
    whole = discourse.cue_occurrence_dataset(samples / "rain.rs4", core="any", extra=True)
    (samples / "rain.conllu").unlink()
    path = edited("rain.rs4", "Cats and", "<b>Cats</b> and").rename(samples / "rain.rs3")
    alone = discourse.cue_occurrence_dataset(path, core="any", extra=True)
    assert alone.records() == [each | {"syntactic_relation": None} for each in whole.records()]
    assert alone.labels.tolist() == whole.labels.tolist()


def test_a_wrong_source_is_explained(samples, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    lone = shutil.copy(samples / "rain.rs4", tmp_path)
    for source, cause in [
        (tmp_path / "absent", "no such file or folder"),
        (empty, "holds no Switchboard"),
        ([], "empty list"),
        ([["so", "what"]], "files or else Passage objects, not .*so"),
        (lone, "also needs a .conllu file"),
        (samples, "several formats"),
    ]:
        with pytest.raises(DataError, match=cause):
            discourse.cue_phrase_dataset(source)
