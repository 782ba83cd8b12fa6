"""A damaged file is read or refused with a CuelearnError. Set CUELEARN_FUZZ for a longer run."""

import contextlib
import os
import random

import pytest

from cuelearn import CuelearnError, read_dataset

SAMPLES = {
    "t.csv": 'w,n,"f g",y\nnow,1.5,true,a\n"a,""b",,false,b\n?,-2e3,,a\n',
    "t.arff": (
        "@relation r\n@attribute n real [0,9]\n% cuelearn: json inferred group\n"
        "@attribute g {1,'[2]'}\n@attribute d date 'yyyy-MM-dd'\n% cuelearn: text json\n"
        "@attribute s string\n@attribute 'y y' {a,'b\\u00e9'}\n@data\n"
        "1,1,2020-01-02,'[\"it\\'s\"]',a,{2}\n{0 3, 3 ?, 2 ?}\n"
    ),
    "t.names": "a, b. | classes\nn: continuous.\nw: u, v\\,.\nd: discrete 2.\ni: ignore.\n",
    "t.data": "1.5, u, x, 7, a.\n?, v\\,,\ny, 8, b\n",
}
PIECES = [*",;:.|\\'\"{}[]%?\n\r\t \0-09eé²٣", "@data", "nan", "1e999", "9" * 5000, "[" * 2000]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        piece = rng.choice(["", rng.choice(PIECES), text[other : other + rng.randint(1, 12)]])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 3, 30]) :]
    return text


@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_never_crashes_the_reader(tmp_path, name):
    for sample, text in SAMPLES.items():
        (tmp_path / sample).write_bytes(text.encode())
    schema = read_dataset(tmp_path / name).schema
    rng, n_read = random.Random(name), 0
    for _ in range(n_trials := int(os.environ.get("CUELEARN_FUZZ", "400"))):
        (tmp_path / name).write_bytes(damaged(SAMPLES[name], rng).encode())
        with contextlib.suppress(CuelearnError):
            data = read_dataset(tmp_path / name, schema=rng.choice([None, schema]))
            assert len(data.records()) == len(data)
            n_read += 1
    assert 0 < n_read < n_trials
