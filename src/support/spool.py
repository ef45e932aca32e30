"""Keeps arrays on disk that are needed again, but only one at a time."""

import os
import shutil
import weakref
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.support.storage import file_xxh3


class ScratchFile:
    """A file that has no name, and so cannot be left behind. One reader at a time."""

    _BUFFERING = -1

    def __init__(self, folder: Path | None = None, file: IO[bytes] | None = None) -> None:
        """Open an empty file in a folder, or take an open one. It is closed when this goes."""
        self._file = file or TemporaryFile(dir=folder, buffering=self._BUFFERING)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def save(self, path: Path) -> str:
        """Write a copy that has a name, and return its checksum."""
        self._file.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(self._file, copy)
        return file_xxh3(path)

    @classmethod
    def load(cls, path: Path, checksum: str) -> Self:
        """Open a saved copy for reading. Raise a ValueError if it has changed."""
        if file_xxh3(path) != checksum:
            raise ValueError(f"{path} has changed")
        return cls(file=path.open("rb", buffering=cls._BUFFERING))


class Spool(ScratchFile):
    """Arrays in a scratch file."""

    def add(self, *arrays: NDArray[Any]) -> int:
        """Append some arrays to the file, and return the offset of the first."""
        offset = self._file.seek(0, os.SEEK_END)
        for each in arrays:
            np.save(self._file, each)
        return offset

    def read(self, offset: int) -> Iterator[NDArray[Any]]:
        """Read the arrays back, one at a time and in order, from the one at this offset."""
        while offset < self._file.seek(0, os.SEEK_END):
            self._file.seek(offset)
            array, offset = np.load(self._file), self._file.tell()
            yield array

    def __iter__(self) -> Iterator[NDArray[Any]]:
        """Read all the arrays back, one at a time and in order."""
        return self.read(0)
