"""The files of a vocabulary: opening one, and finding the others of its release."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.terminology.records import Abbreviation, Entry, Name, Vocabulary
from medsyn.text.semantic_tags import without_tag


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
        return Vocabulary(name, version, licence or "not stated", lambda: map(_untagged, entries()))


def find_file(folder: Path, stem: str) -> VocabularyFile | None:
    """The table that a release calls `stem`, in any letter case."""
    name = re.compile(rf"{stem}(\.(rrf|csv|tsv|txt|parquet))?(\.gz)?", re.IGNORECASE)
    paths = (path for path in sorted(folder.iterdir()) if name.fullmatch(path.name))
    return next((VocabularyFile(path) for path in paths if path.is_file()), None)


def _untagged(entry: Entry) -> Entry:
    """Files of every format carry SNOMED's names with their tags, which no note has."""
    if isinstance(entry, Name) and entry.text.endswith(")"):
        return entry._replace(text=without_tag(entry.text))
    if isinstance(entry, Abbreviation):
        return entry._replace(long=without_tag(entry.long))
    return entry
