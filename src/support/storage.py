"""Atomic writes, hashes and format versions. A reader sees a whole file or folder, or none."""

import errno
import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, TextIO

from medsyn.support.destinations import destination, passing_lock, sibling
from medsyn.support.errors import UserError
from medsyn.support.permissions import copy_permissions, follow_umask

if TYPE_CHECKING:
    from filelock import FileLock

NO_CACHE = Path(os.devnull) / "medsyn"
"""A folder that nobody can make. One under /tmp could be made by another user."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FROM_SQLITE = {sqlite3.SQLITE_FULL: errno.ENOSPC, sqlite3.SQLITE_IOERR: errno.EIO}
_PRIMARY_CODE = 0xFF  # the low byte of SQLite's extended result code


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` once the block has succeeded.

    Several writers take turns, as jobs that share a cache may. To refuse the second, a command
    first takes `outputs.claimed`.
    """
    target = destination(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = sibling(target, "partial")
    with _naming_full_disk(path), passing_lock(sibling(target, "turn"), wait=True):
        partial.unlink(missing_ok=True)  # left by a killed process
        try:
            yield partial
            _sync_to_disk(partial)
            if target.exists():
                copy_permissions(partial, target)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_text(path: Path) -> Iterator[TextIO]:
    """Yield a UTF-8 text file that replaces `path` once the block has succeeded.

    The file has no name until then, so a kill in the block leaves none of its text behind.
    """
    folder = destination(path).parent
    folder.mkdir(parents=True, exist_ok=True)
    with (
        _naming_full_disk(path),
        TemporaryFile("w+", encoding="utf-8", newline="", dir=folder) as nameless,
    ):
        yield nameless
        nameless.seek(0)
        with atomic_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as named:
            shutil.copyfileobj(nameless, named)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `path`, or its link's target, once the block succeeds."""
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    partial, previous = sibling(target, "partial"), sibling(target, "previous")
    shutil.rmtree(partial, ignore_errors=True)  # left by a killed process
    partial.mkdir(parents=True)
    try:
        with _naming_full_disk(path):
            yield partial
            for file in files_in(partial):
                _sync_to_disk(file)
        follow_umask(partial)
        # A rename cannot replace a full folder, so the old one steps aside until the new is in.
        if target.exists():
            shutil.rmtree(previous, ignore_errors=True)
            target.rename(previous)
        partial.rename(target)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def build_once(path: Path, build: Callable[[Path], object]) -> Path:
    """Fill the folder `path` atomically by calling `build`, unless it exists, and return the path.

    A lock keeps two processes from both building it.
    """
    if not path.exists():
        with lock(path):
            if not path.exists():
                with atomic_folder(path) as partial:
                    build(partial)
    return path


def cache_folder() -> Path:
    """Return the user's cache, which `MEDSYN_CACHE` may name. It need not exist or be writable.

    A user without a home gets `NO_CACHE`.
    """
    try:
        return Path(os.environ.get("MEDSYN_CACHE") or "~/.cache/medsyn").expanduser()
    except RuntimeError:
        return NO_CACHE


def lock(path: Path) -> "FileLock":
    """Return an inter-process lock on `path`, which is released if its holder dies."""
    from filelock import FileLock  # slow to import

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(sibling(path, "lock"))


def link_or_copy(source: str, target: str) -> None:
    """Hard-link a file that is never modified, or copy it where links are not supported."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def copy_files(
    source: Path, target: Path, only: Iterable[str] | None = None, may_link: bool = False
) -> None:
    """Copy the files under a folder without their permissions, or with `may_link` hard-link them.

    `only` names some by their relative paths, which may lead through a link to a folder.
    """
    for file in files_in(source) if only is None else map(source.joinpath, only):
        if file.is_relative_to(source) and ".." not in (name := file.relative_to(source)).parts:
            (copy := target / name).parent.mkdir(parents=True, exist_ok=True)
            (link_or_copy if may_link else shutil.copyfile)(str(file), str(copy))


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    """Write bytes to a file atomically."""
    with atomic_file(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    """Write a value to a file atomically, as indented JSON."""
    with atomic_text(path) as file:
        json.dump(value, file, ensure_ascii=False, indent=2, allow_nan=False)
        file.write("\n")


def read_json(path: Path) -> Any:
    """Return the parsed content of a JSON file."""
    return json.loads(path.read_bytes())


def files_in(folder: Path) -> list[Path]:
    """List the files under `folder` recursively, in sorted order."""
    return sorted(path for path in folder.rglob("*") if path.is_file())


def file_sha256(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_xxh3(path: Path) -> str:
    """Return a checksum of a file's content that takes a fifth of the time of `file_sha256`."""
    from xxhash import xxh3_64  # which most commands do without

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()


@cache
def source_hash(*patterns: str) -> str:
    """Hash those of medsyn's own source files that match some glob patterns.

    A cache that is keyed by the hash does not outlive the code that made it.
    """
    package = Path(__file__).resolve().parents[1]
    files = (file for pattern in patterns for file in package.glob(pattern))
    return fingerprint(list(map(file_sha256, sorted(files))))


def fingerprint(value: Any) -> str:
    """Return a short, stable hash of JSON-like data, for naming what was built from it."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@contextmanager
def _naming_full_disk(path: Path) -> Iterator[None]:
    """If the block fails because the disk is full, raise an `OSError` that names `path`.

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


def _sync_to_disk(path: Path) -> None:
    """Make the system write a file's content to the disk now, with fsync."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


class NewerFormatError(UserError):
    """A file comes from a later release. It is not damaged, so it must not be replaced."""


def require_format(found: int, supported: int, path: Path, wording: str = "") -> None:
    """Raise a NewerFormatError if a file's format version is above the one that is supported.

    `wording` replaces "has format N, from" in the message.
    """
    if found > supported:
        wording = wording or f"has format {found}, from"
        raise NewerFormatError(f"{path} {wording} a newer medsyn. Upgrade medsyn.")
