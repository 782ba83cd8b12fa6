"""The exports of models of sequences are run, and agree with predict."""

import json

import pytest

import cuelearn as cl
from cuelearn import export
from tests.export.running import SANITIZERS, WARNINGS, c_cell, needs, output_of, python_module
from tests.sequences import cases, lexicon, speller


def test_python():
    for model, sequences in cases():
        assert list(map(python_module(model)["predict"], sequences)) == model.predict(sequences)


@needs("node")
def test_javascript(tmp_path):
    lines = []
    for n, (model, sequences) in enumerate(cases()):
        (tmp_path / f"m{n}.mjs").write_text(export.to_javascript(model), encoding="ascii")
        lines.append(f'import * as m{n} from "./m{n}.mjs";')
        lines.append(f"console.log(JSON.stringify({json.dumps(sequences)}.map(m{n}.predict)));")
    (tmp_path / "main.mjs").write_text("\n".join(lines))
    found = map(json.loads, output_of("node", "main.mjs", folder=tmp_path).splitlines())
    assert list(found) == [model.predict(sequences) for model, sequences in cases()]


@needs("gcc")
def test_c_writes_no_more_labels_than_it_has_room_for(tmp_path):
    top, calls, expected = ["#include <stdio.h>\n#include <stdlib.h>"], [], []
    for n, (model, sequences) in enumerate(cases()):
        (tmp_path / f"m{n}.h").write_text(export.to_c(model, f"m{n}"), encoding="ascii")
        top.append(f'#include "m{n}.h"')
        features = list(map(model.schema.feature, model.window.pads))
        for k, (own, labels) in enumerate(zip(sequences, model.predict(sequences), strict=True)):
            if isinstance(own, str):
                given = c_cell(own, features[0])[1:-4]
            else:
                items = [x if isinstance(x, dict) else {"item": x} for x in own]
                cells = [c_cell(item[f.name], f) for item in items for f in features]
                top.append(
                    f"static const m{n}_value s{n}_{k}[] = {{{','.join(cells or ['{0,0}'])}}};"
                )
                given = f"s{n}_{k}, {len(own)}"
            for room in (0, 3, 2000):
                calls.append(f"show(m{n}_transcribe({given}, start({room}), {room}), {room});")
                expected.append(" ".join(map(str, [len(labels), *labels[:room]])))
    top.append(r"""
        static const char **labels;
        static const char **start(size_t room) {
          return labels = (const char **)malloc(room * sizeof *labels);
        }
        static void show(int count, int room) {
          printf("%d", count);
          for (int n = 0; n < count && n < room; n++) printf(" %s", labels[n]);
          puts(""), free(labels);
        }""")
    (tmp_path / "main.c").write_text("\n".join([*top, "int main(void) {", *calls, "}\n"]))
    output_of("g++", "-x", "c++", *WARNINGS, "-fsyntax-only", "main.c", folder=tmp_path)
    output_of("gcc", "-std=c99", *WARNINGS, *SANITIZERS, "main.c", "-o", "main", folder=tmp_path)
    assert output_of("./main", folder=tmp_path).splitlines() == expected


@needs("festival")
def test_festival_runs_the_table_with_its_patches(tmp_path):
    patches = 'if letter = t and letter_m2 = "" then (k, s)\ntab b a1 t t\nqo k o1'
    model = cl.patch_model(speller(history=0), patches)
    (tmp_path / "lts.scm").write_text(export.to_festival(model, variable="rules"), "utf-8")
    words = [*lexicon(60, seed=1)[0], "tab", "taba", "atab", "qo", "oq", "aza"]
    lines = ['(require \'lts)\n(load "lts.scm")']
    for word in words:
        letters = " ".join(f'"{letter}"' for letter in word)
        phones = f"(lts_predict '({letters}) rules)"
        lines.append(f'(mapcar (lambda (phone) (format t "%s " phone)) {phones}) (format t "\\n")')
    lines.append('(format t "%l" (lts_predict "knot" rules))')
    (tmp_path / "main.scm").write_text("\n".join(lines), "utf-8")
    printed = output_of("festival", "-b", "main.scm", folder=tmp_path)
    *found, last = printed.replace("failed to find tree for z\n", "").splitlines()
    assert list(map(str.split, found)) == model.predict(words)
    assert last == "(n o1 t)"


def test_festival_refuses_what_its_table_cannot_hold():
    with pytest.raises(cl.ModelError, match="history=0"):
        export.to_festival(speller())
    for word, phones, message in (("a#", "ab", "word's end"), ("a", ["a-b"], "joins up to four")):
        with pytest.raises(cl.ModelError, match=message):
            export.to_festival(cl.SequenceClassifier(history=0).fit([word], [phones]))
