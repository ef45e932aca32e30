"""The public Python names are in the manual's reference, with arguments and examples that run.

Each example runs in a folder of its own, which holds `notes.jsonl` (the demo notes) and `index`
(built from them with no backbone).
"""

import doctest
import inspect
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name

import griffe
import pytest

import medsyn
from helpers import medsyn as run
from medsyn.models import api

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
ENTRIES = re.findall(r"^::: (\S+)(?:\n +options: {members: \[(.*?)\])?", PAGE, re.MULTILINE)
PUBLIC = {name: resolve_name(name) for name, _ in ENTRIES}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
METHODS = {
    f"{name}.{member}": value
    for name, members in ENTRIES
    if not name.startswith(api.__name__)  # whose methods are mostly there to be overridden
    for member in members.split(", ")
    if inspect.isfunction(value := getattr(PUBLIC[name], member, None))
}
DOCTESTS = [
    test
    for name, value in PUBLIC.items()
    for test in doctest.DocTestFinder().find(value, name, globs={"medsyn": medsyn})
    if test.examples
]


def test_the_reference_has_every_exported_name():
    exported = {f"{module.__name__}.{name}" for module in (medsyn, api) for name in module.__all__}
    assert exported - set(PUBLIC) == set()


def test_every_public_function_has_an_example():
    assert set(FUNCTIONS) - {test.name for test in DOCTESTS} == set()


@pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS])
def test_a_function_documents_each_of_its_arguments(name):
    function = (FUNCTIONS | METHODS)[name]
    assert function.__doc__
    sections = griffe.Docstring(inspect.getdoc(function)).parse("google", warnings=False)
    described = [each.name for s in sections if s.kind == "parameters" for each in s.value]
    assert set(described) == set(inspect.signature(function).parameters) - {"self"}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    run("demo-notes", "--out", folder / "notes.jsonl")
    run("build", folder / "notes.jsonl", "--out", folder / "index", "--backbone", "none")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("test", DOCTESTS, ids=lambda test: test.name)
def test_an_example_prints_what_it_shows(test, prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    assert not runner.run(test, out=report.append).failed, "".join(report)
