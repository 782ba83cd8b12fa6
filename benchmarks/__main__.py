"""Run the benchmarks, print their tables, and write them into docs/benchmarks.md."""

from __future__ import annotations

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

# One core for everyone. The libraries read these when they are first imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import (
    accuracy,
    dialogue_acts,
    experiments,
    false_alarms,
    fitting,
    language,
    machine,
    neighbours,
    prediction,
    reading,
    rules,
    sequences,
    shipping,
    tagging,
)
from benchmarks.report import markdown, tables_of, with_tables

DOCS = Path(__file__).parent.parent / "docs"
SECTIONS = {
    "machine": machine.tables,
    "language": language.tables,
    "accuracy": accuracy.tables,
    "trees": fitting.trees,
    "grouping": fitting.grouping,
    "scale": fitting.scale,
    "hard-cases": fitting.hard_cases,
    "rules": rules.tables,
    "experiments": experiments.tables,
    "false-alarms": false_alarms.tables,
    "batches": prediction.batches,
    "records": prediction.records,
    "shipping": shipping.tables,
    "sequences": sequences.tables,
    "import": prediction.importing,
    "reading": reading.tables,
    "windows": reading.windows,
    "neighbours": neighbours.tables,
    "tagging": tagging.tables,
    "dialogue-acts": dialogue_acts.tables,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--print-only", action="store_true", help="leave the page as it is")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    if not (shared := os.environ.get("CUELEARN_SHARED")):
        parser.error("set CUELEARN_SHARED to the folder of corpora and reference outputs")
    for name in arguments.sections or SECTIONS:
        # In a process of its own, or one section's heap would change the next one's figures.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            tables = process.submit(tables_of, SECTIONS[name], Path(shared)).result()
        print(f"## {name}", *map(markdown, tables), "", sep="\n\n", flush=True)
        if not arguments.print_only:
            page = DOCS / "benchmarks.md"
            page.write_text(with_tables(page.read_text("utf-8"), name, tables), "utf-8")


if __name__ == "__main__":
    main()
