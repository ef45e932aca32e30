"""What a model folder says of itself in medsyn.json. Importing it does not import torch."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError

from medsyn.models.interface import Model, Pooling
from medsyn.support.storage import (
    copy_files,
    file_sha256,
    file_xxh3,
    files_in,
    read_json,
    write_json,
)

FOLDER_FORMAT = 1
MANIFEST = "medsyn.json"


class Header(BaseModel):
    """What both a model folder and a checkpoint record about their model."""

    format: int
    model: str
    settings: dict[str, Any]
    target: str | None = None
    """The class of a model that is not medsyn's."""
    cleaner: int = 0
    held_out: list[str] | None = None

    def restore(self, model: Model) -> None:
        """Tell a model how its notes were cleaned, and which notes its training left out."""
        model.cleaner = self.cleaner
        model.held_out = None if self.held_out is None else frozenset(self.held_out)


class Manifest(Header):
    """The content of a model folder's medsyn.json."""

    layer: int
    pooling: Pooling
    sha256: dict[str, str]
    xxh3: dict[str, str] = {}
    """Quicker checksums of the same files, for a query. An older folder has none."""
    with_sentence: bool = True
    supervised: bool = False

    def seal(self, folder: Path) -> None:
        """Write this into a model folder, with the checksums of the files that it now has."""
        sha256 = checksums(folder)
        xxh3 = {name: file_xxh3(folder / name) for name in sha256}
        write_json(folder / MANIFEST, self.model_dump() | {"sha256": sha256, "xxh3": xxh3})


def checksums(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of each file under a folder, by its relative path."""
    return {file.relative_to(folder).as_posix(): file_sha256(file) for file in files_in(folder)}


def copy_model_files(source: Path, target: Path, may_link: bool) -> None:
    """Copy a model folder's manifest and the files that it lists, and nothing else."""
    listed = {MANIFEST, *read_json(source / MANIFEST)["sha256"]}
    copy_files(source, target, listed, may_link)


@contextmanager
def as_os_errors(folder: Path) -> Iterator[None]:
    """Raise an `OSError` where safetensors or tokenizers could not write a file.

    Both write from Rust, also when transformers calls them, and keep only the words of the
    system's error. tokenizers has no type for it but `Exception` itself.
    """
    try:
        yield
    except Exception as error:
        if type(error) not in (SafetensorError, Exception):
            raise
        raise OSError(errno.EIO, str(error), str(folder)) from None
