"""The files of a vocabulary: opening one, and finding the others of its release."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, cast

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError
from medsyn.terminology.records import Entry, Vocabulary


class VocabularyFile(TextFile):
    """Gzipped or not, whatever its name says: browsers unpack downloads and keep the .gz."""

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as raw:
                is_gzipped = raw.peek(2).startswith(b"\x1f\x8b")
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if is_gzipped else raw
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UserError(f"{self.path} is not a whole gzip file. Copy it again.") from None

    def _other_remedies(self) -> list[str]:
        return ["Save it as UTF-8 text."]

    def vocabulary(
        self, entries: Callable[[], Iterator[Entry]], version: str = "", licence: str = ""
    ) -> Vocabulary:
        """Named after the file, whose date stands in for a version that it does not state."""
        version = version or f"file of {date.fromtimestamp(self.path.stat().st_mtime)}"
        name = self.path.name.removesuffix(".gz")
        return Vocabulary(name, version, licence or "not stated", entries)


def find_file(folder: Path, stem: str) -> VocabularyFile | None:
    """The table that a release calls `stem`, in any letter case."""
    name = re.compile(rf"{stem}(\.(rrf|csv|tsv|txt|parquet))?(\.gz)?", re.IGNORECASE)
    paths = (path for path in sorted(folder.iterdir()) if name.fullmatch(path.name))
    return next((VocabularyFile(path) for path in paths if path.is_file()), None)
