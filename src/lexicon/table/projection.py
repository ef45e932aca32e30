"""A linear map of the pretrained encoder's vectors, learned from vocabularies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.models.embeddings import PhraseVectors
from medsyn.support.arrays import Vectors, unit

_PROBE = [TermInput("shortness of breath", [])]
_SAME_VECTOR = 0.99


class Projection(NamedTuple):
    """Draws a concept's names together and its siblings apart, for the encoder that it fits."""

    matrix: Vectors
    """(features, features)"""
    probe: Vectors
    """(features,), that encoder's vector for one phrase. It knows the encoder under any name."""

    def embed(self, encoder: TermEncoder, terms: Sequence[TermInput]) -> PhraseVectors:
        """The terms' vectors, projected if this is the encoder that it fits."""
        usage, meaning = encoder(terms)
        if self.fits(encoder):
            meaning = meaning @ self.matrix  # apart, so that two copies are held and not three
            meaning = unit(meaning)
        return PhraseVectors(usage, meaning)

    def fits(self, encoder: TermEncoder) -> bool:
        vector = probe_of(encoder)
        return vector.shape == self.probe.shape and bool(vector @ self.probe > _SAME_VECTOR)


def probe_of(encoder: TermEncoder) -> Vectors:
    return np.asarray(encoder(_PROBE).meaning[0])
