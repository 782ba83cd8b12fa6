import pytest

import cuelearn as cl
from cuelearn import discourse
from cuelearn.discourse import Contributor, Segment, Unit


def convince(content, **fields):
    return Contributor(content, intention="convince", information="causality", **fields)


# Example 1 of Di Eugenio, Moore and Paolucci, shortened.
CONCESSION = Contributor(
    "part1 is good",
    intention="concede",
    information="elaboration",
    syntax="contributor depends",
    cue="contributor",
)
INNER = convince("part2 is moved frequently", syntax="coordinated", cue="core")
EXAMPLE = Segment(
    Unit("eliminate part2", kind="matrix"),
    before=[CONCESSION],
    after=[
        convince(Segment("it is susceptible", before=[INNER]), cue="contributor"),
        convince("it is more work", cue="contributor"),
        convince("it may induce problems", cue="none"),
    ],
)


def values(data, name):
    return [record[name] for record in data.records()]


def always(label):
    return cl.parse_model(f"default {label}")


def test_the_features_of_the_papers_example():
    data = discourse.cue_occurrence_dataset(EXAMPLE, core="first")
    assert {name: values(data, name) for name in data.feature_names} == {
        "contributor_position": ["B1A3-1after", "B1A3-2after", "B1A3-3after"],
        "intentional_structure": ["ABBB"] * 3,
        "informational_structure": ["ABBB"] * 3,
        "intentional_relation": ["convince"] * 3,
        "informational_relation": ["causality"] * 3,
        "syntactic_relation": ["independent"] * 3,
        "adjacent": [True, False, False],
        "core_type": ["matrix"] * 3,
        "contributor_type": ["segment", "minimal unit", "minimal unit"],
        "above": [0, 0, 0],
        "below": [1, 0, 0],
    }
    assert data.labels.tolist() == ["cued", "cued", "uncued"]


def test_placement_has_the_cued_relations_whose_core_is_second():
    data = discourse.cue_placement_dataset(EXAMPLE)
    assert data.labels.tolist() == ["contributor", "core"]
    assert values(data, "contributor_position") == ["B1A3-1pre", "B1A0-1pre"]
    assert values(data, "above") == [0, 1]


def test_lengths_count_the_tokens_of_the_text_if_there_is_any():
    blank = Segment(after=[convince("", cue="none", core_length=9)])
    data = discourse.cue_occurrence_dataset([EXAMPLE, blank], core="first", extra=True)
    assert values(data, "contributor_length") == [7, 4, 4, None]
    assert values(data, "core_length") == [2, 2, 2, 9]


def test_an_implicit_core_has_a_subset_of_its_own():
    implicit = Segment(after=[convince("x", cue="none")], implicit=True)
    data = discourse.cue_occurrence_dataset([EXAMPLE, implicit], core="implicit")
    assert values(data, "adjacent") == [False]


def test_nesting_is_not_limited_by_recursion():
    segment = Segment()
    for _ in range(3000):
        segment = Segment(after=[convince(segment, cue="none")])
    data = discourse.cue_occurrence_dataset(segment, core="first")
    assert (values(data, "above")[-1], values(data, "below")[0]) == (2999, 2999)


def test_an_rst_tree_becomes_segments(samples):
    names = ("contributor_position", "informational_relation", "syntactic_relation", "core_type")
    names += ("adjacent", "contributor_length", "core_length")
    found = []
    for core in ("first", "second"):
        data = discourse.cue_occurrence_dataset(samples / "rain.rs4", core=core, extra=True)
        found += zip(*(values(data, name) for name in names), data.labels, strict=True)
    depends, minimal = "contributor depends", "minimal unit"
    assert found == [
        ("B1A2-1after", "causal-cause", depends, "segment", True, 5, 6, "cued"),
        ("B1A2-2after", "elaboration-additional", "independent", "segment", True, 5, 11, "uncued"),
        ("B1A2-1pre", "adversative-concession", depends, minimal, True, 4, 2, "cued"),
        ("B1A0-1pre", "causal-cause", "coordinated", minimal, True, 5, 4, "cued"),
    ]
    placement = discourse.cue_placement_dataset(samples / "rain.rs4")
    assert placement.labels.tolist() == ["contributor", "core"]


def test_a_plan_asks_each_model_its_own_question():
    first = cl.parse_model("if adjacent = true then cued\ndefault uncued")
    placement = cl.C45Classifier(min_cases=1).fit(discourse.cue_placement_dataset([EXAMPLE] * 5))
    plan = discourse.plan_cues(
        EXAMPLE, core_first=first, core_second=always("cued"), placement=placement
    )
    assert [cue.contributor for cue in plan] == [CONCESSION, *EXAMPLE.after, INNER]
    assert [cue.placement for cue in plan] == ["contributor", "contributor", None, None, "core"]
    assert [cue.cued for cue in plan] == [True, True, False, False, True]


def test_a_plan_refuses_missing_or_swapped_models():
    models = {"core_first": always("cued"), "core_second": always("cued")}
    implicit = Segment(after=[INNER], implicit=True)
    with pytest.raises(cl.SettingError, match="core_implicit"):
        discourse.plan_cues(implicit, placement=always("core"), **models)
    with pytest.raises(cl.ModelError, match="placement must predict 'contributor', 'core'"):
        discourse.plan_cues(EXAMPLE, placement=always("cued"), **models)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: discourse.cue_occurrence_dataset(EXAMPLE, core=1), "core must be"),
        (lambda: discourse.cue_occurrence_dataset(EXAMPLE, core="implicit"), "no relation whose"),
        (lambda: convince("x", syntax="nested"), "syntax must be"),
        (lambda: Segment(after=["x"]), "Contributor objects"),
        (lambda: Unit(3), "text must be a string"),
        (lambda: Segment(implicit="no"), "implicit must be True or False"),
    ],
)
def test_bad_input_is_explained(call, cause):
    with pytest.raises(cl.CuelearnError, match=cause):
        call()
