"""A damaged file is read or refused with a CuelearnError. Set CUELEARN_FUZZ for a longer run."""

import contextlib
import gzip
import io
import os
import random
import zipfile

import pytest

from cuelearn import CuelearnError, read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N_TRIALS = int(os.environ.get("CUELEARN_FUZZ", "200"))
SAMPLES = {
    "t.csv": 'w,n,"f g",y\nnow,1.5,true,a\n"a,""b",,false,b\n?,-2e3,,a\n',
    "titled.csv": "sep=;\nCues\n\n;w;n;y\n0;so;1,5;a\n1;?;n/a;b\n2;.;2;a\n",
    "r.txt": '"w" "ok" "y"\n"1" "NA" TRUE "a"\n"2" NA NA "b"\n',
    "t.arff": (
        "@relation r\n@attribute n real [0,9]\n% cuelearn: json inferred group ordered\n"
        "@attribute g {1,'[2]'}\n@attribute d date 'yy-MM-dd HZ'\n% cuelearn: text json\n"
        "@attribute s string\n@attribute 'y y' {a,'b\\u00e9'}\n@data\n"
        "1,1,'20-01-02 3+0100','[\"it\\'s\"]',a,{2}\n{0 3, 3 ?, 2 ?}\n"
    ),
    "t.names": "a, b. | classes\nn: continuous.\nw: u, v\\,.\nd: discrete 2.\ni: ignore.\n",
    "t.data": "1.5, u, x, 7, a.\n?, v\\,,\ny, 8, b\n",
    "c5.names": (
        "y.\nid: label.\ny: a, b.\nw: [ordered] u, v.\nn: continuous.\n"
        "case weight: continuous.\nattributes excluded: n.\n"
    ),
    "c5.data": "p, a, u, N/A, 2\nq, b, v, 1, 1\n",
}
PIECES = [*",;:.|\\'\"{}[]%?=\n\r\t \0\x1f-09eé²٣", "@data", "NA", "1e999", "9" * 5000, "[" * 2000]
FOR_ALL = [
    {},
    {},
    {"unlabelled": "skip"},
    {"missing": ["a", 1]},
    {"metadata": "w"},
    {"target": "w"},
]
FOR_TABLES = [{}, {}, {"header": False}, {"quoting": False}, {"skip_rows": 1}, {"decimal": ","}]


def damaged(text, rng, pieces=PIECES):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        piece = rng.choice([text[:0], rng.choice(pieces), text[other : other + rng.randint(1, 12)]])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 3, 30]) :]
    return text


def fuzz(path, make_content, n_trials=N_TRIALS):
    schema = read_dataset(path).schema
    rng, n_read = random.Random(path.name), 0
    for _ in range(n_trials):
        path.write_bytes(make_content(rng))
        options = {"schema": rng.choice([None, None, schema]), **rng.choice(FOR_ALL)}
        if path.suffix not in (".arff", ".names", ".data"):
            options |= rng.choice(FOR_TABLES)
        with contextlib.suppress(CuelearnError):
            data = read_dataset(path, **options)
            assert len(data.records()) == len(data) > 0
            n_read += 1
    assert 0 < n_read < n_trials


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_never_crashes_the_reader(tmp_path, name):
    for sample, text in SAMPLES.items():
        (tmp_path / sample).write_bytes(text.encode())
    fuzz(tmp_path / name, lambda rng: damaged(SAMPLES[name], rng).encode())


def test_a_damaged_gzip_file_never_crashes_the_reader(tmp_path):
    packed = gzip.compress(SAMPLES["t.csv"].encode(), mtime=0)
    (tmp_path / "t.csv.gz").write_bytes(packed)
    fuzz(tmp_path / "t.csv.gz", lambda rng: damaged(packed, rng, [b"\0", b"\xff"]))


@pytest.mark.slow
def test_a_damaged_workbook_never_crashes_the_reader(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["Cues"], ["w", "n", "y"], ["so", 1.5, "a"], [None, 2, True]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx") as whole:
        parts = {name: whole.read(name).decode() for name in whole.namelist()}

    def make_content(rng):
        chosen = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 9])
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, text in parts.items():
                archive.writestr(name, damaged(text, rng) if name == chosen else text)
        return content.getvalue()

    fuzz(tmp_path / "t.xlsx", make_content, N_TRIALS // 2)
