"""Tables and JSON for the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from medsyn.support.text import one_line


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Text objects, so that brackets in a user's words are not read as markup.
    table = Table(title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(table)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_first_rows(title: str, headings: Sequence[str], rows: list[list[str]], top: int) -> None:
    """A table that says how many rows it leaves out, or nothing if there are none."""
    if rows:
        more = f" (the first {top:,} of {len(rows):,})" * (len(rows) > top)
        print_table(title + more, headings, (list(map(one_line, row)) for row in rows[:top]))
