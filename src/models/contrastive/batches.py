"""Batches of pairs of names, in which a concept meets its siblings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.data.corpus.loader import Loader

_SIBLINGS = 4
_MAX_PAIRS = 6  # of one concept in an epoch, so that those with many names do not take it over


class NameBatch(NamedTuple):
    """Names in pairs of synonyms, with the concept of each."""

    names: list[str]
    concepts: list[int]
    """The synset of each name."""

    @property
    def size(self) -> int:
        """The number of names in the batch."""
        return len(self.names)


class NameLoader(Loader[NameBatch]):
    """Pairs each concept's names anew in each epoch.

    Neighbours in `synsets` come in short runs, since random concepts are too easily told apart.
    """

    def __init__(self, synsets: Sequence[Sequence[str]], batch_pairs: int, seed: int) -> None:
        """List the pairs of an epoch: one for every two names of a concept, up to a limit."""
        self._synsets, self._batch_pairs, self._seed = synsets, batch_pairs, seed
        self._pairs = [
            (concept, 2 * turn)
            for turn in range(_MAX_PAIRS)
            for concept, names in enumerate(synsets)
            if len(names) > 2 * turn
        ]

    def __len__(self) -> int:
        """Return the number of batches in an epoch."""
        return -(-len(self._pairs) // self._batch_pairs)

    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[NameBatch]:
        """Yield an epoch's batches of synonym pairs, with sibling concepts kept in short runs."""
        rng = np.random.default_rng([self._seed, epoch])
        runs = (np.arange(len(self._pairs)) + rng.integers(_SIBLINGS)) // _SIBLINGS
        order = np.argsort(rng.permutation(len(runs) + 1)[runs], kind="stable")
        shuffled = [[names[i] for i in rng.permutation(len(names))] for names in self._synsets]
        for first in range(0, len(order), self._batch_pairs)[start::stride]:
            pairs = [self._pairs[index] for index in order[first : first + self._batch_pairs]]
            places = [(concept, place + step) for concept, place in pairs for step in (0, 1)]
            names = [shuffled[concept][place % len(shuffled[concept])] for concept, place in places]
            yield NameBatch(names, [concept for concept, _ in places])
