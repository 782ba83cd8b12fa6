import shutil
from pathlib import Path

import pytest

from cuelearn import read_dataset
from cuelearn.cli import main

CUES = Path(__file__).parents[2] / "docs" / "examples" / "cues.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in a folder that holds only cues.csv."""
    shutil.copy(CUES, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def cues():
    return read_dataset(CUES)


@pytest.fixture
def run(capsys):
    """Run a command that must succeed, and warn only as expected; return what it prints."""

    def run(*arguments, warning=None):
        status = main(arguments)
        printed, complaints = capsys.readouterr()
        assert status == 0, complaints
        if warning is None:
            assert complaints == ""
        else:
            (line,) = complaints.splitlines()
            assert line.startswith("cuelearn: warning: ") and warning in line
        return printed

    return run


@pytest.fixture
def fail(capsys):
    """Run a command that must print one line of error and nothing else; return that line."""

    def fail(*arguments):
        status = main(arguments)
        printed, complaints = capsys.readouterr()
        assert (status, printed) == (2, "")
        (line,) = complaints.splitlines()
        assert line.startswith("cuelearn: error: ")
        return line

    return fail
