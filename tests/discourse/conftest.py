import shutil
from pathlib import Path

import pytest

from cuelearn import discourse


@pytest.fixture
def samples(tmp_path):
    """A folder of small made-up corpus files, which a test may change."""
    return Path(shutil.copytree(Path(__file__).with_name("samples"), tmp_path / "samples"))


@pytest.fixture
def edited(samples):
    """A function that replaces some text in a sample, and returns its path."""

    def edit(name, old, new):
        text = (samples / name).read_text("utf-8")
        assert old in text
        (samples / name).write_text(text.replace(old, new, 1), "utf-8")
        return samples / name

    return edit


@pytest.fixture(scope="session")
def switchboard(shared):
    return discourse.read_switchboard(shared / "data/switchboard")


@pytest.fixture(scope="session")
def gum(shared):
    return discourse.read_gum(shared / "data/gum")


@pytest.fixture(scope="session")
def gum_segments(shared):
    return discourse.read_rst(shared / "data/gum")


@pytest.fixture(scope="session")
def lia(shared):
    return discourse.read_treebank(shared / "data/lia")
