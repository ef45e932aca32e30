"""Keeps the example sentences of a build on disk, since there are millions."""

import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import NDArray


class Passages:
    """Texts in a file that has no name, and so cannot be left behind."""

    def __init__(self, folder: Path) -> None:
        """Open a temporary file in the folder, which is closed when this object goes."""
        self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """Append texts to the file, and return the byte offset and size of each, as (texts, 2)."""
        encoded = [text.encode(errors="replace") for text in texts]
        sizes, start = np.fromiter(map(len, encoded), np.int64), self._file.seek(0, os.SEEK_END)
        with open(self._file.fileno(), "wb", closefd=False) as buffered:
            buffered.writelines(encoded)
        return np.stack([start + sizes.cumsum() - sizes, sizes], axis=1)

    def read(self, start: int, size: int) -> str:
        """Read back the text at this byte offset and size."""
        self._file.seek(start)
        return self._file.read(size).decode()
