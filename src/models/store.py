"""Saves and loads models. Loading runs no code that a file names, unless the user trusts it."""

import pickle
import shutil
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

import torch
import yaml
from hydra.utils import get_class

from medsyn.models.interface import Model, View
from medsyn.models.manifest import FOLDER_FORMAT, Header, Manifest, as_os_errors
from medsyn.models.manifest import MANIFEST as MANIFEST
from medsyn.models.neural import CHECKPOINT_FORMAT, NeuralModel
from medsyn.models.own_code import is_packaged, own_class, save_code, target_of
from medsyn.models.postprocessing import MAPS, Postprocessed, unprocessed
from medsyn.support.errors import UserError
from medsyn.support.storage import (
    atomic_folder,
    file_sha256,
    fingerprint,
    link_or_copy,
    read_json,
    require_format,
    write_json,
)
from medsyn.text.cleaning.version import CLEANER_VERSION

_RESTORE = "Copy it again, or train again."


_Construct = Callable[[Header], Model]


def save_model(model: Model, folder: Path) -> None:
    """Save a model as a self-contained, movable folder, in place of any earlier model there."""
    require_replaceable(folder)
    view, base = model.view(), unprocessed(model)
    with atomic_folder(folder) as partial:
        with as_os_errors(folder):
            base.save_state(partial)
        save_code(base, partial)
        if isinstance(model, Postprocessed):
            model.save_maps(partial)
        Manifest(
            format=FOLDER_FORMAT,
            model=model.name,
            settings=base.settings.model_dump(mode="json"),
            target=target_of(base),
            layer=view.layer,
            pooling=view.pooling,
            held_out=None if model.held_out is None else sorted(model.held_out),
            cleaner=base.cleaner,
            with_sentence=model.with_sentence,
            supervised=model.is_supervised,
            sha256={},
        ).seal(partial)


def copy_model(
    source: Path, folder: Path, view: View, with_sentence: bool = True, maps: Path | None = None
) -> None:
    """Copy a model folder, by hard links where possible, and set the copy's default view.

    `with_sentence` is recorded too. `maps` is a folder with post-processing to add.
    """
    require_replaceable(folder)
    with atomic_folder(folder) as partial:
        shutil.copytree(source, partial, copy_function=link_or_copy, dirs_exist_ok=True)
        manifest = read_json(source / MANIFEST) | view._asdict() | {"with_sentence": with_sentence}
        if maps:
            link_or_copy(str(maps / MAPS), str(partial / MAPS))
            manifest["sha256"][MAPS] = file_sha256(partial / MAPS)
        write_json(partial / MANIFEST, manifest)


def require_replaceable(folder: Path) -> None:
    """Raise `UserError` unless `folder` is missing, empty or a model folder."""
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / MANIFEST).exists():
        raise UserError(
            f"{folder} is in the way and is not a medsyn model. Move it, or change out."
        )


def load_model(path: Path | str, trust_code: bool = False) -> Model:
    """Open a trained model, on the CPU.

    Args:
        path: A model folder (`OUT/model` of a training), or a checkpoint (`.ckpt`).
        trust_code: Let a model that is not one of medsyn's run the code that it names.

    Returns:
        The model. All but `ngram` have `embed`.

    Raises:
        UserError: If the path holds no whole model, or its code is needed and not trusted.

    Examples:
        >>> from pathlib import Path
        >>> from medsyn import load_model
        >>> [folder] = Path("index").glob("builds/*/model")  # or OUT/model of a training
        >>> model = load_model(folder)
        >>> model.name
        'hybrid'
    """

    def construct(header: Header) -> Model:
        """Instantiate the model that the header names, from its stored settings."""
        return construct_model(header.model, header.settings, Path(path), header.target, trust_code)

    return _load(Path(path), construct)


def continue_model(path: Path, configured: Model) -> Model:
    """Load the model at `path` for further training, with `configured`'s training settings."""
    if not configured.training_settings:
        raise UserError(f"{configured.name} is not trained here. Leave start_from out.")

    def construct(header: Header) -> Model:
        """Instantiate the stored model with the command's training settings in place of its own.

        Raises `UserError` if the command names another kind of model.
        """
        if header.model != configured.name:
            raise UserError(f"start_from holds a {header.model} model. Set model={header.model}.")
        changes = configured.settings.model_dump(include=set(configured.training_settings))
        return construct_model(header.model, header.settings | changes, path, target_of(configured))

    model = unprocessed(_load(path, construct))
    model.started_from, model.tuned_view = model_fingerprint(path), None
    return model


def _load(path: Path, construct: _Construct) -> Model:
    """Load a model from `path`: as a checkpoint if that is a file, and else as a model folder."""
    return _load_checkpoint(path, construct) if path.is_file() else _load_folder(path, construct)


def model_fingerprint(path: Path) -> str:
    """Hash a saved model's settings and weights, but not its default view."""
    if path.is_file():
        return file_sha256(path)
    apart = {"layer", "pooling", "held_out", "target", "with_sentence", "cleaner", "supervised"}
    return fingerprint(_read_manifest(path).model_dump(exclude={*apart, "xxh3"}))


def _read_manifest(folder: Path) -> Manifest:
    """Read a model folder's medsyn.json, or raise `UserError` if missing, damaged or too new."""
    if not folder.exists():
        raise UserError(f"{folder} does not exist. Name the model folder of a training: OUT/model.")
    if not (folder / MANIFEST).is_file():
        remedy = f"Use {folder / 'model'}." if (folder / "model" / MANIFEST).exists() else _RESTORE
        raise UserError(f"{folder} is not a whole model folder: it has no {MANIFEST}. {remedy}")
    try:
        fields = read_json(folder / MANIFEST)
        require_format(fields["format"], FOLDER_FORMAT, folder)
        require_format(fields.get("cleaner", 0), CLEANER_VERSION, folder, "was cleaned by")
        return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{folder / MANIFEST} is damaged. {_RESTORE}") from None


def _load_folder(folder: Path, construct: _Construct) -> Model:
    """Verify a model folder's checksums, then load the model with its view and post-processing."""
    manifest = _read_manifest(folder)
    for name, expected in manifest.sha256.items():
        if not (folder / name).is_file() or file_sha256(folder / name) != expected:
            raise UserError(f"{folder / name} is missing or damaged. {_RESTORE}")
    model = construct(manifest)
    manifest.restore(model)
    try:
        model.load_state(folder)
        model.tuned_view = model.view(manifest.layer, manifest.pooling)
    except (RuntimeError, UserError):
        raise UserError(f"{folder / MANIFEST} does not fit the weights. {_RESTORE}") from None
    model.with_sentence = manifest.with_sentence
    model.is_supervised |= manifest.supervised  # in a training that it went on from
    return Postprocessed.load(model, folder) if MAPS in manifest.sha256 else model


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read a medsyn training checkpoint without running pickled code, or raise `UserError`.

    Its entry "medsyn" has the model's name, settings and vocabularies.
    """
    try:
        checkpoint: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        require_format(checkpoint["medsyn"]["format"], CHECKPOINT_FORMAT, path)
        Header.model_validate(checkpoint["medsyn"])
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
        raise UserError(
            f"{path} is not a whole medsyn checkpoint. Name a model folder or a .ckpt file."
        ) from None
    return checkpoint


def _load_checkpoint(path: Path, construct: _Construct) -> Model:
    """Rebuild a neural model from a training checkpoint's settings, vocabularies and weights."""
    checkpoint = read_checkpoint(path)
    model = construct(header := Header.model_validate(checkpoint["medsyn"]))
    header.restore(model)
    assert isinstance(model, NeuralModel)
    model.build(checkpoint["medsyn"]["vocabularies"])
    model.load_state_dict(checkpoint["state_dict"])
    return model


def construct_model(
    name: str, settings: dict[str, Any], path: Path, target: str | None, trust_code: bool = False
) -> Model:
    """Instantiate a model from its stored name and settings, without loading its weights.

    `target` names the class of a user's own model. `path` is where the model was stored.
    """
    if target is None or is_packaged(target):
        model_class = _packaged_class(name, path)
    else:
        model_class = own_class(target, path, trust_code)
    try:
        return model_class(**settings)
    except UserError:
        raise UserError(f"The settings stored in {path} are damaged. {_RESTORE}") from None


def _packaged_class(name: str, path: Path) -> type[Model]:
    """Return the class of one of medsyn's models, looked up by name in the installed configs.

    A stored file thus cannot name code to run.
    """
    configs = {file.name: file for file in (resources.files("medsyn.conf") / "model").iterdir()}
    config = configs.get(f"{name}.yaml")
    if config is None:
        raise UserError(f"{path} holds the unknown model {name!r}. Upgrade medsyn.")
    return get_class(yaml.safe_load(config.read_bytes())["_target_"])
