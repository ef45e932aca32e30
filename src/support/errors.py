"""The one exception that the command line shows without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A mistake in a file or a setting. The message names the place and the remedy."""


@contextmanager
def blame(place: str) -> Iterator[None]:
    """Put `place` in front of any `UserError` raised in the block."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End the command with one message and a non-zero status."""
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"error: {message_of(error)}")


def message_of(error: Exception) -> str:
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path and the disk."
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
