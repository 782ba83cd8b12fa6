"""The ``cuelearn`` command: argument parsing and printing, no logic."""

from cuelearn.cli._main import main

__all__ = ["main"]
