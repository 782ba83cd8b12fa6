"""Every example in the README and the manual runs, and prints what the page shows.

A page's ``python`` blocks share one namespace, and its ``console`` blocks hold ``$`` commands,
each followed by its output. A ``text`` block directly after a ``python`` block is that block's
output. In any output ``...`` stands for whatever is left out. A command must succeed, unless
the page shows its error.
"""

import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STATUSES = {"cuelearn: error:": 2, "cuelearn: failed:": 1}
PIPE_CLOSED = 141
EXAMPLE = re.compile(
    r"^```(?P<language>python|console)\n(?P<code>.*?)^```\n(?:\s*^```text\n(?P<shown>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)


def matches(shown, printed):
    shown, printed = (re.sub(r" +$", "", text, flags=re.MULTILINE) for text in (shown, printed))
    pieces = re.split(r"\s*\.\.\.\s*", shown.strip())
    return re.fullmatch(".*?".join(map(re.escape, pieces)), printed.strip(), re.DOTALL) is not None


def run_python(code, namespace):
    with redirect_stdout(io.StringIO()) as output:
        exec(code, namespace)
    return output.getvalue()


def run_command(command):
    script = f'cuelearn() {{ "{sys.executable}" -m cuelearn "$@"; }}\n{command}'
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        env=environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    return result.returncode, result.stderr + result.stdout


def check_commands(code):
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE
    ):
        status, printed = run_command(command)
        expected = {code for start, code in STATUSES.items() if start in shown} or {0, PIPE_CLOSED}
        assert status in expected, f"$ {command}\n{printed}"
        assert not shown.strip() or matches(shown, printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (page.stem != "README"))
        for page in PAGES
        if EXAMPLE.search(page.read_text("utf-8"))
    ],
    ids=lambda page: page.stem,
)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    if shared := os.environ.get("CUELEARN_SHARED"):
        (tmp_path / "corpora").symlink_to(Path(shared, "data").resolve())
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in EXAMPLE.finditer(page.read_text("utf-8")):
        if "corpora/" in example["code"] and not shared:
            continue
        if example["language"] == "console":
            check_commands(example["code"])
        else:
            printed = run_python(example["code"], namespace)
            assert example["shown"] is None or matches(example["shown"], printed), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_a_wildcard_stands_for_any_text_and_nothing_else_does():
    assert matches("a\n...\nd 1.…", "a  \nb\nc\nd 1.…\n")
    assert not matches("a\n...\nd", "a\nb\nc")
    assert not matches("1.5", "125")


def test_a_command_that_fails_is_noticed_though_its_output_matches():
    check_commands("$ echo fine\nfine\n")
    with pytest.raises(AssertionError):
        check_commands("$ echo fine; false\nfine\n")
