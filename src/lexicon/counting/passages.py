"""Keeps the example sentences of a build on disk, since there are millions."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from medsyn.support.spool import ScratchFile


class Passages(ScratchFile):
    """Texts in a scratch file. A text's span is its byte offset and its size."""

    _BUFFERING = 0

    def add(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """Append texts to the file, and return their spans, as (texts, 2)."""
        encoded = [text.encode(errors="replace") for text in texts]
        return self._append(encoded, np.fromiter(map(len, encoded), np.int64))

    def add_from(self, other: "Passages", spans: NDArray[np.int64]) -> NDArray[np.int64]:
        """Append the texts at some spans of another file, each once, and return their new spans."""
        starts, first, span_of = np.unique(spans[:, 0], return_index=True, return_inverse=True)
        sizes = spans[first, 1]
        runs = np.flatnonzero(starts != np.append(-1, starts + sizes)[:-1])  # of adjacent texts
        parts = map(other._read, starts[runs].tolist(), np.add.reduceat(sizes, runs).tolist())
        return self._append(parts, sizes)[span_of]

    def read(self, start: int, size: int) -> str:
        """Read back the text at this span."""
        return self._read(start, size).decode()

    def _read(self, start: int, size: int) -> bytes:
        """Read the bytes at a span, in one call of the system where that can be done."""
        if hasattr(os, "pread"):
            return os.pread(self._file.fileno(), size, start)
        self._file.seek(start)
        return self._file.read(size)

    def _append(self, content: Iterable[bytes], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Append the bytes of some texts, which have these sizes, and return their spans."""
        start = self._file.seek(0, os.SEEK_END)
        with open(self._file.fileno(), "wb", closefd=False) as buffered:
            buffered.writelines(content)
        return np.stack([start + sizes.cumsum() - sizes, sizes], axis=1)
