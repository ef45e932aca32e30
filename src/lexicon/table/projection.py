"""A linear map of the pretrained encoder's vectors, learned from vocabularies."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import Vectors, unit
from medsyn.support.progress import progress

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

_SAME_VECTOR = 0.99
_TERMS_FOR_A_WORKER = 256


class Projection(NamedTuple):
    """Draws a concept's names together and its siblings apart, for the encoder that it fits."""

    matrix: Vectors
    """(features, features)"""
    probe: Vectors
    """(features,), that encoder's vector for one phrase. It knows the encoder under any name."""

    def embed(
        self,
        encoder: TermEncoder,
        terms: Sequence[TermInput],
        is_fitted: bool | None = None,
        workers: "Workers | None" = None,
    ) -> tuple[QuantisedVectors, QuantisedVectors]:
        """Return the terms' vectors of meaning and of usage, in the order of the terms.

        The meaning is projected if this projection was fitted to that encoder. It finds that out,
        unless `is_fitted` says so. `workers` are for an encoder that threads can share.
        """
        by_length = np.argsort([len(term.text) for term in terms], kind="stable")  # less padding
        is_fitted = self.fits(encoder) if is_fitted is None else is_fitted

        def embed_block(block: Rows) -> tuple[QuantisedVectors, QuantisedVectors]:
            """Return the vectors of the terms with some numbers."""
            usage, meaning = encoder([terms[at] for at in block])
            meaning = unit(meaning @ self.matrix) if is_fitted else meaning
            return QuantisedVectors.of(meaning), QuantisedVectors.of(usage)

        if workers:
            blocks = np.array_split(by_length, 1 + len(terms) // _TERMS_FOR_A_WORKER)
            results = workers.map(embed_block, blocks, "Embedding", len(blocks))
        else:
            results = map(embed_block, progress(in_blocks(by_length), "Embedding", "parts"))
        meanings, usages = zip(*results, strict=True)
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
