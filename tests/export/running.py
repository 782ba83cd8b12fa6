"""Run exported code. Each runner takes (model, records) pairs, so that a test compiles only once.

It returns, for each pair and each record, the place of the class in `model.classes` and the
probabilities; for a key that has no model, None.
"""

import ast
import json
import math
import shutil
import subprocess

import numpy as np
import pytest

from cuelearn.data import as_tokens
from cuelearn.export import to_c, to_javascript, to_python
from cuelearn.models import literal

WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def output_of(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def python_module(model):
    tree = ast.parse(to_python(model).encode())  # as a file would hold it
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(tree))
    exec(compile(tree, "exported.py", "exec"), module := {})
    return module


def run_python(cases, folder):
    def answer(module, classes, record):
        try:
            label, shares = module["predict"](record), module["predict_proba"](record)
        except ValueError as error:
            assert "no model" in str(error)
            return None
        return list(map(repr, classes)).index(repr(label)), [shares[c] for c in classes]

    modules = [(python_module(model), model.classes, records) for model, records in cases]
    return [[answer(module, classes, r) for r in records] for module, classes, records in modules]


def javascript_cell(cell):
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(javascript_cell, cell))}]"
    return json.dumps(cell) + "n" * (isinstance(cell, int) and abs(cell) > 2**53)


def run_javascript(cases, folder):
    lines = ["""function answer(model, entries) {
      const record = Object.fromEntries(entries);
      try {
        const shares = model.predictProba(record);
        return [model.classes.indexOf(model.predict(record)), model.classes.map((c) => shares[c])];
      } catch (error) { if (error instanceof RangeError) return null; throw error; }
    }"""]  # fmt: skip
    for n, (model, records) in enumerate(cases):
        (folder / f"m{n}.mjs").write_text(to_javascript(model), encoding="ascii")
        rows = javascript_cell([list(record.items()) for record in records])
        lines.append(f'import * as m{n} from "./m{n}.mjs";')
        lines.append(f"console.log(JSON.stringify({rows}.map((row) => answer(m{n}, row))));")
    (folder / "main.mjs").write_text("\n".join(lines))
    return list(map(json.loads, output_of("node", "main.mjs", folder=folder).splitlines()))


def c_cell(cell, feature):
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "{NULL, NAN}"
    if feature.kind == "numeric":
        return f"{{NULL, {float(cell).hex()}}}"
    if feature.kind == "text":
        cell = " ".join(as_tokens(cell, feature.name))
    text = cell if isinstance(cell, str) else literal(cell)
    return '{"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '", 0}'


def run_c(cases, folder):
    """All the models share one program, which must also compile as C++."""
    top, calls = ["#include <stdio.h>"], []
    for n, (model, records) in enumerate(cases):
        (folder / f"m{n}.h").write_text(to_c(model, f"m{n}", tokens=True), encoding="ascii")
        rows = ",\n".join(
            "{" + ", ".join(c_cell(record.get(f.name), f) for f in model.schema.features) + "}"
            for record in records
        )
        top.append(
            f'#include "m{n}.h"\nstatic const m{n}_value r{n}[][m{n}_n_features] = {{{rows}}};'
        )
        calls.append(f"""for (row = 0; row < {len(records)}; row++) {{
          double p[m{n}_n_classes];
          m{n}_predict_proba(r{n}[row], p);
          printf("%d", m{n}_predict(r{n}[row]));
          for (c = 0; c < m{n}_n_classes; c++) printf(" %.17g", p[c]);
          puts("");
        }}""")
    (folder / "main.c").write_text("\n".join([*top, "int main(void) { int row, c;", *calls, "}\n"]))
    output_of("g++", "-x", "c++", *WARNINGS, "-fsyntax-only", "main.c", folder=folder)
    output_of(
        "gcc", "-std=c99", *WARNINGS, *SANITIZERS, "main.c", "-lm", "-o", "main", folder=folder
    )
    lines = (
        list(map(float, line.split())) for line in output_of("./main", folder=folder).splitlines()
    )
    answers = ((label, row) if label >= 0 or any(row) else None for label, *row in lines)
    return [[next(answers) for _ in records] for _, records in cases]


def assert_agree(run, cases, folder):
    for (model, records), answers in zip(cases, run(cases, folder), strict=True):
        labels, rows = zip(*answers, strict=True)
        assert [model.classes[int(n)] for n in labels] == model.predict(records).tolist(), model
        expected = model.predict_proba(records)
        np.testing.assert_allclose(rows, expected, rtol=0, atol=1e-11, err_msg=str(model)[:2000])
        np.testing.assert_allclose(rows, expected, rtol=0.5)  # a decoder adds their logarithms
