"""Tunes garbage collection for work that makes millions of small objects without cycles."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # as malloc.h numbers them


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Make Python's garbage collector run only rarely during the block, to save time."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.freeze()  # and back, which makes them old without a pass over them
        gc.unfreeze()
        gc.set_threshold(*usual)


def keep_heap() -> None:
    """Have glibc keep freed memory for the next array, since a new page takes long to get."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**25)


def share_heap() -> None:
    """Have glibc give all new threads one heap. `release_heap` cannot trim the end of another."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_ARENA_MAX, 1)


def release_heap() -> None:
    """Return freed memory to the system. glibc keeps it where no large array can use it."""
    gc.collect(1)  # what survives is then old, and no later call goes over it
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
