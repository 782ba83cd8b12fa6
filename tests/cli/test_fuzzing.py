"""A command that reads a damaged file succeeds, or prints an error."""

import random
from pathlib import Path

import pytest

from cuelearn.cli import main
from tests.data.test_fuzzing import N_TRIALS, damaged

TABLE = 'w,n,y\nnow,1.5,a b c\n"s,o",,b ? d\n?,-2,a\n'
COMMANDS = {
    "predict m.txt t.csv --keep w": TABLE,
    "explain m.txt t.csv": TABLE,
    "evaluate t.csv --model m.txt --unlabelled skip": "w,n,y\nnow,1.5,a\nso,,b\n?,-2,a\n",
    "convert t.csv out.arff": TABLE,
    "convert t.csv out.tsv --text y --target w --missing=": TABLE,
    "windows t.csv --letters w --words y": TABLE,
    "windows t.csv --columns w,n --group y": TABLE,
    "compare cues.csv --feature-sets t.csv --learner majority": '# sets\na: pause, "token"\n',
}


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_damaged_file_never_ends_in_a_traceback(command):
    Path("m.txt").write_text("if w = now and n > 1 then a\ndefault b")
    rng, statuses = random.Random(command), set()
    for _ in range(N_TRIALS // 5):
        Path("t.csv").write_bytes(damaged(COMMANDS[command], rng).encode())
        statuses.add(main(command.split()))
    assert statuses == {0, 2}
