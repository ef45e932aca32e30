"""`medsyn groups`: the most frequent groups of synonyms, as a table or JSON."""

from pathlib import Path

from medsyn.lexicon.groups import MEDICAL, find_groups
from medsyn.lexicon.index import open_index
from medsyn.support.terminal import print_json, print_table

_FIELDS = ("term", "notes", "synonyms", "type")


def groups(index: Path, types: list[str], top: int, as_json: bool) -> None:
    """Print an index's most frequent groups of synonyms, as a table or as JSON."""
    store = open_index(index).store
    found = [
        (head.text, head.notes, [sense.text for sense, _ in members], head.type)
        for head, members in find_groups(store, types=types or MEDICAL)[:top]
    ]
    if as_json:
        print_json([dict(zip(_FIELDS, group, strict=True)) for group in found])
    elif not found:
        print("Found no group of likely synonyms.")
    else:
        rows = (
            [head, f"{notes:,}", "; ".join(rest), str(kind)] for head, notes, rest, kind in found
        )
        print_table("Frequent groups, not yet reviewed", _FIELDS, rows)
        if store.caveat:
            print(f"The scores behind these are not calibrated: {store.caveat}.")
