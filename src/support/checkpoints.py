"""Keeps the results of the steps of long work, so that a killed process need not repeat them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from medsyn.support.records_file import UNREADABLE

Arrays = Sequence[NDArray[Any]]
_READING = Lock()  # NumPy parses headers with `ast`, which is not thread-safe before Python 3.11.8


def name_for(step: str, *inputs: NDArray[Any]) -> str:
    """Return a name for a step's result that changes with its input."""
    digests = (xxh3_64_hexdigest(np.ascontiguousarray(each).tobytes()) for each in inputs)
    return "-".join([step, *digests])


class Checkpoints:
    """The arrays that named steps gave: in a folder, or without one in memory.

    A file is not synced, since that would stall the work. One that is cut short or damaged fails
    its checksums, and its step is run again.
    """

    def __init__(self, folder: Path | None = None) -> None:
        """Use a folder, whose name must change with anything else that the results depend on."""
        self._folder, self._in_memory = folder, dict[str, Arrays]()

    def once(self, name: str, step: Callable[[], Arrays]) -> Arrays:
        """Return the arrays that are kept under a name, after running the step if none are."""
        if not self._folder:
            self._in_memory[name] = arrays = step()
            return arrays
        path = self._folder / f"{name}.npz"
        with suppress(*UNREADABLE), _READING, path.open("rb") as file, np.load(file) as kept:
            return list(kept.values())
        arrays = step()
        self._folder.mkdir(parents=True, exist_ok=True)
        np.savez(path, *arrays)
        return arrays

    def first_array(self, name: str) -> NDArray[Any]:
        """Read a finished step's first array again. So a large one need not stay in memory."""
        if not self._folder:
            return self._in_memory[name][0]
        with _READING, np.load(self._folder / f"{name}.npz") as kept:
            return np.asarray(kept["arr_0"])
