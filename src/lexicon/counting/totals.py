"""The counts, notes and examples of all the terms as arrays, to which more can be added."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.counting.passages import Passages
from medsyn.lexicon.counting.renumbering import Renumbering
from medsyn.support.arrays import Integers, firsts, places_within

EXAMPLES_KEPT = 8
RANK_BITS = 34
_FLAW_BITS = 0b11 << 32  # of a rank, above the bits that its sentence gives
_MOST_NOTES = 2**31 - 1


def best_examples(order: NDArray[np.int64]) -> Integers:
    """Return where each key's best eight examples are, without repeated sentences, in order.

    `order` has each candidate's key in the high bits, and its rank in the low.
    """
    kept = np.argsort(order, kind="stable")
    kept = kept[firsts(order[kept])]  # the ranks are equal in copied text
    return kept[places_within(order[kept] >> RANK_BITS) < EXAMPLES_KEPT]


class Totals(NamedTuple):
    """The occurrences of some terms or senses, summed by their number, which is called the key."""

    sums: NDArray[np.float64]
    """(keys, 3): `total`, `open_sides` and `in_capitals` of `Occurrences`."""
    note_ids: NDArray[np.uint32]
    """Those of one key after another."""
    bounds: Integers
    """(keys + 1,), in `note_ids`."""
    order: NDArray[np.int64]
    example_notes: Integers
    """These two are (examples,): as for `best_examples`, and the number of each one's note."""
    places: NDArray[np.int64]
    """(examples, 4), as in `Occurrences`."""

    @classmethod
    def empty(cls) -> "Totals":
        """Return the totals of no keys."""
        none, note_ids = np.empty(0, np.int64), np.empty(0, np.uint32)
        return cls(np.empty((0, 3)), note_ids, np.zeros(1, int), none, none, none.reshape(0, 4))

    @property
    def example_bounds(self) -> Integers:
        """Where each key's examples start, and then their number."""
        return (self.order >> RANK_BITS).searchsorted(np.arange(len(self.bounds)))

    def moved(
        self, keys: Renumbering, notes: Renumbering, old: Passages, new: Passages
    ) -> "Totals":
        """Return the totals under new numbers, without the keys and the notes that are gone.

        The sums still include those notes. The examples that stay are copied to `new`.
        """
        has = notes.move_columns(keys.move_rows(self._in_notes()))
        order, note = self._renumbered_order(keys), notes.targets[self.example_notes]
        kept = np.flatnonzero((order >= 0) & (note >= 0))
        kept = kept[np.argsort(order[kept], kind="stable")]
        places = np.c_[new.add_from(old, self.places[kept, :2]), self.places[kept, 2:]]
        return Totals(keys.move(self.sums), *_listed(has), order[kept], note[kept], places)

    def joined(self, other: "Totals") -> "Totals":
        """Add up two totals that number their keys and notes alike, and share their passages.

        An example's flaws depend on the other terms. Where they differ, the later `other` is right.
        """
        sums = self.sums + other.sums
        if not (len(self.note_ids) and len(other.note_ids)):
            return (self if len(self.note_ids) else other)._replace(sums=sums)
        order = np.append(self.order, other.order)
        is_ranked_again = np.isin(order & ~_FLAW_BITS, other.order & ~_FLAW_BITS, kind="sort")
        current = np.flatnonzero(~is_ranked_again | np.isin(order, other.order, kind="sort"))
        kept = current[best_examples(order[current])]
        notes = np.append(self.example_notes, other.example_notes)[kept]
        places = np.vstack([self.places, other.places]).take(kept, 0)
        has = self._in_notes() + other._in_notes()
        return Totals(sums, *_listed(has), order[kept], notes, places)

    def keys_with_lost_examples(
        self, keys: Renumbering, notes: Renumbering, later: "Totals"
    ) -> Integers:
        """Return the keys that had an example in a note that is gone, and lack it in `later`."""
        order = self._renumbered_order(keys)[notes.targets[self.example_notes] < 0]
        is_lost = np.append(later.order, -1)[later.order.searchsorted(order)] != order
        return np.asarray(order[is_lost & (order >= 0)] >> RANK_BITS)

    def _renumbered_order(self, keys: Renumbering) -> NDArray[np.int64]:
        """Return `order` with the keys' new numbers. It is negative for a key that is gone."""
        later = keys.targets[self.order >> RANK_BITS].astype(np.int64)
        return np.asarray(later << RANK_BITS | self.order & 2**RANK_BITS - 1)

    def _in_notes(self) -> csr_array:
        """Return which keys are in which notes, as a sparse matrix."""
        bounds = self.bounds.astype(np.int32 if len(self.note_ids) < 2**31 else np.int64)
        entries = np.ones(len(self.note_ids), dtype=bool), self.note_ids.view(np.int32), bounds
        return csr_array(entries, shape=(len(self.sums), _MOST_NOTES))


def _listed(in_notes: csr_array) -> tuple[NDArray[np.uint32], Integers]:
    """Return the `note_ids` and the `bounds` of a matrix of keys and notes."""
    in_notes.sort_indices()
    return in_notes.indices.astype(np.int32, copy=False).view(np.uint32), in_notes.indptr
