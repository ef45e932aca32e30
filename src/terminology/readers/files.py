"""The files of a vocabulary: opening one, and finding the others of its release."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.terminology.records import Abbreviation, Entry, Name, Vocabulary
from medsyn.text.semantic_tags import without_tag


class VocabularyFile(TextFile):
    """A text file of a vocabulary. Unlike with notes, no flag can name its encoding."""

    def _remedy(self) -> tuple[str, ...]:
        """Return the advice to give when the file cannot be decoded: to save it as UTF-8."""
        return ("Save it as UTF-8 text.",)

    def vocabulary(
        self, entries: Callable[[], Iterator[Entry]], version: str = "", licence: str = ""
    ) -> Vocabulary:
        """Make a Vocabulary, named after this file, from a function that reads its entries.

        Names lose their SNOMED tags. The file's date stands in for a version that is not given.
        """
        version = version or f"file of {date.fromtimestamp(self.path.stat().st_mtime)}"
        name = self.path.name.removesuffix(".gz")
        return Vocabulary(name, version, licence or "not stated", lambda: map(_drop_tag, entries()))


def find_file(folder: Path, stem: str) -> VocabularyFile | None:
    """Find the table in a folder that is named `stem`, in any case and with any table's suffix.

    Return None if there is none.
    """
    name = re.compile(rf"{stem}(\.(rrf|csv|tsv|txt|parquet))?(\.gz)?", re.IGNORECASE)
    paths = (path for path in sorted(folder.iterdir()) if name.fullmatch(path.name))
    return next((VocabularyFile(path) for path in paths if path.is_file()), None)


def _drop_tag(entry: Entry) -> Entry:
    """Return a vocabulary's entry without a final SNOMED tag, such as "(disorder)", in its text.

    Files of every format carry these tags, which no note has.
    """
    if isinstance(entry, Name) and entry.text.endswith(")"):
        return entry._replace(text=without_tag(entry.text))
    if isinstance(entry, Abbreviation):
        return entry._replace(long=without_tag(entry.long))
    return entry
