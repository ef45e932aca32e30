"""A linear map of the pretrained encoder's vectors, learned from vocabularies."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import Vectors, unit
from medsyn.support.progress import progress

_SAME_VECTOR = 0.99


class Projection(NamedTuple):
    """Draws a concept's names together and its siblings apart, for the encoder that it fits."""

    matrix: Vectors
    """(features, features)"""
    probe: Vectors
    """(features,), that encoder's vector for one phrase. It knows the encoder under any name."""

    def embed(
        self, encoder: TermEncoder, terms: Sequence[TermInput], is_fitted: bool | None = None
    ) -> tuple[QuantisedVectors, QuantisedVectors]:
        """Return the terms' vectors of meaning and of usage, in the order of the terms.

        The meaning is projected if this projection was fitted to that encoder. It finds that out,
        unless `is_fitted` says so.
        """
        by_length = np.argsort([len(term.text) for term in terms], kind="stable")  # less padding
        is_fitted = self.fits(encoder) if is_fitted is None else is_fitted
        meanings, usages = [], []
        for block in progress(in_blocks(by_length), "Embedding", "parts"):
            usage, meaning = encoder([terms[at] for at in block])
            meanings.append(
                QuantisedVectors.of(unit(meaning @ self.matrix) if is_fitted else meaning)
            )
            usages.append(QuantisedVectors.of(usage))
        order = np.argsort(by_length)
        return QuantisedVectors.joined(meanings).take(order), QuantisedVectors.joined(usages).take(
            order
        )

    def meaning_by(self, encoder: TermEncoder) -> Callable[[Sequence[str]], Vectors]:
        """Return a function that gives texts their projected vectors of meaning, with `encoder`."""
        return lambda texts: self.embed(encoder, list(map(TermInput, texts)))[0][:]

    def fits(self, encoder: TermEncoder) -> bool:
        """Return whether this projection was fitted to the given encoder, by its probe vector."""
        vector = encoder.probe
        return vector.shape == self.probe.shape and bool(vector @ self.probe > _SAME_VECTOR)
