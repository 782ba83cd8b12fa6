"""The processor and the versions behind the figures."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from benchmarks import peers
from benchmarks.report import Table

_PACKAGES = {"scikit-learn": "sklearn"} | {
    name: name for name in ("numpy", "pandas", "lightgbm", "c50py", "wittgenstein")
}


def tables(shared: Path) -> Iterator[Table]:
    versions = [
        f"{name} {version(name)}"
        for name, module in _PACKAGES.items()
        if peers.is_installed(module)
    ]
    yield [
        ["Processor", "Cores", "Python", "Packages"],
        [_processor(), str(os.cpu_count()), platform.python_version(), ", ".join(versions)],
    ]


def _processor() -> str:
    named = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()
