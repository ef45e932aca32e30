"""The worked example in examples/own_model, along the whole path."""

import json
import shutil
import sys

import numpy as np
import pytest
import torch

from helpers import SMALL_DEMO, medsyn, metrics_in, refusal, weights, write_jsonl
from medsyn import UserError, load_model, open_index
from medsyn.models.api import check_model

pytestmark = pytest.mark.slow


@pytest.fixture
def example(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield shutil.copytree(pytestconfig.rootpath / "examples/own_model", tmp_path / "mine")
    sys.modules.pop("halves", None)


def train(example, out, *overrides):
    """Afterwards the module is unknown again, as it is to another process."""
    settings = ["model=halves", "model.max_steps=3", *SMALL_DEMO, f"out={out}", *overrides]
    medsyn("train", "--config-dir", example, *settings)
    sys.path.remove(str(example))
    del sys.modules["halves"]
    return out


def test_it_opens_only_when_trusted_and_then_without_its_source(example, tmp_path, monkeypatch):
    out = train(example, tmp_path / "out")
    shutil.rmtree(example)
    evaluate = ["evaluate", f"checkpoint={out / 'model'}", *SMALL_DEMO, f"out={tmp_path / 'again'}"]
    assert "MEDSYN_TRUST_CODE=1" in refusal(*evaluate)
    assert "halves" not in sys.modules

    monkeypatch.setenv("MEDSYN_TRUST_CODE", "1")
    medsyn(*evaluate)
    assert metrics_in(tmp_path / "again")["mrr"] == metrics_in(out)["mrr"]
    check_model(load_model(out / "model"))
    texts = ["Has heart failure.", "Has cardiac failure."] * 3
    notes = write_jsonl(tmp_path / "n.jsonl", [{"id": n, "text": t} for n, t in enumerate(texts)])
    medsyn(
        "build", notes, "--out", tmp_path / "i", "--model", out / "model", "--vocabulary", "none"
    )
    assert open_index(tmp_path / "i").synonyms("hart failure")[0].term == "heart failure"


def test_an_edit_changes_the_next_result_and_nothing_else_does(example, tmp_path):
    def result():
        out = train(example, tmp_path / "out")
        code = json.loads((out / "job.json").read_bytes())["code"]
        return metrics_in(out)["mrr"], code, len(list(out.glob("training/halves-*")))

    before = result()
    assert result() == before
    source = example / "halves.py"
    source.write_text(source.read_text().replace("[mention.text for", "[mention.text[:3] for"))
    assert all(np.not_equal(np.array(result(), object), np.array(before, object)))


def test_it_resumes_and_can_be_whitened(example, tmp_path, capsys):
    whole = train(example, tmp_path / "whole", "model.schedule=constant", "data.tune=null")
    settings = ["model.schedule=constant", "data.tune=null", "postprocess=whiten"]
    for steps in (2, 3):
        resumed = train(example, tmp_path / "resumed", *settings, f"trainer.max_steps={steps}")
    assert "Going on from step 2" in capsys.readouterr().out
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    check_model(load_model(resumed / "model", trust_code=True))


def test_the_contract_names_what_a_model_breaks(example, tmp_path):
    source = example / "halves.py"
    noisy = source.read_text().replace(".cpu())", ".cpu()) + len(mentions) / 9")
    source.write_text(noisy)
    model = load_model(train(example, tmp_path / "out") / "model", trust_code=True)
    with pytest.raises(AssertionError, match="must not change with the pool"):
        check_model(model)


def test_a_stored_name_cannot_call_what_is_no_model(example, tmp_path):
    manifest = train(example, tmp_path / "out") / "model/medsyn.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"target": "json.dumps"}))
    with pytest.raises(UserError, match="no medsyn model"):
        load_model(manifest.parent)
