"""The command as a process: its streams, signals and limits."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import cuelearn
from cuelearn._errors import Option, Wording
from cuelearn.cli import main
from cuelearn.cli._messages import report

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices and limits")

ROWS = b"x\n" + b"1\n" * 600_000


@pytest.fixture(autouse=True)
def model(folder):
    Path("m.txt").write_text("if x > 0 then ŋ\ndefault b\n", "utf-8")


def start(*arguments, limit=None, **streams):
    def prepare():
        import resource

        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell ignores it in a background job
        if limit:
            resource.setrlimit(getattr(resource, limit[0]), (limit[1], limit[1]))

    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(cuelearn.__file__).parents[1]),
        "PYTHONIOENCODING": "cp1252",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "",
        "OMP_NUM_THREADS": "1",
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    command = [sys.executable, "-m", "cuelearn", *arguments]
    return subprocess.Popen(command, env=environment, preexec_fn=prepare, **pipes)


def finish(process, text=None):
    printed, complaints = process.communicate(text, timeout=120)
    return process.returncode, (printed or b"").decode(), complaints.decode()


def test_standard_streams_are_utf8_whatever_the_locale():
    process = start("predict", "m.txt", "-", "--keep", "ə", "--no-probabilities")
    assert finish(process, "\ufeffx,ə\n1,é\n".encode()) == (0, "ə,prediction\né,ŋ\n", "")


@pytest.mark.slow
def test_tag_reads_standard_input():
    assert finish(start("tag"), b"So, no.")[1].splitlines()[1].startswith("So,0,2,")


@pytest.mark.parametrize("command", ["show m.txt", "predict m.txt t.csv"])
@pytest.mark.slow
def test_a_closed_pipe_is_silent(command):
    Path("t.csv").write_bytes(ROWS)
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*command.split(), stdout=writer)
    os.close(writer)
    assert finish(process) == (141, "", "")


@pytest.mark.slow
def test_full_standard_output_is_one_line():
    with Path("/dev/full").open("w") as full:
        status, _, complaints = finish(start("show", "m.txt", stdout=full))
    assert (status, complaints.count("\n")) == (2, 1) and "No space left" in complaints


@pytest.mark.slow
def test_a_disk_that_fills_up_leaves_the_old_model_whole(folder):
    Path("m.json").write_text("old")
    before = set(folder.iterdir())
    process = start("fit", "cues.csv", "--save", "m.json", limit=("RLIMIT_FSIZE", 100))
    status, _, complaints = finish(process)
    assert (status, complaints.count("\n")) == (2, 1) and "m.json: cannot be written" in complaints
    assert (Path("m.json").read_text(), set(folder.iterdir())) == ("old", before)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
@pytest.mark.slow
def test_an_interruption_leaves_the_old_output_whole(folder, number, status):
    Path("out.csv").write_text("old")
    before = set(folder.iterdir())
    process = start("predict", "m.txt", "-", "-o", "out.csv")
    process.stdin.write(ROWS)
    process.stdin.flush()
    while process.poll() is None and not any(p.stat().st_size for p in folder.glob(".*.tmp")):
        time.sleep(0.01)  # until it has written the first block, with its input still open
    process.send_signal(number)
    assert finish(process) == (status, "", "")
    assert (Path("out.csv").read_text(), set(folder.iterdir())) == ("old", before)


@pytest.mark.slow
def test_the_file_on_standard_input_is_not_replaced():
    Path("t.csv").write_text("x\n1\n")
    with Path("t.csv").open() as file:
        status, _, complaints = finish(start("predict", "m.txt", "-", "-o", "t.csv", stdin=file))
    assert (status, Path("t.csv").read_text()) == (2, "x\n1\n") and "would replace" in complaints


@pytest.mark.slow
def test_predictions_are_not_appended_to_their_own_input():
    Path("t.csv").write_text("x\n1\n")
    with Path("t.csv").open("a") as file:
        status, _, complaints = finish(start("predict", "m.txt", "t.csv", stdout=file))
    assert (status, Path("t.csv").read_text()) == (2, "x\n1\n") and "also read" in complaints


def test_an_interruption_while_numpy_loads_is_silent():
    Path("numpy.py").write_text("raise KeyboardInterrupt")  # the working folder is searched first
    assert finish(start("demo")) == (130, "", "")


@pytest.mark.slow
def test_a_huge_line_is_refused_under_a_memory_cap():
    with Path("t.csv").open("w") as file:
        file.write("x,y\n")
        file.truncate(3 * 2**30)  # a hole, which takes no room on the disk
    status, _, complaints = finish(start("fit", "t.csv", limit=("RLIMIT_AS", 2**31)))
    assert (status, complaints.count("\n")) == (2, 1) and "line 2: the line is longer" in complaints


def test_help_and_version(run, capsys):
    assert run("--version") == f"cuelearn {cuelearn.__version__}\n"
    assert "--min-cases" in run("select", "--help")
    assert main([]) == 2
    assert "demo" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["pass ", Option("skip_rows", 2), "."], "pass --skip-rows 2."),
        ([Option("nominal", ["it's", "x"])], """--nominal "it's" --nominal 'x'"""),
        ([Wording("compare: "), Option("n_jobs"), " must be 1"], "--jobs must be 1"),
        (["min_cases.csv: skip_rows=2 in max_rules"], "min_cases.csv: skip_rows=2 in max_rules"),
    ],
)
def test_messages_name_flags_but_keep_the_users_own_words(parts, expected, capsys):
    report("error", cuelearn.DataError(*parts))
    assert capsys.readouterr().err == f"cuelearn: error: {expected}\n"
