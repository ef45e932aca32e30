"""Turns the notes that a Python function is given into files to read, and words its errors."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from medsyn.data.files import DataFiles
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
    if isinstance(notes, Iterator):  # such as `Path.glob` gives, in no set order
        notes = sorted(notes)
    reading = {"encoding": encoding, "columns": columns or {}, "date_order": date_order}
    return DataFiles.parse({"notes": notes, "categories": categories, **reading})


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
