"""Turns an entry of a user's list, such as "Dyspnea (finding)|SOB", into the terms it means."""

import re

from medsyn.text.semantic_tags import without_tag
from medsyn.text.term_keys import tidy_term

_SNOMED_REFERENCE = re.compile(r"\s*\d{6,18}\s*\|([^|]+)\|\s*")


def names_in(entry: str) -> list[str]:
    """Split an entry of a term list into the names between its bars, as MedCAT writes them.

    SNOMED's "ID |name|" gives only the name.
    """
    if reference := _SNOMED_REFERENCE.fullmatch(entry):
        entry = reference[1]
    return list(filter(None, map(str.strip, entry.split("|"))))


def terms_in(entry: str) -> list[str]:
    """Return the terms to search for from an entry of a term list, such as "Dyspnea (finding)|SOB".

    Each name between bars is tidied and loses its SNOMED tag. An empty entry raises a UserError.
    """
    # `tidy_term` refuses an entry that has no name.
    return [tidy_term(without_tag(name)) for name in names_in(entry) or [""]]
