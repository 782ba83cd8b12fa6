"""A damaged file is read or refused with a CuelearnError. Set CUELEARN_FUZZ for a longer run."""

import os
import random

import pytest

from cuelearn import CuelearnError, discourse

ROUNDS = int(os.environ.get("CUELEARN_FUZZ", "150"))
FRAGMENTS = [
    *(bytes([sign]) for sign in b"{}[]<>*/-+#\"'&=.,:_\t\n\r 019\x00\xff"),
    *(
        text.encode()
        for text in (
            "{D ",
            "A.1:",
            "-/",
            "9" * 5000,
            "1-2",
            "²",
            "\u2028",
            "İ",
            "nan",
            "1e999",
            "|",
            "\xad",
        )
    ),
]


def cue_phrases(path):
    return discourse.cue_phrase_dataset(path, extra=True)


def rst_alone(path):
    path.with_suffix(".conllu").unlink(missing_ok=True)
    return discourse.cue_occurrence_dataset(path, core="any")


def concordance(path):
    columns = {"left": "Left", "node": "KWIC", "right": "Right", "label": "Use", "document": "File"}
    return discourse.cue_phrase_dataset(discourse.read_concordance(path, **columns), extra=True)


def tokens(passages):
    return discourse.token_dataset(passages, lexicon=["so", "we left"])


def damaged(content, rng):
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        insert = rng.choice([b"", rng.choice(FRAGMENTS), content[other : other + 40]])
        content = content[:start] + insert + content[start + rng.choice([0, 1, 1, 5, 40]) :]
    return content


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("disfluency", cue_phrases),
        ("rain.conllu", lambda path: discourse.read_gum(path, retokenize=True)),
        ("rain.rs4", lambda path: discourse.cue_occurrence_dataset(path, core="first", extra=True)),
        ("spoken.conllu", discourse.conjunction_dataset),
        ("rain.rs4", rst_alone),
        ("units.conllu", lambda path: tokens(discourse.read_conllu(path, label="Seg"))),
        ("Rhap_made_up.conllu", discourse.cue_phrase_dataset),
        ("lines.csv", concordance),
        ("welcome.TextGrid", discourse.cue_phrase_dataset),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::cuelearn.CuelearnWarning")
def test_damage_gives_no_other_error(samples, name, read):
    path, rng = samples / name, random.Random(0)
    content, refused = path.read_bytes(), 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged(content, rng))
        try:
            read(path)
        except CuelearnError:
            refused += 1
    assert 0 < refused < ROUNDS
