"""Copies a backbone into a model folder, through the cache, which spares importing transformers."""

import os
import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from medsyn.models.hub import folder_of
from medsyn.models.manifest import as_os_errors, checksums
from medsyn.support.permissions import private
from medsyn.support.storage import (
    atomic_folder,
    cache_folder,
    copy_files,
    file_sha256,
    fingerprint,
    lock,
    read_json,
    source_hash,
    write_json,
)

_CHECKSUMS = "sha256.json"


def backbone_key(source: str) -> str:
    """Hash a pretrained encoder's files, and the code that converts them."""
    folder = folder_of(source, "model.backbone")
    files = sorted(filter(Path.is_file, [*folder.iterdir(), *folder.glob("1_Pooling/*")]))
    code = [source_hash("models/bert/pretrained.py"), version("transformers")]
    return fingerprint([[(file.name, file_sha256(file)) for file in files], *code])


def check_backbone(source: str) -> None:
    """Raise a UserError unless a pretrained encoder works. One that the cache has does."""
    if not os.path.exists(_cached(source)):  # noqa: PTH110  pathlib's fails without permission
        with TemporaryDirectory() as trial:
            copy_backbone(source, Path(trial) / "backbone")


def copy_backbone(source: str, target: Path) -> None:
    """Write a pretrained encoder into the new folder `target`, as a model folder has it.

    transformers checks and converts it once. A cache that is damaged or cannot be written costs
    only time.
    """
    cached = _cached(source)
    with suppress(OSError, ValueError):
        copy_files(cached / "model", target)
        if checksums(target) == read_json(cached / _CHECKSUMS):
            return
    shutil.rmtree(target, ignore_errors=True)
    _convert(source, target)
    with suppress(OSError), private(), lock(cached), atomic_folder(cached) as partial:
        copy_files(target, partial / "model")
        write_json(partial / _CHECKSUMS, checksums(target))


def _cached(source: str) -> Path:
    """Return the cache's folder for a pretrained encoder."""
    return cache_folder() / "backbones" / backbone_key(source)


def _convert(source: str, target: Path) -> None:
    """Load and try a backbone with transformers, and save it, or raise a UserError."""
    from medsyn.models.hybrid.backbone import Backbone

    backbone = Backbone(source)
    backbone.vectors([("trial",)])
    with as_os_errors(target):
        backbone.save(target)
