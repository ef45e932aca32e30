import json

import pytest

pytestmark = pytest.mark.slow


def test_the_example_notebook_runs_and_finds_what_it_shows(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = json.loads((pytestconfig.rootpath / "examples/notebook.ipynb").read_bytes())
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    names = {}
    for cell in cells:
        exec("".join(cell["source"]), names)  # which a line for the shell would fail
    shown = "".join(line for cell in cells for line in cell["outputs"][0]["data"]["text/plain"])
    assert len(names["sweep"].jobs) == 4
    assert names["tested"].metrics["split"] == "test"
    assert f"{names['closest'].index[0]} " in shown
    assert {"SOB", "dyspnea"} <= set(names["synonyms"]["term"]) & set(shown.split())
    assert {"SOB", "dyspnea"} <= set(names["cohort"].to_frame()["term"])
