"""The vector spaces in which lemmas are compared."""

from typing import NamedTuple

import numpy as np

from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.support.arrays import Integers, Vectors

_JOINED_DIM = 256
_WEIGHTS = (1, 0.4, 0.6, 0.5, 0.2)  # stored axes and the "joined" features depend on them
_BLOCK_ROWS = 2**12


class Spaces(NamedTuple):
    """Six vectors for each lemma. The last four are its contexts, and zero if no note has it."""

    meaning: QuantisedVectors
    """The pretrained encoder's, after the judge's projection."""
    usage: QuantisedVectors
    """From the encoder that was trained on the notes."""
    slots: QuantisedVectors
    """Of the words directly before and after it."""
    sentences: QuantisedVectors
    """Of the other words in its sentences."""
    topics: QuantisedVectors
    """Of the words in its notes."""
    expected: QuantisedVectors
    """The `meaning` that its contexts suggest. It is not among the joined spaces."""

    def axes(self, frequent: Rows) -> Vectors:
        """Fit the principal axes that reduce the concatenated spaces to the joined space."""
        blocks = map(self._side_by_side, in_blocks(frequent))
        scatter = sum(each.T @ each for each in blocks)
        return np.asarray(np.linalg.eigh(scatter)[1][:, -_JOINED_DIM:])

    def joined(self, axes: Vectors) -> QuantisedVectors:
        """Return each lemma's vector in the joined space: its spaces concatenated and projected."""
        return QuantisedVectors.made_by(
            lambda rows: self._side_by_side(rows) @ axes, len(self.meaning)
        )

    def take(self, rows: Rows) -> "Spaces":
        """Return a copy of some lemmas' rows in every space."""
        return Spaces(*(each.take(rows) for each in self))

    def with_rows(self, rows: Rows, new: "Spaces") -> "Spaces":
        """Return a view of the spaces in which some rows are replaced or appended."""
        return Spaces._make(old.with_rows(rows, part) for old, part in zip(self, new, strict=True))

    def in_memory(self) -> "Spaces":
        """Return the spaces as plain arrays, which are quicker to read than a patched view."""
        return Spaces._make(QuantisedVectors(each.records[:]) for each in self)

    def without_contexts(self, meaning: QuantisedVectors, usage: QuantisedVectors) -> "Spaces":
        """Return spaces of these widths for phrases that have vectors but only zero contexts."""
        zeros = (np.zeros((len(meaning), each.shape[1]), np.float32) for each in self[2:])
        return Spaces(meaning, usage, *map(QuantisedVectors.of, zeros))

    def _side_by_side(self, rows: Integers) -> Vectors:
        """Concatenate some rows' vectors from all spaces but `expected`, each with its weight."""
        weighted = zip(_WEIGHTS, self[:-1], strict=True)
        return np.hstack([weight * each[rows] for weight, each in weighted])


def word_vectors(lemmas: Lemmas, vectors: QuantisedVectors) -> tuple[Rows, Vectors]:
    """Return the centred, rarity-weighted word vectors that are summed to describe a context.

    They are (words, features), and come after those words' rows. Common words count less.
    """
    rarity = np.log((lemmas.notes.max() + 2) / (lemmas.notes + 1), dtype=np.float32)
    found = vectors[rows := np.flatnonzero(lemmas.is_word)]
    found -= vectors.mean(lemmas.frequent)
    found *= rarity[rows, None]
    return rows, found


def in_blocks(rows: Rows) -> list[Rows]:
    """Split rows into blocks of a few thousand, so that one block's vectors can be copied."""
    return np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS)
