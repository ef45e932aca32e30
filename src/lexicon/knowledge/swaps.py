"""Counts how often swapping one word of a vocabulary's name for another keeps its concept."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from medsyn.lexicon.knowledge.records import Swap, Swaps
from medsyn.lexicon.terms.bags import word_hash
from medsyn.text.words import Phrase

_MAX_WORDS = 5
_MAX_SLOTS = 6_000_000  # bounds memory for a vocabulary of UMLS's size
_MAX_FILLERS = 30  # a frame such as "... syndrome" takes any word, and so says nothing


class SwapCounter:
    """Counts the pairs of names in a vocabulary that differ in one word.

    A name less one word is a frame, and that word is its filler. Only the notes' `words` count as
    fillers.
    """

    def __init__(self, words: Iterable[str]) -> None:
        """Number the notes' words, whose swaps are to be counted, and start with no names."""
        self._words = sorted({"", *words})
        self._ids = {word: index for index, word in enumerate(self._words)}
        self._fillers, self._frames, self._concepts = array("i"), array("q"), array("q")

    def add(self, words: Phrase, bag: int, concept: int) -> None:
        """Record a vocabulary's name once whole and once for each word left out, with its concept.

        Names that differ in one word then share a record's hash. `bag` is the hash of the words,
        salted for the vocabulary, and `concept` is the concept's hash.
        """
        if len(words) <= _MAX_WORDS and len(self._fillers) < _MAX_SLOTS:
            for word in ("", *words) if len(words) > 1 else ("",):
                if word in self._ids:
                    self._fillers.append(self._ids[word])
                    self._frames.append(bag - word_hash(word) if word else bag)
                    self._concepts.append(concept)

    def finish(self) -> Swaps:
        """Count for each word pair how often swapping them keeps or changes a name's concept."""
        frames = np.asarray(self._frames)
        in_frame = self._incidence(frames)
        in_frame = in_frame[:, in_frame.sum(axis=0) <= _MAX_FILLERS]
        in_concept = self._incidence(frames ^ np.asarray(self._concepts))
        same = triu(in_concept @ in_concept.T, 1, "csr")
        both = triu(in_frame @ in_frame.T, 1, "csr").maximum(same).tocoo()
        kept = same[both.row, both.col] if both.nnz else []
        return {
            (self._words[first], self._words[second]): Swap(int(alike), int(total - alike))
            for first, second, alike, total in zip(both.row, both.col, kept, both.data, strict=True)
            if alike or total > 1
        }

    def _incidence(self, keys: NDArray[np.int64]) -> csr_array:
        """Build a sparse 0/1 matrix of which words occurred with which of the distinct keys."""
        distinct, columns = np.unique(keys, return_inverse=True)
        entries = np.ones(len(keys), dtype=np.int32), (np.asarray(self._fillers), columns)
        return csr_array(entries, shape=(len(self._words), len(distinct))).sign()
