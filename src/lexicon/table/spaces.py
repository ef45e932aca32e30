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
    """Each is (lemmas, features). The last four are zero for an unseen phrase."""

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
        """(all features, fewer), the main axes of the `frequent` rows in all spaces together."""
        blocks = map(self._side_by_side, in_blocks(frequent))
        scatter = sum(each.T @ each for each in blocks)
        return np.asarray(np.linalg.eigh(scatter)[1][:, -_JOINED_DIM:])

    def joined(self, axes: Vectors) -> QuantisedVectors:
        """(lemmas, fewer), along `axes`."""
        return QuantisedVectors.made_by(
            lambda rows: self._side_by_side(rows) @ axes, len(self.meaning)
        )

    def take(self, rows: Rows) -> "Spaces":
        return Spaces(*(each.take(rows) for each in self))

    def _side_by_side(self, rows: Integers) -> Vectors:
        weighted = zip(_WEIGHTS, self[:-1], strict=True)
        return np.hstack([weight * each[rows] for weight, each in weighted])


def word_vectors(lemmas: Lemmas, vectors: QuantisedVectors) -> Vectors:
    """(lemmas, features), which sum to a context. Common words count less, and phrases nothing."""
    rarity = (
        np.log((lemmas.notes.max() + 2) / (lemmas.notes + 1), dtype=np.float32) * lemmas.is_word
    )
    centred = vectors[:]
    centred -= vectors.mean(lemmas.frequent)
    return np.asarray(np.multiply(centred, rarity[:, None], out=centred))


def in_blocks(rows: Rows) -> list[Rows]:
    """Few enough at a time that their vectors can be copied."""
    return np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS)
