"""Brings the shards in line with the ledger: adds the notes that they lack, and drops others."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from medsyn.data.records import Note
from medsyn.data.versions.ledger import Ledger
from medsyn.data.versions.records import record_hash
from medsyn.lexicon.shards.cleaned import in_batches
from medsyn.lexicon.shards.notes import Shards

IsRemoved = Callable[[str | None, int], bool]
"""Whether a note, given as its patient and its hash, is a removed patient's."""


class Intake(NamedTuple):
    """The names of the shards after taking notes in, and how many notes met each fate."""

    names: list[str]
    added: int
    """The new notes, and the new versions of earlier ones."""
    unchanged: int
    replaced: int
    withdrawn: int
    removed: int
    refused: int
    """Those that were read, and are of a removed patient."""


def take_in(
    earlier: Shards, notes: Iterable[Note], ledger: Ledger, is_removed: IsRemoved
) -> Intake:
    """Update the shards to the ledger's current notes: drop outdated ones, and add new ones.

    The notes of removed patients are dropped and refused. `notes` are those of the ledger's last
    run that count.
    """
    store, fates = earlier.store, Counter[str]()
    missing, withdrawn, kept = ledger.current(), ledger.withdrawn(), []

    def is_still_current(patient: str | None, its_hash: int) -> bool:
        """Return whether a stored note is to be kept, and if it is not, count the reason."""
        if is_removed(patient, its_hash):
            fates["removed"] += 1
        elif not missing[its_hash]:
            fates["withdrawn" if its_hash in withdrawn else "replaced"] += 1
        else:
            missing[its_hash] -= 1
            return True
        return False

    def new_notes() -> Iterator[Note]:
        """Yield the notes that the shards lack, and count those that are unchanged or refused."""
        for note in notes:
            if is_removed(note.patient, its_hash := record_hash(note)):
                fates["refused"] += 1
            elif not missing[its_hash]:
                fates["unchanged"] += 1
            else:
                missing[its_hash] -= 1
                fates["added"] += 1
                yield note

    for name, each in zip(earlier.names, earlier.catalogues, strict=True):
        if (
            is_kept := np.array(list(map(is_still_current, each.patients, each.hashes.tolist())))
        ).all():
            kept.append(name)
        elif is_kept.any():
            kept.append(store.save_subset(name, is_kept))
    added = store.clean(in_batches(new_notes()))
    return Intake([*kept, *added], *(fates[fate] for fate in Intake._fields[1:]))
