from pathlib import Path

import numpy as np
from hypothesis import strategies as st

WEKA = Path("/usr/share/java/weka.jar")


def contents(data):
    """Return all that a data set says, in a form in which 1, 1.0 and True differ."""
    weights = np.ones(len(data)) if data.weights is None else data.weights
    columns = [data.labels, data.groups, weights]
    return repr([data.schema, data.records(), *(c if c is None else c.tolist() for c in columns)])


def _objects(cells):
    return np.fromiter(cells, dtype=object, count=len(cells))


@st.composite
def tables(draw, words=None):
    """Draw columns of every kind, with labels ``y``, groups ``g`` and weights ``w``."""
    words = st.sampled_from(["a", "b", "c", ""]) if words is None else words
    size = draw(st.integers(1, 7))

    def column(cells):
        return draw(st.lists(cells, min_size=size, max_size=size))

    numbers = st.none() | st.integers(-3, 3) | st.floats(allow_infinity=False)
    return {
        "word": _objects(column(st.none() | words)),
        "flag": _objects(column(st.none() | st.booleans())),
        "size": np.array([0.0 + (np.nan if n is None else n) for n in column(numbers)]),
        "tokens": _objects(column(st.none() | st.lists(words, max_size=3))),
        "g": np.array(column(st.integers(1, 3))),
        "w": np.array(column(st.sampled_from([1, 0, 2.5]))),
        "y": _objects(column(words)),
    }
