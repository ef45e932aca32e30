"""Keeps arrays on disk that are needed again, but only one at a time."""

import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Spool:
    """Arrays in a file that has no name, and so cannot be left behind. One reader at a time."""

    def __init__(self, folder: Path | None = None) -> None:
        """Open an empty temporary file for arrays, which is closed when the spool is collected."""
        self._file, self._count = TemporaryFile(dir=folder), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, *arrays: NDArray[Any]) -> None:
        """Append some arrays to the temporary file."""
        self._file.seek(0, os.SEEK_END)
        for each in arrays:
            np.save(self._file, each)
        self._count += len(arrays)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        """Read the arrays back from the temporary file, one at a time and in order."""
        self._file.seek(0)
        return (np.load(self._file) for _ in range(self._count))
