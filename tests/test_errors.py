"""Errors and warnings carry facts."""

import pickle

import pytest

import cuelearn as cl
from cuelearn._errors import Option, Wording, warn

KINDS = [getattr(cl, name) for name in cl.__all__ if name.endswith(("Error", "Warning"))]


@pytest.mark.parametrize("kind", KINDS)
def test_facts_survive_quoting_and_pickling(kind):
    inner = cl.DataError(
        "Pass ", Option("skip_rows", 2), Wording(" to it"), ".", line=3, column="a"
    )
    error = pickle.loads(pickle.dumps(kind(inner, file="t.csv")))
    assert type(error) is kind
    assert str(error) == "t.csv: line 3: Pass skip_rows=2 to it."
    assert (error.file, error.line, error.column) == ("t.csv", 3, "a")
    assert error.options == {"skip_rows": 2}


def test_a_warning_has_facts_and_points_at_the_caller():
    with pytest.warns(cl.CuelearnWarning, match="^t.csv, line 2: Odd.$") as caught:
        warn("Odd.", file="t.csv", line=2)
    assert caught[0].filename == __file__
    assert caught[0].message.line == 2
