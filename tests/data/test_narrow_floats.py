import operator

import numpy as np
import pytest
from hypothesis import given, strategies as st

import cuelearn as cl

WIDTHS = [np.float32, np.float16]
OPERATORS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
OPERATORS |= {"=": operator.eq, "!=": operator.ne}


def answers(model, cells):
    """Return the predictions for a column, which are the same one at a time."""
    together = model.predict({"x": cells}).tolist()
    assert [model.predict_one({"x": cell}) for cell in cells] == together
    assert model.predict({"x": list(cells)}).tolist() == together
    return together


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("sign", OPERATORS)
@given(threshold=st.floats(-60_000, 60_000) | st.sampled_from([0.1, 0.7, 3.0, 0.0, 2049.0, 2051.0]))
def test_a_narrow_float_meets_a_threshold_at_its_own_width(width, sign, threshold):
    near = width(threshold)
    cells = np.array([np.nextafter(near, width(-np.inf)), near, np.nextafter(near, width(np.inf))])
    expected = ["yes" if OPERATORS[sign](cell, near) else "no" for cell in cells]
    test = f"if x {sign} {threshold!r} then yes\n"
    for text in (test + "default no", test + "else no"):
        assert answers(cl.parse_model(text), cells) == expected


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("places", [0, 1, 17])
def test_a_bound_parts_the_numbers_alike_at_every_width(width, places):
    wide = np.random.default_rng(0).normal(0, 5, 60).round(places)
    narrow = wide.astype(width)
    column = cl.Dataset.from_table({"x": narrow}).column("x")
    exact = narrow.astype(float)
    for cut in (*exact.tolist(), *wide.tolist()):
        upper, lower = column.upper_bound(cut), column.lower_bound(cut)
        for numbers in (wide, exact):
            assert ((numbers <= upper) == (exact <= cut)).all()
            assert ((numbers >= lower) == (exact >= cut)).all()
        assert ((narrow <= width(upper)) == (exact <= cut)).all()
        assert ((narrow >= width(lower)) == (exact >= cut)).all()


def test_bounds_of_decimals_are_short():
    column = cl.Dataset.from_table({"x": np.float32([0.1, 0.7, 3])}).column("x")
    assert [column.upper_bound(cut) for cut in column.numbers.tolist()] == [0.100000002, 0.7, 3]


def test_frames_keep_their_width():
    pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    model, cells = cl.parse_model("if x <= 0.1 then a\ndefault b"), [0.1, None, 0.2]
    tables = [pd.DataFrame({"x": cells}, dtype=t) for t in ("float32", "Float32", "float[pyarrow]")]
    tables.append(pl.DataFrame({"x": cells}, schema={"x": pl.Float32}))
    tables.append(pa.table({"x": pa.array(cells, pa.float32())}))
    tables.append({"x": np.ma.masked_invalid(np.float32(cells))})
    for table in tables:
        assert model.predict(table).tolist() == ["a", "b", "b"]
