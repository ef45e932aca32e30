"""`medsyn build`: from notes to an index of their terms and each term's candidates."""

from typing import Any

from medsyn.api.build import build_index
from medsyn.data.readers.options import parse_columns
from medsyn.support.collecting import share_heap


def build(
    column: list[str],
    category: list[str],
    vocabulary: list[str],
    remove_patient: list[str],
    restore_patient: list[str],
    **flags: Any,
) -> None:
    """Build or update an index, and print what was read and indexed.

    The other flags have the names of `build_index`'s arguments.
    """
    share_heap()
    flags.update(columns=parse_columns(column), categories=category, vocabularies=vocabulary)
    index = build_index(remove_patients=remove_patient, restore_patients=restore_patient, **flags)
    print(index.summary)
    index.store.close()
