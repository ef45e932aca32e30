"""Lists the files under the user's paths, in the order in which they were presumably written."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from medsyn.data.frames import SUFFIX, Frame, load_frame
from medsyn.data.versions.ledger import Origin
from medsyn.support.errors import HydraOnly, Setting, UserError
from medsyn.support.hashing import stable_hash

_NUMBER = re.compile(r"(\d+)")
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?[-_.]\d\d?[-_.]\d{4}(?!\d)")
_OWN_FOLDERS = ([".medsyn-index"], ["index.json", "builds"], ["job.json", ".hydra"])
"""By these names, an index or a job's output is known. They hold copies of notes."""


def list_files(paths: Sequence[Path | Frame], key: str) -> dict[Path | Frame, Origin]:
    """List the files and DataFrames under `paths` in reading order, each with the path and the
    numbered series that it belongs to.

    All paths are checked before any file is read, so that a typing mistake fails at once. `key` is
    the setting that named them.
    """
    if len(set(map(_series, paths))) == 1 and list(paths) == sorted(
        paths, key=lambda p: Path(str(p))
    ):
        paths = sorted(paths, key=_natural_key)  # a shell puts night10 before night2
    files: dict[Path | Frame, Origin] = {}
    for number, path in enumerate(paths):
        if isinstance(path, Path) and path.suffix == SUFFIX and path.is_file():
            path = load_frame(path)
        if isinstance(path, Frame):
            files[path] = Origin(number, _series(path))
            continue
        if not path.exists():
            preset = HydraOnly(", or data.root for a preset")
            raise UserError(f"{path} does not exist. Correct ", Setting(key), preset, ".")
        for file in _files_under(path, set()) if path.is_dir() else [path]:
            files.setdefault(file, Origin(number, _series(file)))
    return files


def _files_under(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield the files under a folder in natural order, except hidden ones and those of an index or
    a job's output.

    Unlike `rglob`, it follows links to folders.
    """
    visited.add(folder.resolve())
    if any(all((folder / name).exists() for name in names) for names in _OWN_FOLDERS):
        return
    for path in sorted(folder.glob("[!.]*"), key=_natural_key):
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _files_under(path, visited)


def _natural_key(path: Path | Frame) -> list[str | int]:
    """Return a sort key that compares the numbers in a path by value, so that night2 comes before
    night10.

    Splitting at numbers leaves them at the odd places.
    """
    parts = _NUMBER.split(str(path))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _series(path: Path | Frame) -> int:
    """Return a hash that is shared by paths that differ only in their numbers, such as night1 and
    night2.

    A name with a date whose year comes last gets its own, since such names do not sort by time.
    """
    name = str(path)
    return stable_hash(name if _YEAR_LAST.search(Path(name).name) else _NUMBER.sub("0", name))
