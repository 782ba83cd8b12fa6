"""A package imports only from those above it, and only what their `__init__.py` offers."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "cuelearn"
LAYERS = ["data", "models", "learners", "evaluation", "export", "discourse", "cli"]


def imports_against_the_flow(source, layer):
    """Return the modules that a layer may not import."""
    tree = ast.parse(source)
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        for name in names:
            root, _, rest = name.partition(".")
            target = rest.partition(".")[0]
            if root != "cuelearn" or target.startswith("_"):
                continue
            if target not in LAYERS[: LAYERS.index(layer) + 1 if layer else 0]:
                found.append(name)
    return found


@pytest.mark.parametrize("layer", [None, *LAYERS])
def test_imports_flow_one_way(layer):
    paths = PACKAGE.glob("_[a-z]*.py") if layer is None else (PACKAGE / layer).rglob("*.py")
    for path in paths:
        assert imports_against_the_flow(path.read_text(encoding="utf-8"), layer) == [], path


@pytest.mark.parametrize(
    "source",
    [
        "from cuelearn.learners import Learner",
        "import cuelearn",
        "def f():\n    from cuelearn import export",
    ],
)
def test_an_import_against_the_flow_is_found(source):
    assert imports_against_the_flow(source, "models")


def private_imports(source, layer):
    """Return the modules inside other packages that a layer reaches into."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            private = [alias.name for alias in node.names if alias.name.startswith("_")]
            names = [f"{node.module}.{name}" for name in private] or [node.module]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        for name in names:
            root, package, *inside = [*name.split("."), None]
            if root == "cuelearn" and package in LAYERS and package != layer and inside[:-1]:
                found.append(name)
    return found


@pytest.mark.parametrize("layer", LAYERS)
def test_a_package_is_used_through_its_interface(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        assert private_imports(path.read_text(encoding="utf-8"), layer) == [], path


@pytest.mark.parametrize(
    "source",
    [
        "from cuelearn.data._dataset import Dataset",
        "from cuelearn.data.formats import _csv",
        "from cuelearn.data import _dataset",
        "import cuelearn.data.files",
    ],
)
def test_a_private_import_is_found(source):
    assert private_imports(source, "models")
    assert not private_imports(source, "data")


def private_names(source):
    """Return the private attributes that a source defines, and those it reads of other objects."""
    defined, read = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                targets = getattr(member, "targets", [getattr(member, "target", member)])
                defined |= {getattr(each, "id", getattr(each, "name", "")) for each in targets}
        elif isinstance(node, ast.Attribute) and re.fullmatch(r"_[a-zA-Z]\w*", node.attr):
            if ast.unparse(node.value) not in ("self", "cls", "super()"):
                read.add(node.attr)
            elif isinstance(node.ctx, ast.Store):
                defined.add(node.attr)
    return defined, read


def test_a_package_reads_no_private_attribute_of_another():
    defined, read = defaultdict(set), defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        package = path.relative_to(PACKAGE).parts[0]
        own, others = private_names(path.read_text("utf-8"))
        defined[package] |= own
        read[package] |= others
    ours = set().union(*defined.values()) - {"_fields"}  # which every named tuple has
    assert {(p, name) for p in read for name in (read[p] - defined[p]) & ours} == set()


def test_a_private_attribute_is_found():
    source = "class A:\n    _a: int\n    def _b(self): self._c = other._d + self._e"
    assert private_names(source) == ({"_a", "_b", "_c"}, {"_d"})
