"""A trie in arrays, which is walked from every place in a text at once."""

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
        """Build the trie from pairs of a sequence and its value, as arrays and a hash table."""
        symbols: dict[str, int] = defaultdict(count().__next__)
        children: dict[int, int] = defaultdict(count(1).__next__)
        values = {}
        for sequence, value in sequences:
            node = 0  # the root. An edge is its node in the high 32 bits, and its symbol in the low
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
        """Return each symbol's id in the trie, or `NOTHING` for one that no sequence has."""
        return np.fromiter(map(self._symbols.get, symbols, repeat(NOTHING)), np.int32)

    def search(self, opening: Integers, following: Integers) -> NDArray[np.int32]:
        """Find every occurrence of the trie's sequences in a text, the shortest first.

        Both arrays have a symbol id or `NOTHING` for each position: `opening` for where it would
        start a sequence, and `following` for inside one. The result is (3, occurrences): the value,
        the start and the end.
        """
        following, found = np.append(following, NOTHING), [np.empty((3, 0), dtype=np.int32)]
        starts = np.flatnonzero(opening != NOTHING)
        edges = opening[starts].astype(np.int64)
        while len(starts):
            length = len(found)
            nodes = self._edges(edges).astype(np.int64) + 1  # the root, where there is no such edge
            ends_here = np.flatnonzero(self._values[nodes] != NOTHING)
            hits = starts[ends_here]
            found.append(np.array([self._values[nodes[ends_here]], hits, hits + length], np.int32))
            symbols = following[starts + length]
            goes_on = np.flatnonzero(self._goes_on[nodes] & (symbols != NOTHING))
            starts, edges = starts[goes_on], nodes[goes_on] << 32 | symbols[goes_on]
        return np.hstack(found)
