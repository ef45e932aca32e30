"""From an entry of a user's list, such as "Dyspnea (finding)|SOB", to the terms that it means."""

import re

from medsyn.support.errors import UserError
from medsyn.text.semantic_tags import without_tag
from medsyn.text.term_keys import tidy_term

_SNOMED_REFERENCE = re.compile(r"\s*\d{6,18}\s*\|([^|]+)\|\s*")


def names_in(entry: str) -> list[str]:
    """The names between bars, as MedCAT lists them. In SNOMED's "ID |name|", the id is none."""
    if reference := _SNOMED_REFERENCE.fullmatch(entry):
        entry = reference[1]
    return list(filter(None, map(str.strip, entry.split("|"))))


def terms_in(entry: str) -> list[str]:
    """What to look for in notes: each of the entry's names, tidied and without its tag."""
    if not (names := names_in(entry)):
        raise UserError("The term is empty. Give a word or a phrase.")
    return [tidy_term(without_tag(name)) for name in names]
