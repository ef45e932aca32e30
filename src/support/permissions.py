"""Who may read what holds patient text: its owner, or whoever could read what it replaces."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_OWNER_ONLY = 0o077


@contextmanager
def private() -> Iterator[None]:
    """Set the umask for the block, so that new files and folders are for their owner alone."""
    usual = os.umask(_OWNER_ONLY)
    try:
        yield
    finally:
        os.umask(usual)


def share_new_files_like(file: Path) -> None:
    """Loosen the umask so that new files are shared as widely as `file` is, if that exists.

    It is for use within `private`, which restores the umask.
    """
    if file.exists():
        os.umask(_OWNER_ONLY & ~_with_execute_bits(file.stat().st_mode))


def follow_umask(folder: Path) -> None:
    """Make the .safetensors files under a folder readable by whoever the umask allows.

    safetensors writes for the owner alone, which would keep a model from its team.
    """
    mask = os.umask(_OWNER_ONLY)
    os.umask(mask)
    for each in folder.rglob("*.safetensors"):
        with suppress(PermissionError):
            each.chmod(each.stat().st_mode | (0o444 & ~mask))


def share_like(path: Path, file: Path) -> None:
    """Give `path`, and all that it holds, the group and permissions of `file`, if that exists.

    The owner can always read and write them.
    """
    if file.exists():
        for each in [path, *path.rglob("*")]:
            copy_permissions(each, file, also=stat.S_IRUSR | stat.S_IWUSR)


def copy_permissions(path: Path, like: Path, also: int = 0) -> None:
    """Give `path` the group and mode of the file `like`, plus the permission bits in `also`.

    If the group cannot be changed, the group gets no rights. A folder can be entered by whoever may
    read it.
    """
    status = like.stat()
    group, mode = status.st_gid, stat.S_IMODE(status.st_mode) | also
    if path.stat().st_gid != group:
        try:
            os.chown(path, -1, group)
        except PermissionError:  # its rights must not pass to another group
            mode &= ~stat.S_IRWXG
    if path.is_dir():
        mode = _with_execute_bits(mode) | (path.stat().st_mode & stat.S_ISGID)
    with suppress(PermissionError):  # on a file system without permissions
        path.chmod(mode)


def _with_execute_bits(mode: int) -> int:
    """Add execute permission to a file mode for each of owner, group and others that may read."""
    return mode | ((mode & 0o444) >> 2)
