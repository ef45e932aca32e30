"""The one exception that the command line shows without a traceback.

`Setting` and `HydraOnly` mark the parts of its message that differ between the commands that take
Hydra keys and those that take flags.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A mistake in a file or a setting. The message says where it is and how to fix it.

    medsyn's functions raise it for whatever a user can put right, and its commands print the
    message without a traceback. `str(error)` gives the message.

    Args:
        *args: The parts of the message, which are joined without a separator.

    Examples:
        >>> import medsyn
        >>> try:
        ...     medsyn.open_index("no-such-folder")
        ... except medsyn.UserError as error:
        ...     print("no-such-folder" in str(error))
        True
    """

    def __str__(self) -> str:
        """Return the message, which is the arguments joined without a separator."""
        return "".join(map(str, self.args))


class Setting(str):
    """A part of a message that names a setting by its Hydra key, such as `data.categories`."""


class HydraOnly(str):
    """A part of a message that the commands with flags leave out."""


@contextmanager
def blame(location: str) -> Iterator[None]:
    """Put `location` in front of any `UserError` raised in the block."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{location}: ", *error.args) from None


@contextmanager
def exit_on_user_error(spell: Callable[[str], str] = str) -> Iterator[None]:
    """Exit with one message and a non-zero status if the block raises a UserError or OSError.

    A broken pipe exits without a message.
    """
    try:
        yield
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (UserError, OSError) as error:
        sys.exit(f"error: {message_of(error, spell)}")


def message_of(error: Exception, spell: Callable[[str], str] = str) -> str:
    """Return the message to show for any exception. `spell` words each part of a `UserError`."""
    if isinstance(error, UserError):
        return "".join(map(spell, error.args))
    if isinstance(error, OSError):
        location = f"{error.filename}: " if error.filename else ""
        return f"{location}{error.strerror or error}. Check the path and the disk."
    return f"{type(error).__name__}: {error}"
