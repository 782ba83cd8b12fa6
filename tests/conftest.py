import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow: pass --slow"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and reference outputs, which are not part of the project."""
    folder = os.environ.get("CUELEARN_SHARED")
    if not folder or not Path(folder, "reference").is_dir():
        pytest.skip("set CUELEARN_SHARED to the folder of corpora and reference outputs")
    return Path(folder)
