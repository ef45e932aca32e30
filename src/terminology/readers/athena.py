"""OMOP's tables as Athena writes them: cells between tabs, where a quote mark is only text."""

from collections.abc import Iterator
from functools import partial

from medsyn.data.readers.parsing.columns import Roles, match_columns
from medsyn.data.readers.parsing.rows import Row, Table
from medsyn.data.readers.parsing.table import open_table
from medsyn.support.errors import UserError
from medsyn.terminology.readers.files import VocabularyFile


def open_omop_table(file: VocabularyFile, roles: Roles) -> Table:
    """Open a table with bare names between tabs as Athena's, and any other as a database's export.

    Many of Athena's names open or close with a quote mark, so a reader of CSV would join rows.
    """
    names = file.head.partition("\n")[0].strip().split("\t")
    if len(names) < 2 or not all(map(str.isidentifier, names)):
        return open_table(file, roles)
    columns = match_columns(names, roles)
    return Table("TSV", names, columns, partial(_rows, file, names, columns))


def _rows(file: VocabularyFile, names: list[str], columns: dict[str, str]) -> Iterator[Row]:
    indices = {role: names.index(name) for role, name in columns.items()}
    for location, line in file.lines():
        cells = line.split("\t")
        if cells[0] == names[0]:  # the header, which joined files repeat
            continue
        if len(cells) != len(names):
            raise UserError(
                f"{location}: the row has {len(cells)} cells and the header {len(names)}. Remove "
                "any tab or line break inside a name, or copy the file again from the download."
            )
        yield location, {role: cells[index] for role, index in indices.items()}
