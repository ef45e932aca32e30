"""A command replaces an earlier output of its own kind, and anything else only if forced."""

from collections.abc import Callable, Collection
from pathlib import Path

from medsyn.support.errors import UserError

_HEAD_CHARACTERS = 2**16
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep", ".gitignore"}


def require_file(out: Path, is_own: Callable[[str], bool], kind: str, force: bool) -> None:
    """`is_own` is given the start of the file that is there."""
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give --out a file.")
    if out.exists() and out.stat().st_size and not force:
        with out.open(encoding="utf-8-sig", errors="replace") as file:
            if not is_own(file.read(_HEAD_CHARACTERS)):
                raise UserError(
                    f"{out} is in the way and is not {kind}. Change --out, or add --force."
                )


def names_in(folder: Path) -> Collection[str]:
    """What a folder holds, if it exists, less what operating systems leave everywhere."""
    return {path.name for path in folder.iterdir()} - _LITTER if folder.exists() else set()
