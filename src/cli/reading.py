"""From the flags that say how notes are read, to their files."""

from pathlib import Path

from medsyn.data.files import DataFiles
from medsyn.data.readers.options import parse_columns


def note_files(
    notes: list[Path],
    encoding: str | None,
    column: list[str],
    category: list[str],
    date_order: str | None = None,
) -> DataFiles:
    reading = {"encoding": encoding, "columns": parse_columns(column), "categories": category}
    return DataFiles.parse({"notes": notes, "date_order": date_order, **reading})
