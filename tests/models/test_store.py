import json
import shutil
from pathlib import Path

import pytest
import torch

from helpers import STORED
from medsyn.models.store import load_model, save_model
from medsyn.support.errors import UserError


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained("elmo") / "model", tmp_path / "model")


def edit_manifest(folder, **changes):
    path = folder / "medsyn.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.mark.parametrize("name", ["medsyn.json", "vocabulary.json", "weights.safetensors"])
@pytest.mark.parametrize("keep", [None, 0, 50], ids=["missing", "empty", "cut short"])
def test_a_damaged_file_is_named(folder, name, keep):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if keep is not None:
        (folder / name).write_bytes(content[:keep])
    with pytest.raises(UserError, match=f"{name}.*Copy it again"):
        load_model(folder)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"format": 99}, "format 99, from a newer medsyn"),
        ({"model": "os.system"}, "unknown model 'os.system'"),
        ({"settings": {"_target_": "os.system"}}, "settings stored in .* are damaged"),
        ({"layer": 9}, "does not fit"),
    ],
)
def test_a_manifest_cannot_name_code_or_a_newer_format(folder, changes, problem):
    edit_manifest(folder, **changes)
    with pytest.raises(UserError, match=problem):
        load_model(folder)


def test_a_checkpoint_with_a_pickled_object_is_refused(tmp_path):
    checkpoint = torch.load(STORED / "checkpoint-1/elmo.ckpt", weights_only=True)
    torch.save(checkpoint | {"extra": Path("object")}, tmp_path / "model.ckpt")
    with pytest.raises(UserError, match="not a whole medsyn checkpoint"):
        load_model(tmp_path / "model.ckpt")


def test_the_out_folder_in_place_of_its_model_gets_a_hint(folder):
    with pytest.raises(UserError, match=f"Use {folder}"):
        load_model(folder.parent)


def test_saving_never_replaces_someone_elses_folder(folder, tmp_path):
    with pytest.raises(UserError, match="is not a medsyn model"):
        save_model(load_model(folder), tmp_path)
    assert (folder / "medsyn.json").exists()
