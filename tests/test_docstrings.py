"""Every public name is explained, with each of its parameters, and every example runs."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import pytest

import cuelearn as cl

ROOT = Path(__file__).parents[1]
PUBLIC = {
    name: getattr(space, name) for space in (cl, cl.export, cl.discourse) for name in space.__all__
}


def explained(name):
    """Yield a public class or function, and then the class's methods and properties."""
    thing = PUBLIC[name]
    if callable(thing):
        yield name, thing
    if inspect.isclass(thing) and not issubclass(thing, BaseException):
        fields = {field.name for field in getattr(thing, "__attrs_attrs__", ())}
        for member in sorted(set(dir(thing)) - fields):
            if not member.startswith("_") and member not in dir(tuple):
                yield f"{name}.{member}", member_of(thing, member)


def member_of(cls, name):
    """Return a member as the nearest class that explains it has it, cached or not."""
    owners = (base for base in cls.__mro__ if name in vars(base))
    members = [getattr(owner, name) for owner in owners]
    return next((member for member in members if member.__doc__), members[0])


def faults(name, thing):
    if inspect.ismemberdescriptor(thing):  # attrs turns a cached property into a slot
        return
    if not (text := thing.__doc__):
        yield f"{name} has no docstring"
    elif callable(thing) and not (inspect.isclass(thing) and issubclass(thing, BaseException)):
        if inspect.isclass(thing):
            fields = getattr(thing, "__attrs_attrs__", ())
            hidden = {field.alias for field in fields if field.name.startswith("_")}
        else:
            hidden = {"self", "cls"}
        for parameter in inspect.signature(thing).parameters.keys() - hidden - {"_"}:
            if not re.search(rf"^\s+(\w+, )*\**{parameter}(, \w+)*:", text, re.MULTILINE):
                yield f"{name} does not explain {parameter}"


@pytest.mark.parametrize("name", PUBLIC)
def test_a_name_and_its_parameters_are_explained(name):
    assert [fault for member in explained(name) for fault in faults(*member)] == []


def test_an_unexplained_parameter_is_found():
    def function(told, untold):
        """Do it.

        Args:
            told: This one.
        """

    assert list(faults("f", function)) == ["f does not explain untold"]


EXAMPLES = {
    thing.__doc__: label
    for name in PUBLIC
    for label, thing in explained(name)
    if ">>>" in (thing.__doc__ or "")
}


@pytest.mark.parametrize(("text", "name"), EXAMPLES.items(), ids=EXAMPLES.values())
def test_an_example_prints_what_it_shows(text, name, tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "docs" / "examples"):
        shutil.copytree(ROOT / "docs" / "examples", folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"__name__": "example"}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0


def test_every_name_is_in_the_manual():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    words = set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in pages)))
    assert sorted(PUBLIC.keys() - words) == []
