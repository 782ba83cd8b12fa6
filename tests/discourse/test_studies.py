import json
import re

import pytest

import cuelearn as cl
from cuelearn import discourse
from cuelearn.discourse import Contributor, Passage, Segment, Token, run_study


def talk(document):
    """Return passages in which a cue is a discourse use exactly when it is first and low."""
    for word, other in [("now", "and"), ("and", "now"), ("so", "so")] * 4:
        first = Token(word, label="discourse", accent="L*")
        yield Passage([first, "we", Token(other, label="sentential", accent="H*")], document)


def explanation(document):
    """Return segments in which only concessions are cued, on the core if it is coordinated."""

    def relation(intention, syntax, cue):
        return Contributor("so it is", intention=intention, information="x", syntax=syntax, cue=cue)

    uncued = relation("enable", "independent", "none")
    cued = relation("concede", "contributor depends", "contributor")
    on_core = relation("concede", "coordinated", "core")
    for _ in range(3):
        yield Segment(before=[cued, uncued, on_core], after=[cued, uncued], document=document)


def utterances(document):
    """Return utterances in which a conjunction is at the discourse level before a pronoun."""
    for _ in range(4):
        noun = Token("fisk", pos="NOUN")
        syntactic, joining = (Token("og", pos="CCONJ", label=x) for x in ("syntactic", "discourse"))
        yield Passage([noun, syntactic, noun, joining, Token("vi", pos="PRON")], document)


def corpus(make, documents="ab"):
    return [item for document in documents for item in make(document)]


def accuracies(study):
    records = study.results["Summary"].to_records()
    return {(record["task"], record["model"]): record["accuracy"] for record in records}


@pytest.fixture(scope="module")
def cue_phrases(tmp_path_factory):
    """The study, the texts that it showed on its way, and its report."""
    pytest.importorskip("matplotlib")
    shown, report = [], tmp_path_factory.mktemp("study") / "report.html"
    study = run_study("cue-phrases", iter(corpus(talk)), show=shown.append, report=report)
    return study, shown, report.read_text("utf-8")


def test_cue_phrases_cover_every_set_that_the_corpus_can_give(cue_phrases):
    study, *_ = cue_phrases
    sets = study.results["All cue phrases: Litman's feature sets"]
    assert set(discourse.CUE_FEATURE_SETS) - set(sets.feature_sets) == {"POS", "POS+"}
    assert (sets["tree", "A"].error, sets["tree", "P-L"].error) == (0, 0.5)
    found = accuracies(study)
    assert found["All cue phrases", "majority"] == 0.5
    assert found["Non-conjuncts", "manual prosodic"] == 1
    assert study.models["All cue phrases: with extra features"].size == 3
    assert "32 cue phrases in 2 documents" in str(study)


def test_the_sections_that_are_shown_make_up_the_whole_text(cue_phrases):
    study, shown, _ = cue_phrases
    assert len(shown) > 1 and "\n".join(shown) == str(study)
    assert shown[0].startswith(discourse.STUDIES["cue-phrases"])


def test_the_report_has_every_section_and_needs_no_other_file(cue_phrases):
    _, shown, page = cue_phrases
    headings = re.findall("<h2>(.*)</h2>", page)
    assert (len(headings), headings[0]) == (len(shown), "Summary")
    assert all(part in page for part in ("<table", " ± ", "cl-class"))
    sources = re.findall(r'(?:src|href)="([^,"]*)', page)
    assert set(sources) == {"data:image/svg+xml;base64"} and "<script" not in page


def test_cue_placement_runs_each_subset_that_the_corpus_has():
    study = run_study("cue-placement", corpus(explanation))
    found = accuracies(study)
    tasks = ["Core1 occurrence", "Core2 occurrence", "Core2 placement"]
    assert list(dict.fromkeys(task for task, _ in found)) == tasks
    assert [found[task, "tree, all 11"] for task in tasks] == [1, 1, 1]
    assert study.models["Core2 placement: the best tree"].root.feature == "contributor_position"


def test_an_implicit_core_is_a_task_of_its_own():
    segments = [
        Segment(after=s.after, implicit=True, document=s.document) for s in corpus(explanation)
    ]
    assert {task for task, _ in accuracies(run_study("cue-placement", segments))} == {
        "Impl-core occurrence"
    }


def test_a_task_with_one_document_is_left_out_with_a_note():
    segments = [Segment(after=s.after, document=s.document) for s in corpus(explanation)]
    study = run_study("cue-placement", [*segments, *explanation("a")])
    assert {task for task, _ in accuracies(study)} == {"Core1 occurrence"}
    assert "6 relations in 1 document: 3 contributor, 3 core.\n\nThat is too few" in str(study)


def test_conjunctions_have_four_sets_with_and_without_a_search():
    study = run_study("conjunctions", corpus(utterances))
    table = study.results["Feature sets"]
    assert list(table.feature_sets) == ["basic", "+match", "+filter", "+relfreq"]
    assert table.learners == ("memory", "memory, nested search")
    found = accuracies(study)
    assert (found["baseline", "majority"], found["compact", "tree, nested search"]) == (0.5, 1)


def test_dialogue_acts_compare_the_learners_on_three_targets(tmp_path):
    def turn(text, act, slot):
        return {"utterance": text, "frames": [{"actions": [{"act": act, "slot": slot}]}]}

    turns = [turn("what time", "REQUEST", "time"), turn("in Oslo", "INFORM", "city")] * 6
    dialogues = [{"dialogue_id": name, "turns": turns} for name in "ab"]
    (tmp_path / "dialogues_001.json").write_text(json.dumps(dialogues), "utf-8")
    found = accuracies(run_study("dialogue-acts", tmp_path))
    for task in ("Speech acts", "Concept sequences", "Domain actions"):
        assert (found[task, "majority"], found[task, "Bayes"]) == (0.5, 1)
    assert found["Speech acts", "Bayes, then memory"] == 1
    assert found["Domain actions", "speech act, then concepts"] == 1


@pytest.mark.parametrize(
    ("name", "source", "options", "cause"),
    [
        ("cue-phrase", corpus(talk), {}, "Did you mean 'cue-phrases'"),
        ("cue-phrases", corpus(talk, "a"), {}, "needs at least two"),
        ("cue-phrases", [Passage("so", "a"), Passage("now", "b")], {}, "needs labels"),
        ("cue-phrases", corpus(explanation), {}, "or else Passage objects"),
        ("cue-phrases", corpus(talk), {"show": True}, "show must be a function"),
        ("cue-phrases", corpus(talk), {"random_state": -1}, "random_state"),
        ("cue-placement", Segment(), {}, "has no relation"),
        ("cue-placement", corpus(explanation, "a"), {}, "needs at least two"),
    ],
)
def test_bad_input_is_explained(name, source, options, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        run_study(name, source, **options)


def test_a_report_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    pytest.importorskip("matplotlib")
    with pytest.raises(cl.CuelearnError, match="cannot be written"):
        run_study("cue-phrases", "no corpus", report=tmp_path / "absent" / "report.html")
