"""The 24 UCI sets on which accuracy is measured, and their fixed folds."""

from __future__ import annotations

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import cuelearn as cl

SUITE = (
    "anneal", "audiology", "autos", "balance-scale", "breast-cancer", "breast-w", "car", "colic",
    "credit-a", "credit-g", "diabetes", "glass", "heart-c", "hepatitis", "hypothyroid", "iris",
    "kr-vs-kp", "labor", "lymph", "mushroom", "segment", "soybean", "splice", "vote",
)  # fmt: skip


def load(shared: Path, name: str) -> cl.Dataset:
    """Return one set, without the column of row names that splice has."""
    ignore = ["Instance_name"] if name == "splice" else []
    return cl.read_dataset(shared / "data" / "uci" / f"{name}.arff", ignore=ignore)


def fixed_folds(data: cl.Dataset) -> NDArray[np.intp]:
    """Return each row's fold: sort by class and the CRC of the row number, and deal in turn."""
    places = {label: place for place, label in enumerate(data.classes)}
    keys = [(places[label], zlib.crc32(str(row).encode())) for row, label in enumerate(data.labels)]
    folds = np.empty(len(data), dtype=np.intp)
    folds[sorted(range(len(data)), key=keys.__getitem__)] = np.arange(len(data)) % 10
    return folds
