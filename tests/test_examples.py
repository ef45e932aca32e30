"""The examples in the docstrings of the public Python names run, and print what they show.

Each runs in a folder of its own, which holds `notes.jsonl` (the demo notes) and `index` (built
from them with no backbone).
"""

import doctest
import inspect
import shutil
import typing

import pytest

import medsyn
from helpers import medsyn as run
from medsyn.models import api

pytestmark = pytest.mark.slow


def result_classes():
    """The classes of `medsyn.api` that the public functions return."""
    functions = filter(inspect.isfunction, (getattr(medsyn, name) for name in medsyn.__all__))
    results = (function.__annotations__["return"] for function in functions)
    classes = (each for result in results for each in (result, *typing.get_args(result)))
    return [each for each in classes if getattr(each, "__module__", "").startswith("medsyn.api.")]


PUBLIC = {name: getattr(module, name) for module in (medsyn, api) for name in module.__all__}
PUBLIC |= {each.__name__: each for each in result_classes()}
DOCTESTS = [
    test
    for name, value in PUBLIC.items()
    for test in doctest.DocTestFinder().find(value, name, globs={"medsyn": medsyn})
    if test.examples
]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    run("demo-notes", "--out", folder / "notes.jsonl")
    run("build", folder / "notes.jsonl", "--out", folder / "index", "--backbone", "none")
    return folder


@pytest.mark.parametrize("test", DOCTESTS, ids=lambda test: test.name)
def test_an_example_prints_what_it_shows(test, prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    assert not runner.run(test, out=report.append).failed, "".join(report)
