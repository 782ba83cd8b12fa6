"""The commands patch and diff, and keyed models."""

import cuelearn as cl
from cuelearn.cli import main


def test_a_patch_is_saved_and_a_diff_can_fail_the_build(run, fail, folder, capsys):
    run("fit", "cues.csv", "--save", "old.json")
    (folder / "patch.txt").write_text("if token in {now, anyhow} then sentential")
    assert "patch if token in {now, anyhow}" in run("patch", "old.json", "patch.txt")
    run("patch", "old.json", "patch.txt", "--save", "new.json")
    models = cl.load_model("old.json"), cl.load_model("new.json")
    diff = cl.diff_models(*models, cl.read_dataset("cues.csv"))
    command = ["diff", "old.json", "new.json", "cues.csv", "--max-broken"]
    assert run(*command, str(diff.n_broken)) == f"{diff}\n"
    (folder / "new.txt").write_text(str(models[1]))
    assert f"{diff.n_broken} broken" in run("diff", "old.json", "new.txt", "cues.csv")
    assert main([*command, str(diff.n_broken - 1)]) == 1
    assert f"{diff.n_broken} broken, which is more than" in capsys.readouterr().err
    (folder / "patch.txt").write_text("if token = now then other")
    assert "patch.txt: line 1" in (line := fail("patch", "old.json", "patch.txt"))
    assert line.endswith("--new-classes.")
    (folder / "patch.txt").write_text('if accent = "h*" then sentential')
    assert "--new-values" in fail("patch", "old.json", "patch.txt")
    assert "accent = h*" in run("patch", "old.json", "patch.txt", "--new-values")


def test_a_model_for_each_key(run, fail):
    printed = run(
        "fit", "cues.csv", "--per-key", "token", "--fallback", "majority", "--save", "m.json"
    )
    assert "for token = now\n" in printed and "for any other token\n" in printed
    assert "for token = now\n" in run("show", "m.json", "--no-counts")
    assert "fallback decided" in run("explain", "m.json", "token=anyhow")
    assert "tree" in run("evaluate", "cues.csv", "--per-key", "token", "--learner", "tree")
    assert "needs --per-key" in fail("fit", "cues.csv", "--fallback", "majority")


def test_a_typed_model_gets_counts(run, folder):
    (folder / "m.txt").write_text(text := "if position = 1 then discourse\ndefault sentential")
    expected = cl.parse_model(text).recount(cl.read_dataset("cues.csv"))
    assert run("recount", "m.txt", "cues.csv").endswith(f"\n{expected}\n")
    run("recount", "m.txt", "cues.csv", "--save", "m.json")
    assert str(cl.load_model("m.json")) == str(expected)


def test_a_diff_can_be_judged_by_its_net_change(run, fail, folder, capsys):
    (folder / "a.txt").write_text("always a")
    (folder / "b.txt").write_text("if x > 0 then b\ndefault a")
    (folder / "t.csv").write_text("x,y\n" + "1,b\n" * 5 + "1,a\n" * 2)
    gate = "t.csv", "--target", "y", "--max-net-broken"
    assert "5 mended, 2 broken" in run("diff", "a.txt", "b.txt", *gate, "-3")
    assert main(["diff", "a.txt", "b.txt", *gate, "-4"]) == 1
    assert main(["diff", "b.txt", "a.txt", *gate, "0"]) == 1
    assert "3 broken beyond those mended, which is more than" in capsys.readouterr().err
    (folder / "u.csv").write_text("x\n1\n")
    assert "needs labels" in fail("diff", "a.txt", "b.txt", "u.csv", "--max-net-broken", "0")
