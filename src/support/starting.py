"""Shortens the start and the end of a process that lives for a fraction of a second."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import LazyLoader, find_spec, module_from_spec

from medsyn.support.collecting import keep_heap

_UNUSED_PARTS = ("char", "ctypeslib", "f2py", "ma", "polynomial", "random", "rec", "testing")


@contextmanager
def short_lived() -> Iterator[None]:
    """Tune this process for the block, which is all its work. It must not have imported NumPy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more would only spin
    keep_heap()
    _defer_parts_of_numpy()
    has_succeeded = False

    @atexit.register  # before the block's own handlers, and so run after them
    def end_at_once() -> None:
        """End the process without freeing each object. After an error, Python ends as usual."""
        if has_succeeded:
            os._exit(0)

    yield
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    has_succeeded = True


def _defer_parts_of_numpy() -> None:
    """Import NumPy, with stand-ins for some subpackages that import those on their first use.

    SciPy copies all of NumPy's names, which would import them, and `unittest` and `email` too.
    """
    import numpy

    for part in _UNUSED_PARTS:
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, part, module)
