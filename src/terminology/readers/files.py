"""The files of a vocabulary: opening one, and finding the others of its release."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.terminology.records import Entry, Vocabulary


class VocabularyFile(TextFile):
    """A file whose encoding no flag names."""

    def _remedy(self) -> tuple[str, ...]:
        return ("Save it as UTF-8 text.",)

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
