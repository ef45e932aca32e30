"""A number for each row of the table of links, by which an update writes only those that differ.

Half of all senses link to a lemma that an update has judged, but most of their links stay the same.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.links.edges import Edges
from medsyn.support.arrays import Flags, Integers
from medsyn.support.records_file import UNREADABLE, save_array

_FILE = "links.npy"
_HASH_BITS = 40  # below the id of the link's source
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class LinkDigests:
    """The digests of a store's links. A link without one is simply written again."""

    def __init__(self, earlier: Path | None) -> None:
        """Load those in an earlier build's cache, if there are any that can be read."""
        self._added = list[NDArray[np.uint64]]()
        try:
            self._stored = np.load(earlier / _FILE) if earlier else np.empty(0, np.uint64)
        except UNREADABLE:
            self._stored = np.empty(0, np.uint64)

    def add(self, links: Edges, ranks: Integers, evidence: Sequence[str]) -> Flags:
        """Note some of the present links, and flag those that the earlier store lacks."""
        texts = np.array([zlib.crc32(text.encode()) if text else 0 for text in evidence])
        columns = ranks, links.targets, links.scores.view(np.uint64), links.flags, texts
        hashes = np.zeros(len(ranks), np.uint64)
        for column in (*columns, *links.trace.view(np.uint16).T):
            hashes = (hashes + column.astype(np.uint64)) * _MIXER
            hashes ^= hashes >> 32
        digests: NDArray[np.uint64] = links.sources.astype(np.uint64)
        digests <<= _HASH_BITS
        digests |= hashes >> (64 - _HASH_BITS)
        self._added.append(digests)
        if not len(self._stored):
            return np.ones(len(digests), dtype=bool)
        places = self._stored.searchsorted(digests)
        return np.asarray(self._stored.take(places, mode="clip") != digests)

    def forget(self, senses: Sequence[int]) -> None:
        """Drop the earlier digests of some senses' links, once all the present ones are added."""
        sources = (self._stored >> _HASH_BITS).view(np.int64)
        self._stored = self._stored[~np.isin(sources, senses)]

    def save(self, folder: Path) -> None:
        """Write the digests into a build's cache."""
        digests = np.concatenate([self._stored, *self._added])
        digests.sort()
        folder.mkdir(exist_ok=True)
        save_array(folder / _FILE, digests)
