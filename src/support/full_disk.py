"""Turns a write that found no room into one error that names the file."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FROM_SQLITE = {sqlite3.SQLITE_FULL: errno.ENOSPC, sqlite3.SQLITE_IOERR: errno.EIO}
_PRIMARY_CODE = 0xFF  # the low byte of SQLite's extended result code


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Raise an `OSError` for `path` if the block runs out of room.

    A write to an open file fails without the file's name, and SQLite has codes of its own. Other
    libraries hide the system's error, so callers have them serialise to bytes, and write those.
    """
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    except sqlite3.OperationalError as error:
        if not (number := _FROM_SQLITE.get(error.sqlite_errorcode & _PRIMARY_CODE)):
            raise
        raise OSError(number, "It could not be written in full", str(path)) from None
