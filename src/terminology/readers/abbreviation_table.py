"""Tables of abbreviations: a short form, a long form, and perhaps its share of the uses."""

import re
from collections.abc import Iterator
from itertools import product

from medsyn.data.readers.parsing.cells import is_missing
from medsyn.data.readers.parsing.columns import Roles
from medsyn.data.readers.parsing.rows import Table
from medsyn.support.errors import UserError
from medsyn.terminology.readers.cells import required_names
from medsyn.terminology.records import Abbreviation

COLUMNS: Roles = {
    "short": ("short", "short_form", "sf", "abbreviation", "abbrev", "abbr", "acronym"),
    "long": (
        *("long", "long_form", "lf", "expansion", "full_form", "meaning", "sense"),
        *("term", "name", "definition", "description"),
    ),
    "share": ("share", "probability", "proportion"),
}
# What inventories write in place of a long form. Taken as one, it would join all their rows.
_NO_SENSE = re.compile(
    r"not an? (abbreviation|acronym)|(unsure|unknown|general)[ _](sense|english)", re.I
)


def read_abbreviations(table: Table) -> Iterator[Abbreviation]:
    """Yield each pair of a short and a long form in a table, with its share of uses if given.

    Placeholders for a long form, such as "unsure sense", are skipped.
    """
    for location, row in table.rows():
        shorts, longs = (required_names(location, row, role) for role in ("short", "long"))
        for short, long in product(shorts, longs):
            if not _NO_SENSE.fullmatch(long):
                yield Abbreviation(short, long, _parse_share(location, row.get("share")))


def _parse_share(location: str, cell: object) -> float | None:
    """Parse a cell such as "0.25" or "25%" as a fraction, or return None if it is empty.

    Anything that is not from 0 to 1 raises a UserError.
    """
    if is_missing(cell):
        return None
    text = str(cell).strip().replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise UserError(f"{location}: the share is {cell!r}. Write it like 0.25 or 25%.")
    return share
