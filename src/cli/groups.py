"""`medsyn groups`: the most frequent groups of synonyms, as a table or JSON."""

from pathlib import Path

from medsyn.lexicon.groups import find_groups
from medsyn.lexicon.index import open_index
from medsyn.support.terminal import print_json, print_table

_FIELDS = ("term", "notes", "synonyms")


def groups(index: Path, top: int, as_json: bool) -> None:
    found = [
        (head.text, head.notes, [term.text for term, _ in members])
        for head, members in find_groups(open_index(index).store)[:top]
    ]
    if as_json:
        print_json([dict(zip(_FIELDS, group, strict=True)) for group in found])
    else:
        rows = ([head, f"{notes:,}", "; ".join(members)] for head, notes, members in found)
        print_table("Frequent groups, not yet reviewed", _FIELDS, rows)
