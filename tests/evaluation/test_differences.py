"""What has changed between two models."""

import pytest

import cuelearn as cl

OLD = cl.parse_model("if x <= 1 then a\ndefault b")
NEW = cl.parse_model("if x <= 3 and word != so then a\ndefault b")
TABLE = {"x": [0, 1, 2, 3, 3, 4], "word": ["so", "now", "new", "now", "now", "now"]}
LABELS = ["a", "a", "a", "b", "c", "b"]


def test_changed_rows_are_counted_and_grouped_by_rule():
    diff = cl.diff_models(OLD, NEW, cl.Dataset.from_table(TABLE, LABELS))
    assert (diff.rows.tolist(), diff.n_changed, diff.n_mended, diff.n_broken) == (
        [0, 2, 3, 4],
        4,
        1,
        2,
    )
    assert [r["effect"] for r in diff.to_records()] == ["broken", "mended", "broken", "still wrong"]
    headline, _, _, first, second, *_ = str(diff).splitlines()
    assert headline == "4 of 6 rows changed (66.7%): 1 mended, 2 broken."
    assert first.split() == ["3", "1", "1", "old:", "default", "b"]
    assert second.strip() == "new: if (x <= 3) and (word != so) then a"


def test_labels_and_rules_are_optional():
    bayes = cl.BayesClassifier().fit(TABLE, LABELS)
    diff = cl.diff_models(OLD, bayes, TABLE)
    assert diff.n_changed == (OLD.predict(TABLE) != bayes.predict(TABLE)).sum() > 0
    assert diff.n_broken is None
    assert {record["new_rule"] for record in diff.to_records()} == {None}
    assert str(cl.diff_models(OLD, OLD, TABLE)) == "0 of 6 rows changed (0.0%)."


def test_no_rows_are_refused():
    with pytest.raises(cl.DataError, match="no rows"):
        cl.diff_models(OLD, NEW, [])


@pytest.mark.parametrize("patch", ["", "patch if word = bow then verb\n"])
def test_a_key_that_only_one_model_knows_is_a_change(patch):
    text = "for word = read\n  always verb\n"
    old, new = cl.parse_model(patch + text), cl.parse_model(text + "for word = lead\n  always noun")
    table, labels = {"word": ["read", "lead"]}, ["verb", "noun"]
    (added,) = cl.diff_models(old, new, table, labels).to_records()
    assert (added["row"], added["old"], added["new"], added["effect"]) == (
        1,
        None,
        "noun",
        "mended",
    )
    lost = cl.diff_models(new, old, table, labels)
    assert lost.n_broken == 1
    assert "new: no model for this key" in str(lost)
    with pytest.raises(cl.DataError, match="no model for 'word' = 'tear'"):
        cl.diff_models(old, new, {"word": ["lead", "tear"]})
