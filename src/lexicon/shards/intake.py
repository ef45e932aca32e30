"""Takes notes into shards: all of them, or those that earlier shards lack."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from medsyn.data.records import Note
from medsyn.lexicon.shards.cleaned import Identity, in_batches
from medsyn.lexicon.shards.copies import stable_hash
from medsyn.lexicon.shards.notes import Shards


class Intake(NamedTuple):
    """The names of the shards, and how many notes met each fate."""

    names: list[str]
    added: int
    """The new notes, and the new versions of earlier ones."""
    unchanged: int
    replaced: int
    removed: int
    refused: int
    """Those that were read, and are of a removed patient."""


def take_in(earlier: Shards, notes: Iterable[Note], removed: Collection[int] = ()) -> Intake:
    """Add `notes` to the `earlier` shards. `removed` has the `stable_hash` of some patients.

    An earlier note stays unless its patient is removed, or `notes` has only another version of it.
    """
    shelf, catalogues = earlier.shelf, earlier.catalogues
    unmet = Counter(whole for each in catalogues for whole in each.identities[:, 0].tolist())
    fates, renewed = Counter[str](), set[int]()

    def is_removed(patient: str | None) -> bool:
        return bool(removed) and patient is not None and stable_hash(patient) in removed

    def new() -> Iterator[tuple[Note, Identity]]:
        for note in notes:
            if is_removed(note.patient):
                fates["refused"] += 1
            elif unmet[(identity := Identity.of(note)).whole]:
                unmet[identity.whole] -= 1
                fates["unchanged"] += 1
            else:
                renewed.update(identity[1:] if earlier else ())
                fates["added"] += 1
                yield note, identity

    def stays(patient: str | None, identity: Identity) -> bool:
        if is_removed(patient):
            fates["removed"] += 1
        elif unmet[identity.whole] and not renewed.isdisjoint(identity[1:]):
            unmet[identity.whole] -= 1
            fates["replaced"] += 1
        else:
            return True
        return False

    added, kept = shelf.clean(in_batches(new())), []
    for name, each in zip(earlier.names, catalogues, strict=True):
        identities = map(Identity._make, each.identities.tolist())
        if (is_kept := np.array(list(map(stays, each.patients, identities)))).all():
            kept.append(name)
        elif is_kept.any():
            kept.append(shelf.add(shelf.cleaned(name).only(is_kept), name))
    return Intake([*kept, *added], *(fates[fate] for fate in Intake._fields[1:]))
