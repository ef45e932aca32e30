"""The notes of Mass General Brigham's RPDR: bars, then unquoted text up to [report_end]."""

from collections.abc import Iterator
from functools import partial

from medsyn.data.readers.parsing.columns import NOTES, Roles, match_columns
from medsyn.data.readers.parsing.rows import LINES_ABOVE_HEADER, Row, Table
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, TextFile, too_long
from medsyn.support.errors import UserError

_END = "[report_end]"


def open_reports(file: TextFile, roles: Roles) -> Table | None:
    """Open a file of RPDR reports as a table, or return None if it is not in that layout."""
    lines = file.head.split("\n")
    for number, line in enumerate(lines[: LINES_ABOVE_HEADER + 1], start=1):
        names = [name.strip() for name in line.split("|")]
        if len(columns := match_columns(names, roles)) >= 2:
            if not _has_an_end(file, is_likely=names[0].lower() == "empi"):
                return None
            if roles.get("patient") == NOTES["patient"]:  # each hospital has its own MRN
                columns |= match_columns(names, {"patient": ("empi",)})
            columns["text"] = names[-1]
            return Table("RPDR", names, columns, partial(_rows, file, number, names, columns))
    return None


def _has_an_end(file: TextFile, is_likely: bool) -> bool:
    """Return whether a line near the start of a file ends with [report_end].

    It reads further if the file is likely RPDR's, since the first report may be longer than the
    file's head.
    """
    with file.open() as text:
        start = text.read(MAX_NOTE_CHARACTERS) if is_likely else file.head
    return any(line.strip().endswith(_END) for line in start.lower().split("\n"))


def _rows(file: TextFile, header: int, names: list[str], columns: dict[str, str]) -> Iterator[Row]:
    """Yield the location and the cells of each report in an RPDR file, and raise a `UserError` for
    one that is cut off.
    """
    lines, length, location = list[str](), 0, ""
    with file.open() as text:
        for number, line in file.numbered(text):
            is_header = [name.strip("\ufeff \n") for name in line.split("|")] == names
            if number <= header or is_header or not (lines or line.strip()):
                continue
            has_all_cells = line.count("|") >= len(names) - 1
            if not lines:
                length, location = 0, f"{file.path}, line {number}"
                if not has_all_cells:
                    raise UserError(f"{location}: a report should start here. Copy the file again.")
            elif has_all_cells and _id_places(line) == _id_places(lines[0]) != []:
                raise UserError(f"{location}: this report has no {_END}. Copy the file again.")
            lines.append(line)
            if (length := length + len(line)) > MAX_NOTE_CHARACTERS:
                raise too_long(location)
            if line.rstrip().lower().endswith(_END):
                cells = "".join(lines).rstrip()[: -len(_END)].split("|", len(names) - 1)
                yield location, {role: cells[names.index(n)].strip() for role, n in columns.items()}
                lines = []
    if lines:
        raise UserError(f"{location}: the last report has no {_END}. Copy the file again.")


def _id_places(line: str) -> list[int]:
    """Return the positions of a line's cells that are numbers, or none unless the first is.

    The first lines of all reports have the same positions.
    """
    cells = line.split("|")[:-1]
    return [at for at, cell in enumerate(cells) if cell.isdigit() and cells[0].isdigit()]
