"""Tables and JSON for the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from medsyn.support.text import one_line

# A log file may be in any encoding.
_ASCII_RULE = box.Box(str(box.SIMPLE_HEAD).replace("─", "-"), ascii=True)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a titled table on stdout, wrapped to the terminal's width."""
    _console().print(_table(title, headings, rows, box.SIMPLE_HEAD))


def format_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a titled table as plain text for a log, without blank lines or trailing spaces."""
    lines = _console().render_lines(_table(title, headings, rows, _ASCII_RULE), pad=False)
    texts = ("".join(segment.text for segment in line).rstrip() for line in lines)
    return "\n".join(filter(None, texts))


def _console() -> Console:
    """Return a console that is as wide as the terminal, or 200 columns wide for a file."""
    return Console(width=None if sys.stdout.isatty() else 200, emoji=False)


def _table(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], rules: box.Box
) -> Table:
    """Build a rich table in which brackets in a user's words are not read as markup."""
    table = Table(title=Text(title), title_justify="left", box=rules, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def print_json(value: object) -> None:
    """Print a value on stdout as indented JSON."""
    print(json.dumps(value, indent=2))


def print_first_rows(title: str, headings: Sequence[str], rows: list[list[str]], top: int) -> None:
    """Print a table's first `top` rows, under a title that says if there are more.

    Without rows, it prints nothing.
    """
    if rows:
        more = f" (the first {top:,} of {len(rows):,})" if len(rows) > top else ""
        print_table(title + more, headings, (list(map(one_line, row)) for row in rows[:top]))
