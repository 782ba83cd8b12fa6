import json
import re

import numpy as np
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


@pytest.mark.slow
def test_cue_phrases_cover_every_set_that_the_corpus_can_give(cue_phrases):
    study, *_ = cue_phrases
    sets = study.results["All cue phrases: Litman's feature sets"]
    assert set(discourse.CUE_FEATURE_SETS) - set(sets.feature_sets) == {"POS", "POS+"}
    assert (sets["c45", "A"].error, sets["c45", "P-L"].error) == (0, 0.5)
    found = accuracies(study)
    assert found["All cue phrases", "majority"] == 0.5
    assert found["Non-conjuncts", "manual prosodic"] == 1
    assert found["All cue phrases", "rules, with extra"] == 1
    assert "32 cue phrases in 2 documents" in str(study)


@pytest.mark.slow
def test_each_set_stands_beside_its_form_with_the_token(cue_phrases):
    study, *_ = cue_phrases
    sets = study.results["All cue phrases: Litman's feature sets"]
    records = study.results["All cue phrases: without and with the token"].to_records()
    assert len(records) == 3 * 26
    for record in records:
        learner, name = record["learner"], record["features"]
        assert record["without_error"] == sets[learner, name].error
        assert record["with_error"] == sets[learner, f"{name}+"].error


@pytest.mark.slow
def test_models_of_now_are_tested_on_all_cues(cue_phrases):
    study, *_ = cue_phrases
    found = study.results["Trained on now, tested on all cue phrases"]
    assert (found["c45", "A"].error, found["c45", "A"].confusion.sum()) == (0, 48)
    assert [tree.root.counts for tree in found["c45", "A"].models] == [
        {"discourse": 4, "sentential": 4}
    ] * 2
    assert "A+" not in found.feature_sets
    assert accuracies(study)["Trained on now, tested on all cue phrases", "c45, P-P"] == 1


def coded(labels=("DM", "nonDM")):
    """Return a table in which the label follows from the token and the pause together."""
    rows = [
        {"token": token, "pause": pause, "use": labels[(token == "so") != (pause == "long")]}
        for token, pause in [("so", "long"), ("so", "none"), ("well", "none"), ("well", "none")] * 5
    ]
    return cl.Dataset.from_table(rows, target="use")


def test_a_coded_table_is_studied_with_its_own_columns_and_labels(tmp_path):
    cl.write_arff(coded(), tmp_path / "coded.arff")
    study = run_study("cue-phrases", tmp_path / "coded.arff")
    sets = study.results["All cue phrases: Litman's feature sets"]
    assert list(sets.feature_sets) == ["token", "pause", "pause+"]
    assert (sets["c45", "pause"].error, sets["c45", "pause+"].error) == (0.25, 0)
    assert sets.baseline.classes == ("DM", "nonDM")


def test_a_column_may_have_litmans_short_name_but_is_not_taken_for_her_set():
    rows = [{"P-P": n % 2, "length": n % 3, "use": "ab"[n % 2]} for n in range(12)]
    study = run_study("cue-phrases", cl.Dataset.from_table(rows, target="use"))
    sets = study.results["All cue phrases: Litman's feature sets"].feature_sets
    assert sets == {"P-P": ("P-P",), "length": ("length",), "all": ("P-P", "length")}


@pytest.mark.parametrize(
    ("name", "cell"), [("cue-placement", "c45, all 2"), ("conjunctions", "rules")]
)
def test_the_other_studies_take_a_coded_table(name, cell):
    study = run_study(name, coded(), labels={"DM": "cued"})
    assert {model: found for (_, model), found in accuracies(study).items()}[cell] == 1
    assert "15 cued, 5 nonDM" in str(study)


@pytest.mark.slow
def test_the_class_unknown_has_experiments_of_its_own_and_a_lexicon_may_be_given():
    def turn(document):
        for word, label in [("donc", "DM"), ("bon", "nonDM"), ("quoi", "unknown")] * 4:
            yield Passage([Token(word, label=label), "chat"], document, metadata={"speaker": word})

    options = {
        "lexicon": ["donc", "bon", "quoi"],
        "labels": {"DM": "discourse", "nonDM": "sentential"},
    }
    study = run_study("cue-phrases", corpus(turn), **options)
    found = accuracies(study)
    assert found["All cue phrases", "manual textual"] == found["All cue phrases", "majority"] == 0.5
    assert study.results["With the class unknown"]["c45", "token"].recall["unknown"] == 1
    errors = study.results["All cue phrases: errors by speaker"].to_records()
    assert sorted(row["value"] for row in errors) == ["bon", "donc"]
    features = study.results["All cue phrases: with extra features"].feature_sets["all"]
    assert "word_after" in features and "next_type" not in features  # that one is for English


@pytest.mark.slow
def test_the_sections_that_are_shown_make_up_the_whole_text(cue_phrases):
    study, shown, _ = cue_phrases
    assert len(shown) > 1 and "\n".join(shown) == str(study)
    assert shown[0].startswith(discourse.STUDIES["cue-phrases"])


@pytest.mark.slow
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
    tasks = ["Pooled occurrence", "Core1 occurrence", "Core2 occurrence", "Core2 placement"]
    assert list(dict.fromkeys(task for task, _ in found)) == tasks
    assert [found[task, "grouped c45, all 11"] for task in tasks] == [1, 1, 1, 1]
    assert study.models["Core2 placement: the best tree"].root.feature == "contributor_position"
    assert study.results["Cues by position of the core"].counts.tolist() == [[6, 6], [12, 6]]
    errors, _ = study.results["Core2 placement: estimated and held-out error"].to_records()[::2]
    # Each tree has two pure leaves of three rows, for which C4.5 expects 1 - 0.25 ** (1 / 3).
    assert (errors["held_out_error"], errors["estimated"]) == (0, pytest.approx(0.37, abs=0.001))


def test_cue_placement_counts_joints_and_needs_no_parse(samples):
    for name in "ab":
        text = (samples / "rain.rs4").read_text("utf-8").replace('source="3"', 'source="10"')
        (samples / f"{name}.rs3").write_text(text, "utf-8")
    study = run_study("cue-placement", list(samples.glob("*.rs3")))
    table = study.results["Cues by type of relation"]
    assert (table.row_values, table.column_values) == (
        ("core:contributor", "joint"),
        ("cued", "uncued"),
    )
    assert table.counts.tolist() == [[4, 4], [2, 0]]
    assert list(study.results["Pooled occurrence"].feature_sets) == ["all 10", "with lengths"]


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
    assert {task for task, _ in accuracies(study)} == {"Pooled occurrence", "Core1 occurrence"}
    assert "6 relations in 1 document: 3 contributor, 3 core.\n\nThat is too few" in str(study)


@pytest.mark.slow
def test_conjunctions_have_four_sets_with_and_without_a_search():
    study = run_study("conjunctions", corpus(utterances))
    rows = study.results["Feature sets"].to_records()
    assert [row["set"] for row in rows] == ["basic", "+match", "+filter", "+relfreq"]
    assert [(row["features"], row["kept"]) for row in rows] == [(25, 1), (27, 1), (35, 1), (41, 1)]
    assert len(study.results["Forward search without nesting, as in the paper"].to_records()) == 41
    found = accuracies(study)
    assert (found["baseline", "majority"], found["compact", "c45, nested search"]) == (0.5, 1)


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
        ("cue-phrases", coded(), {"lexicon": ["so"]}, "a coded table has no text"),
        ("cue-phrases", coded(), {"labels": {"dm": "discourse"}}, "Did you mean 'DM'"),
        ("cue-placement", corpus(explanation), {"lexicon": ["so"]}, "lexicon does not apply"),
        ("conjunctions", corpus(utterances), {"features": "x"}, "features does not apply"),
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


def test_c45_has_a_branch_for_each_value_unless_it_groups():
    rows = [{"token": token, "use": token in "ab"} for token in "abcd" * 10]
    study = run_study("cue-phrases", cl.Dataset.from_table(rows, target="use"))
    found = study.results["All cue phrases: Litman's feature sets"]
    assert (found["c45", "token"].size, found["grouped c45", "token"].size) == (4, 2)


def test_the_best_tree_may_need_more_than_four_features():
    columns = np.random.default_rng(0).random((6, 400)) < 0.5
    a, b, c, d, e, _ = columns
    table = dict(zip("abcdef", columns, strict=True))
    study = run_study("cue-placement", cl.Dataset.from_table(table, np.where(a, b & c, d | e)))
    heading = "Coded relations: the best tree"
    assert set(study.models[heading].features_used) == set("abcde")
    assert study.results[heading].to_records()[0]["held_out_error"] == 0
