import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuelearn as cl
from tests.evaluation.tables import cue_columns, cues


@pytest.mark.parametrize("names", [("token", "class"), ("position", "accent")])
def test_counts_are_pandas_and_the_test_scipys(names):
    columns, labels = cue_columns(missing=0.1)
    frame = pd.DataFrame(columns | {"class": labels})
    counts = pd.crosstab(*(frame[name] for name in names))
    expected = stats.chi2_contingency(counts, correction=False)
    for data in (frame, cues(missing=0.1)):
        result = cl.crosstab(data, *names)
        assert result.counts.tolist() == counts.to_numpy().tolist()
        assert (result.row_values, result.column_values) == ((*counts.index,), (*counts.columns,))
        figures = result.statistic, result.p_value, result.degrees_of_freedom
        assert figures == pytest.approx(expected[:3])
        assert [r["expected"] for r in result.to_records()] == pytest.approx(expected[3].ravel())
        assert result.cramers_v == pytest.approx(stats.contingency.association(counts))
        np.testing.assert_allclose(result.row_shares, counts.div(counts.sum(axis=1), axis=0))
        assert result.n_missing == 120 - result.counts.sum() > 0


def test_a_table_of_weighted_rows_in_full():
    table = {"relation": ["joint", "joint", "cluster", "cluster", None], "cued": [0, 1, 0, 1, 1]}
    data = cl.Dataset.from_table(table, sample_weight=[45, 19, 34, 276, 1])
    assert str(cl.crosstab(data, "relation", "cued")).splitlines() == [
        "relation \\ cued            0             1  total",
        "cluster          34  (11.0%)  276  (89.0%)    310",
        "joint            45  (70.3%)   19  (29.7%)     64",
        "total            79  (21.1%)  295  (78.9%)    374",
        "",
        "chi-squared = 112.13, df = 1, p < 0.001. Cramér's V = 0.548. "
        "Left out for a missing value: 1 row.",
    ]


def test_one_value_shows_no_relation_and_small_counts_are_flagged():
    result = cl.crosstab({"a": list("xxx"), "b": list("yzz")}, "a", "b")
    assert result.p_value == 1 and "rough: in 2 cells" in str(result)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1], "bb": [1]}, "Did you mean 'bb'"),
        ({"a": [1], "b": [["so", "now"]]}, "is a text"),
        ({"a": [1, None], "b": [None, 1]}, "no row has both"),
        ({name: [f"w{n}" for n in range(2000)] for name in "ab"}, "limit of 1,000,000 cells"),
    ],
)
def test_bad_input(table, message):
    with pytest.raises(cl.DataError, match=message):
        cl.crosstab(table, "a", "b")


def test_weights_that_are_shares_are_as_much_evidence_as_the_rows():
    plain, shares = (cues(sample_weight=weights) for weights in (None, np.full(120, 1 / 120)))
    assert str(cl.crosstab(shares, "accent", "class")) == str(cl.crosstab(plain, "accent", "class"))


def test_relative_weights_are_less_evidence_than_the_rows_at_any_scale():
    weights = np.where(cues().labels == "discourse", 10.5, 0.5)
    results = [cl.crosstab(cues(sample_weight=weights * n), "accent", "class") for n in (1, 1001)]
    assert results[0].statistic == pytest.approx(results[1].statistic)
    assert results[0].statistic < stats.chi2_contingency(results[0].counts).statistic


def test_numbers_are_cut_into_ranges():
    table = {"x": [*range(1, 21), None], "y": list("ab") * 10 + ["a"], "z": [0] * 18 + [1, 2, 3]}
    result = cl.crosstab(table, "x", "y")
    assert result.row_values == ("1 to 5", "6 to 10", "11 to 15", "16 to 20")
    assert (result.counts.sum(axis=1).tolist(), result.n_missing) == ([5] * 4, 1)
    assert cl.crosstab(table, "y", "z").column_values == (0, 1, 2, 3)
    assert cl.crosstab(table, "y", "z", bins=2).column_values == ("0", "1 to 3")
    with pytest.raises(cl.SettingError, match="neither of these"):
        cl.crosstab(table, "y", "y", bins=2)


def test_a_description_has_pandas_figures_and_every_role():
    columns, labels = cue_columns(missing=0.1)
    table = columns | {"speaker": np.arange(120) % 8, "said": ["so so now"] * 120}
    data = cl.Dataset.from_table(table, labels, group="speaker", metadata=["token"], text=["said"])
    found, frame = {r["column"]: r for r in cl.describe(data).to_records()}, pd.DataFrame(table)
    roles = [record["role"] for record in found.values()]
    assert roles == ["target", "group", *["feature"] * 4, "metadata"]
    for name in columns:
        counts = frame[name].isna().sum(), frame[name].nunique()
        assert (found[name]["missing"], found[name]["values"]) == counts
    figures = [found["pause"][key] for key in ("mean", "sd", "min", "median", "max")]
    assert figures == pytest.approx(
        frame.pause.agg(["mean", "std", "min", "median", "max"]).tolist()
    )
    assert (found["said"]["commonest"], found["said"]["share"]) == ("so", pytest.approx(2 / 3))
    assert str(cl.describe(data)).startswith("120 rows, in 8 groups.")


def test_a_description_counts_rows_by_their_weights():
    weights = np.arange(120) % 3
    weighted, copied = cues(sample_weight=weights), cues().take(np.arange(120).repeat(weights))
    pairs = zip(*(cl.describe(data).to_records() for data in (weighted, copied)), strict=True)
    assert all(ours == pytest.approx(theirs) for ours, theirs in pairs)
    assert cl.describe({"x": [None, None]}).to_records()[0]["values"] == 0
