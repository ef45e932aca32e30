"""Who may read what holds patient text: its owner, or whoever could read what it replaces."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_OWNER_ONLY = 0o077


@contextmanager
def private() -> Iterator[None]:
    """Within the block, this process and its children create files for their owner alone."""
    usual = os.umask(_OWNER_ONLY)
    try:
        yield
    finally:
        os.umask(usual)


def share_new_files_like(file: Path) -> None:
    """Within `private`, give new files the permissions of `file`, if that exists."""
    if file.exists():
        os.umask(_OWNER_ONLY & ~_searchable(file.stat().st_mode))


def follow_umask(folder: Path) -> None:
    """safetensors writes for the owner alone, which would keep a model from its team."""
    mask = os.umask(_OWNER_ONLY)
    os.umask(mask)
    for each in folder.rglob("*.safetensors"):
        with suppress(PermissionError):
            each.chmod(each.stat().st_mode | 0o444 & ~mask)


def share_like(path: Path, file: Path) -> None:
    """Give `path`, and all that it holds, the group and permissions of `file`, if that exists."""
    if file.exists():
        like = file.stat()
        for each in [path, *path.rglob("*")]:
            _grant(each, like.st_gid, stat.S_IMODE(like.st_mode) | stat.S_IRUSR | stat.S_IWUSR)


def keep_permissions(new: Path, old: Path) -> None:
    """Give a file the group and the very mode of the one that it replaces, if there is one."""
    if old.exists():
        like = old.stat()
        _grant(new, like.st_gid, stat.S_IMODE(like.st_mode))


def _grant(path: Path, group: int, mode: int) -> None:
    if path.stat().st_gid != group:
        try:
            os.chown(path, -1, group)
        except PermissionError:  # its rights must not pass to another group
            mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # on a file system without permissions
        path.chmod(
            _searchable(mode) | path.stat().st_mode & stat.S_ISGID if path.is_dir() else mode
        )


def _searchable(mode: int) -> int:
    return mode | (mode & 0o444) >> 2
