import json
import shlex

import pytest

from helpers import medsyn

pytestmark = pytest.mark.slow


def test_the_example_notebook_runs_and_finds_what_it_shows(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = json.loads((pytestconfig.rootpath / "examples/notebook.ipynb").read_bytes())
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    names = {}
    for source in ("".join(cell["source"]) for cell in cells):
        if source.startswith("!medsyn "):
            medsyn(*shlex.split(source.partition(" > ")[0])[1:])
        else:
            exec(source, names)
    assert len(names["results"]) == 2
    shown = "".join(cells[-1]["outputs"][0]["data"]["text/plain"])
    assert shown.startswith(names["closest"].index[0])
