"""A user's list of terms: one a line, or the column `term` of a table."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsyn.data.readers.parsing.table import open_table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError, blame
from medsyn.support.text import one_line
from medsyn.text.cleaning.characters import ungarbled
from medsyn.text.listed_names import terms_in
from medsyn.text.term_keys import with_plain_hyphens

_ROLES = {"term": ("term", "terms")}
_TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def read_term_list(path: Path, encoding: str | None = None) -> list[str]:
    """Read a user's list of terms from a text file or a table, and return its distinct entries in
    order, tidied.

    `terms_in` gives the terms of each entry.
    """
    file = TextFile(path, encoding)
    terms = []
    for location, text in _cells(file) if file.suffix in _TABLES else _lines(file):
        if text.strip():
            entry = ungarbled(text)
            with blame(location):
                terms_in(entry)  # refuses a faulty term while its line is known
            terms.append(one_line(with_plain_hyphens(entry)))
    if terms and terms[0].casefold() in _ROLES["term"]:  # the heading of a column saved as text
        del terms[0]
    if not terms:
        raise UserError(f"{path} holds no term. Write one on each line.")
    return list(dict.fromkeys(terms))


def _lines(file: TextFile) -> Iterator[tuple[str, str]]:
    """Yield the location and the text of each line of a list of terms, without a spreadsheet's
    quotes, and refuse a line with a tab.
    """
    for location, line in file.lines():
        if "\t" in line.strip():
            raise UserError(f"{location}: a tab. Write one term a line, or name a table .tsv.")
        quoted = re.fullmatch(r'"((?:[^"]|"")*)"', line.strip())  # by a spreadsheet
        yield location, quoted[1].replace('""', '"') if quoted else line


def _cells(file: TextFile) -> Iterator[tuple[str, str]]:
    """Yield the location and the text of each cell in a table's `term` column, and refuse a table
    without one.
    """
    table = open_table(file, _ROLES)
    if not table.columns:
        raise UserError(
            f"{file.path} has no column `term`. Add that heading, or save one term a line as .txt."
        )
    return ((location, str(row.get("term") or "")) for location, row in table.rows())
