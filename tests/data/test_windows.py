import pytest
from hypothesis import given, strategies as st

from cuelearn import CuelearnError, Dataset, windows


@given(st.lists(st.text("abc", max_size=4), min_size=1, max_size=4), st.integers(0, 5))
def test_each_item_stands_beside_its_neighbours(words, width):
    def column(step):
        return [
            w[at + step] if 0 <= at + step < len(w) else "#" for w in words for at in range(len(w))
        ]

    expected = {"item": column(0)}
    for n in range(1, width + 1):
        expected |= {f"item_m{n}": column(-n), f"item_p{n}": column(n)}
    assert windows(iter(words), width=width, pad="#") == expected


def test_dicts_give_columns_for_each_key_and_numbers_are_padded_as_unknown():
    sentence = [{"word": "so", "pause": 0.5}, {"pause": 0, "word": "no"}]
    table = windows([sentence], width=1)
    assert table == {
        "word": ["so", "no"],
        "word_m1": ["", "so"],
        "word_p1": ["no", ""],
        "pause": [0.5, 0],
        "pause_m1": [None, 0.5],
        "pause_p1": [0, None],
    }
    assert Dataset.from_table(table).schema.feature("pause_m1").kind == "numeric"
    assert windows([sentence], width=1, pad={"pause": 9})["pause_m1"] == [9, 0.5]


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        ("cat", {}, "Put a single one in a list"),
        (["cat", None], {}, "Sequence 1 is None"),
        ([{"word": "so"}], {}, "Sequence 0 is <class 'dict'>"),
        ([[{"a": 1}, "b"]], {}, "'b' is not"),
        ([[{"a": 1}, {"b": 1}]], {}, "Item 0 has no key 'b'"),
        ([[{"a": 1, "a_p1": 2}]], {}, "named 'a_p1'"),
        ([[{"word": 1}]], {"pad": {"wrd": 0}}, "Did you mean 'word'"),
        (["cat"], {"width": -1}, "at least 0"),
        (["cat"], {"width": 10**9}, "at most 1,000"),
    ],
)
def test_bad_input_is_named(sequences, options, message):
    with pytest.raises(CuelearnError, match=message):
        windows(sequences, **options)
