"""Saves and opens models. Opening one unpickles nothing and runs no code that it names."""

import pickle
from importlib import resources
from pathlib import Path
from typing import Any

import torch
import yaml
from hydra.utils import get_class
from pydantic import BaseModel, ValidationError

from medsyn.data.vocabulary import Vocabulary
from medsyn.models.interface import Model, Pooling, View
from medsyn.models.neural import CHECKPOINT_FORMAT, NeuralModel
from medsyn.support.errors import UserError
from medsyn.support.storage import atomic_folder, file_sha256, files_in, read_json, write_json

FOLDER_FORMAT = 1
MANIFEST = "medsyn.json"

_RESTORE = "Copy it again, or train again."


class _Header(BaseModel):
    format: int
    model: str
    settings: dict[str, Any]


class _Manifest(_Header):
    layer: int
    pooling: Pooling
    sha256: dict[str, str]


def save_model(model: Model, folder: Path) -> None:
    """Write a self-contained, movable folder, in place of any earlier model there."""
    require_replaceable(folder)
    view = model.view()
    with atomic_folder(folder) as partial:
        model.save_state(partial)
        manifest = _Manifest(
            format=FOLDER_FORMAT,
            model=model.name,
            settings=model.settings.model_dump(mode="json"),
            layer=view.layer,
            pooling=view.pooling,
            sha256={f.relative_to(partial).as_posix(): file_sha256(f) for f in files_in(partial)},
        )
        write_json(partial / MANIFEST, manifest.model_dump())


def require_replaceable(folder: Path) -> None:
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / MANIFEST).exists():
        raise UserError(
            f"{folder} is in the way and is not a medsyn model. Move it, or change out."
        )


def load_model(path: Path) -> Model:
    """Open a model folder, or a training checkpoint (.ckpt), on the CPU."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Name the model folder of a training: OUT/model.")
    return _load_folder(path) if path.is_dir() else _load_checkpoint(path)


def _load_folder(folder: Path) -> Model:
    if not (folder / MANIFEST).is_file():
        remedy = f"Use {folder / 'model'}." if (folder / "model" / MANIFEST).exists() else _RESTORE
        raise UserError(f"{folder} is not a whole model folder: it has no {MANIFEST}. {remedy}")
    try:
        fields = read_json(folder / MANIFEST)
        _require_format(fields["format"], FOLDER_FORMAT, folder)
        manifest = _Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{folder / MANIFEST} is damaged. {_RESTORE}") from None
    for name, expected in manifest.sha256.items():
        if not (folder / name).is_file() or file_sha256(folder / name) != expected:
            raise UserError(f"{folder / name} is missing or damaged. {_RESTORE}")
    model = _construct(manifest, folder)
    try:
        model.load_state(folder)
        model.tuned_view = model.view(*View(manifest.layer, manifest.pooling))
    except (RuntimeError, UserError):
        raise UserError(f"{folder / MANIFEST} does not fit the weights. {_RESTORE}") from None
    return model


def _load_checkpoint(path: Path) -> Model:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        _require_format(checkpoint["medsyn"]["format"], CHECKPOINT_FORMAT, path)
        header = _Header.model_validate(checkpoint["medsyn"])
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValidationError):
        raise UserError(
            f"{path} is not a whole medsyn checkpoint. Name a model folder or a .ckpt file."
        ) from None
    model = _construct(header, path)
    assert isinstance(model, NeuralModel)
    model.set_vocabulary(Vocabulary(checkpoint["medsyn"]["vocabulary"]))
    model.load_state_dict(checkpoint["state_dict"])
    return model


def _require_format(found: int, supported: int, path: Path) -> None:
    if found > supported:
        raise UserError(f"{path} has format {found}, from a newer medsyn. Upgrade medsyn.")


def _construct(header: _Header, path: Path) -> Model:
    """The class comes from the installed configs; a stored model only picks one by name."""
    configs = {file.name: file for file in (resources.files("medsyn.conf") / "model").iterdir()}
    config = configs.get(f"{header.model}.yaml")
    if config is None:
        raise UserError(f"{path} holds the unknown model {header.model!r}. Upgrade medsyn.")
    model_class = get_class(yaml.safe_load(config.read_bytes())["_target_"])
    try:
        model: Model = model_class(**header.settings)
    except UserError:
        raise UserError(f"The settings stored in {path} are damaged. {_RESTORE}") from None
    return model
