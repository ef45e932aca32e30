"""A trie in arrays, which is walked from every place in a shard at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Integers
from medsyn.support.lookup import Lookup

NOTHING = -1


class Trie:
    """Sequences of symbols, each with a value. Of two equal sequences, the later holds."""

    def __init__(self, sequences: Iterable[tuple[Sequence[str], int]]) -> None:
        symbols: dict[str, int] = defaultdict(count().__next__)
        children: dict[int, int] = defaultdict(count(1).__next__)
        values = {}
        for sequence, value in sequences:
            node = 0
            for symbol in sequence:
                node = children[node << 32 | symbols[symbol]]
            values[node] = value
        self._symbols, edges = dict(symbols), np.fromiter(children, np.int64)
        self._edges = Lookup(edges)  # the place of an edge is 1 less than the node that it leads to
        self._values = np.full(len(edges) + 1, NOTHING, dtype=np.int32)
        self._values[list(values)] = list(values.values())
        self._goes_on = np.isin(np.arange(len(edges) + 1), edges >> 32)
        self._values[0], self._goes_on[0] = NOTHING, False

    def encode(self, symbols: Iterable[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self._symbols.get, symbols, repeat(NOTHING)), np.int32)

    def search(self, opening: Integers, following: Integers) -> NDArray[np.int32]:
        """(3, occurrences): the value, start and end of each, the shortest first.

        Both arrays have each place's symbol or `NOTHING`: at a sequence's start, and inside one.
        """
        following, found = np.append(following, NOTHING), [np.empty((3, 0), dtype=np.int32)]
        starts = np.flatnonzero(opening != NOTHING)
        edges = opening[starts].astype(np.int64)
        while len(starts):
            nodes, length = self._edges(edges).astype(np.int64) + 1, len(found)  # or the root
            ends_here = np.flatnonzero(self._values[nodes] != NOTHING)
            hits = starts[ends_here]
            found.append(np.array([self._values[nodes[ends_here]], hits, hits + length], np.int32))
            symbols = following[starts + length]
            goes_on = np.flatnonzero(self._goes_on[nodes] & (symbols != NOTHING))
            starts, edges = starts[goes_on], nodes[goes_on] << 32 | symbols[goes_on]
        return np.hstack(found)
