"""Turns the notes that a Python function is given into files to read, and words its errors."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from medsyn.data.files import DataFiles
from medsyn.data.frames import is_frame
from medsyn.support.errors import HydraOnly, Setting, UserError, message_of

if TYPE_CHECKING:
    from pandas import DataFrame

AnyPath: TypeAlias = str | PathLike[str]
Notes: TypeAlias = "AnyPath | Sequence[AnyPath] | DataFrame"

_ARGUMENTS_FOR_KEYS = {
    r"^data\.columns\.(\w+)=(.*)": r'columns={"\1": "\2"}',
    r"^data\.(encoding|date_order)=(.*)": r'\1="\2"',
    r"^(data|model)\.": "",
    r"^trainer\.accelerator": "device",
}
_ARGUMENTS_FOR_FLAGS = {"force": "force=True", "concept": "`concepts`", "category": "`categories`"}
_FLAG = re.compile(r"(?<![^ (])--([a-z]+(?:-[a-z]+)*)")


def note_files(
    notes: Notes,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    categories: str | Sequence[str] = (),
    date_order: str | None = None,
) -> DataFiles:
    """Return notes (a path, several paths or a DataFrame) with the checked options to read them."""
    reading = {"encoding": encoding, "columns": columns or {}, "date_order": date_order}
    return DataFiles.parse({"notes": listed_notes(notes), "categories": categories, **reading})


def listed_notes(notes: Any) -> list[Any]:
    """Return notes as a list of paths and DataFrames, or raise a UserError for anything else.

    Texts are refused here, since a later error would take one for a path, and quote it.
    """
    if notes is None:
        return []
    is_one = isinstance(notes, str | PathLike) or is_frame(notes) or not isinstance(notes, Iterable)
    items = [notes] if is_one else list(notes)
    for number, each in enumerate(items, start=1):
        # Path.exists would raise for a text that is too long for a name.
        is_missing = isinstance(each, str) and not os.path.exists(os.path.expanduser(each))  # noqa: PTH110, PTH111
        if (is_missing and each.split()[1:]) or not (
            isinstance(each, str | PathLike) or is_frame(each)
        ):
            raise UserError(
                f"Item {number} of the notes is no existing path, and no DataFrame. To give texts, "
                'put them in one: pandas.DataFrame({"text": texts}).'
            )
    is_unordered = isinstance(notes, Iterator) and not any(map(is_frame, items))  # as Path.glob is
    return sorted(items) if is_unordered else items


def term_file(terms: AnyPath) -> Path:
    """Return the path of a list of terms, or raise a UserError if it may be a term given alone."""
    if (path := Path(terms).expanduser()).is_dir():
        raise UserError(f"{path} is a folder. Give --terms a file, and an index as --index.")
    if not path.exists():
        raise UserError(f"{path} does not exist. Give --terms a file, or in Python a list.")
    return path


class ArgumentError(UserError):
    """A UserError that prints with Python's arguments. A command still words it with its flags."""

    def __str__(self) -> str:
        return message_of(self, spell_with_arguments)


@contextmanager
def errors_for_python() -> Iterator[None]:
    """Make each UserError raised in the block name Python arguments, not flags or Hydra keys.

    It also works as a decorator. An error of a subclass, which a caller may catch, is left as is.
    """
    try:
        yield
    except OSError as error:
        raise ArgumentError(message_of(error)) from None
    except UserError as error:
        if type(error) is not UserError:
            raise
        raise ArgumentError(*error.args) from None


def spell_with_arguments(part: str) -> str:
    """Reword one part of a UserError's message to name Python arguments, not flags or keys."""
    if isinstance(part, HydraOnly):
        return ""
    if isinstance(part, Setting):
        for key, argument in _ARGUMENTS_FOR_KEYS.items():
            part = re.sub(key, argument, part)
        return part
    return _FLAG.sub(
        lambda flag: _ARGUMENTS_FOR_FLAGS.get(flag[1], f"`{flag[1].replace('-', '_')}`"), str(part)
    )
