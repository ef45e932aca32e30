"""The one place where a file's bytes become text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from medsyn.support.errors import UserError


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is not UTF-8 text. Save it as UTF-8, or end its name in .gz if it is gzipped."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(
            f"{path} is not a whole gzip file. Copy it again, or drop the .gz if it is plain text."
        ) from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the place (file and line number) and the text of each line that is not blank."""
    with open_text(path) as file:
        for number, line in enumerate(file, start=1):
            if not line.isspace():
                yield f"{path}, line {number}", line.removesuffix("\n")
