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
        assert result.n_missing == 120 - result.counts.sum() > 0


def test_a_table_of_weighted_rows_in_full():
    table = {"relation": ["joint", "joint", "cluster", "cluster", None], "cued": [0, 1, 0, 1, 1]}
    data = cl.Dataset.from_table(table, sample_weight=[45, 19, 34, 276, 1])
    assert str(cl.crosstab(data, "relation", "cued")).splitlines() == [
        "relation \\ cued   0    1  total",
        "cluster          34  276    310",
        "joint            45   19     64",
        "total            79  295    374",
        "",
        "chi-squared = 112.13, df = 1, p < 0.001. Left out for a missing value: 1 row.",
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
        ({"a": np.arange(2000), "b": np.arange(2000)}, "limit of 1,000,000 cells"),
    ],
)
def test_bad_input(table, message):
    with pytest.raises(cl.DataError, match=message):
        cl.crosstab(table, "a", "b")


def test_weights_that_are_shares_are_as_much_evidence_as_the_rows():
    plain, shares = (cues(sample_weight=weights) for weights in (None, np.full(120, 1 / 120)))
    assert str(cl.crosstab(shares, "accent", "class")) == str(cl.crosstab(plain, "accent", "class"))
