"""Memory handling for speed: reuse of large CPU buffers, and asynchronous copies to a GPU.

On the CPU, the page faults of a fresh buffer cost more than a pass over its contents.
"""

import math
import weakref
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_BYTES_AT_ONCE = 2**24
_HEADROOM = 1.25  # for the next batch, which may have more rows; unused pages cost nothing

_spare: dict[int, NDArray[np.float32]] = {}
_lock = Lock()


def large_empty(like: Tensor, *shape: int) -> Tensor:
    """Return an uninitialised tensor of `like`'s type and device, reusing a freed buffer.

    Only float32 on the CPU is reused. New buffers come from NumPy, which asks for huge pages.
    """
    if not (like.is_cpu and like.dtype == torch.float32):
        return like.new_empty(shape)
    size = math.prod(shape)
    with _lock:
        if reusable := [each for each in list(_spare.values()) if size <= len(each) <= 2 * size]:
            block = _spare.pop(id(min(reusable, key=len)))
        else:
            free_spare_buffers()  # so that no more is held than was once in use
            block = np.empty(int(_HEADROOM * size), np.float32)
    array = block[:size].reshape(shape)
    weakref.finalize(array, _spare.__setitem__, id(block), block)
    return torch.from_numpy(array)


def free_spare_buffers() -> None:
    """Free the buffers that `large_empty` keeps for reuse."""
    _spare.clear()


def rows_at_once(like: Tensor, width: int) -> int:
    """Return how many rows of `width` floats to compute in one chunk; unlimited on a GPU.

    The allocator reuses the memory of a chunk this small. A larger one gets fresh pages each time.
    """
    return max(1, _BYTES_AT_ONCE // (4 * width)) if like.is_cpu else 2**31


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor to `device` without blocking the host.

    It goes through pinned memory, since a copy from pageable memory waits for all queued GPU work.
    """
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
