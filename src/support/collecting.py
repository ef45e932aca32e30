"""Spares Python's garbage collector its passes over millions of small objects without cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.freeze()  # and back, which makes them old without a pass over them
        gc.unfreeze()
        gc.set_threshold(*usual)
