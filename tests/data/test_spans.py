"""The numpy reader of regular blocks against the csv module and float."""

import csv
import io
import random
import struct
import warnings

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from cuelearn import DataError, read_dataset
from cuelearn.data.files import _cells as _gathering
from cuelearn.data.formats import _csv
from cuelearn.data.formats._spans import split_block
from tests.data.helpers import contents


def test_decimals_are_exactly_what_float_gives():
    rng = random.Random(0)
    cells = [repr(rng.gauss(0, 10 ** rng.randint(-3, 12))) for _ in range(20_000)]
    for _ in range(20_000):
        digits = str(rng.randrange(10 ** rng.randint(1, 20)))
        point = rng.randint(0, len(digits))
        cells.append(f"{rng.choice(['', '-'])}{digits[:point]}.{digits[point:]}")
    # Half way between two floats, and just off it.
    cells += [f"{2**52 + n}.{tail}" for n in range(200) for tail in ("5", "499", "501")]
    cells += [str(2**53 + n) for n in range(50)] + ["0", "-0", "-0.0", "9" * 19]
    (column,) = split_block("\n".join(cells) + "\n", ",", 1).columns
    numbers, is_done = column.decimals(".")
    assert is_done.mean() > 0.9
    expected = [struct.pack("d", float(cell)) for cell in np.array(cells)[is_done]]
    assert [struct.pack("d", number) for number in numbers[is_done]] == expected


def test_other_cells_are_declined():
    cells = ["-", ".", "1.2.3", "1-2", "--1", "007", "1e5", " 1", "1,5", "ı", "1" * 20, "1" * 280]
    (column,) = split_block("\n".join(cells) + "\n", ";", 1).columns
    assert not column.decimals(".")[1].any()


REGULAR = ["1", "-2.5", "", "é", "a b", '"a"', '""', '"\nb"', '""""', '"a"",""b"', "x" * 60]
IRREGULAR = [" ", '"', 'a"b', '"a"b', ' "a"', '"a" ', 'a""b']


def check_against_csv(text, block):
    reader = csv.reader(io.StringIO(text), strict=True)
    ends = [(reader.line_num - 1, row) for row in reader]
    rows = {line: row for line, row in ends if "".join(row).strip()}
    assert block.last_lines.tolist() == list(rows)
    assert block.first_lines.tolist() == [n - "".join(row).count("\n") for n, row in rows.items()]
    assert not any(any(row[2:]) for row in rows.values())
    for at, column in enumerate(block.columns):
        cells = [row[at] for row in rows.values()]
        found, codes = column.distinct()
        assert found == list(dict.fromkeys(cells))
        assert [found[code] for code in codes] == column.cells() == cells


@given(st.lists(st.lists(st.sampled_from(REGULAR + IRREGULAR), max_size=3), min_size=1, max_size=3))
@settings(max_examples=300)
def test_a_block_is_cut_as_the_csv_module_cuts_it_or_declined(rows):
    text = "".join(",".join(row) + "\n" for row in rows)
    if block := split_block(text, ",", 2):
        check_against_csv(text, block)


def test_quotes_empty_rows_and_trailing_separators_are_not_declined():
    text = "".join(f"{one},{other}\n\n{other},{one},\n" for one in REGULAR for other in REGULAR)
    check_against_csv(text, split_block(text, ",", 2))


@pytest.mark.parametrize("seed", range(40))
def test_blocks_and_fast_paths_change_no_result(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    odd_numbers = ["", "?", "NA", " 2 ", "1e3", '"4"', "nan", "-.5"]
    odd_words = ["", '"a;b"', '"two\nlines"', '"q"', "é", '"say ""so"""']
    lines = ["x;w;y"]
    for _ in range(120):
        number = rng.choice(odd_numbers) if rng.random() < 0.1 else repr(rng.gauss(0, 1))
        word = rng.choice(odd_words) if rng.random() < 0.05 else rng.choice("abc")
        lines.append(rng.choice([f"{number};{word};y"] * 40 + ["", ";;", "1;a;y;"]))
    lines.insert(rng.randint(90, 120), rng.choice(["", "", "", "1;a", "oops;a;y", "1;a;"]))
    decimal = rng.choice(".,")
    path = tmp_path / "table.csv"
    path.write_text("\n".join(lines).replace(".", decimal), encoding="utf-8")

    def outcome():
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            try:
                return contents(read_dataset(path, decimal=decimal))
            except DataError as error:
                return str(error)

    with monkeypatch.context() as slow:
        slow.setattr(_csv, "split_block", lambda *_: None)
        expected = outcome()
    monkeypatch.setattr(_csv, "_BLOCK", rng.randint(1, 200))
    monkeypatch.setattr(_csv, "_BLOCK_PER_COLUMN", 0)
    monkeypatch.setattr(_gathering, "_SURELY_NUMERIC", 5)
    assert outcome() == expected
