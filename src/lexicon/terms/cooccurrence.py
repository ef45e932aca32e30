"""Where terms occur: in which notes and sentences, between which words, and beside each other."""

import zlib
from functools import lru_cache
from typing import NamedTuple

from scipy.sparse import csr_array

NEIGHBOUR_COLUMNS = 2**16


class Cooccurrence(NamedTuple):
    """Counts of each lemma's notes, sentences, neighbouring words and neighbouring terms."""

    notes: csr_array
    sentences: csr_array
    """These two are of a sample, if there is much text."""
    slots: csr_array
    """The neighbouring-word counts: the hashed word before it, and the one after it."""
    listed: csr_array
    """(lemmas, lemmas), as in "nausea and vomiting"."""
    bracketed: csr_array
    """(lemmas, lemmas), as in "dyspnea (shortness of breath)"."""
    adjacent: csr_array
    """(lemmas, lemmas), as in "Foley catheter"."""


@lru_cache(maxsize=2**18)
def neighbour_column(word: str) -> int:
    """Hash a word to the column that counts it as the word before a term.

    As the word after a term, its column is `NEIGHBOUR_COLUMNS` further. All numbers share one.
    """
    return zlib.crc32(b"0" if word.isdigit() else word.encode(errors="replace")) % NEIGHBOUR_COLUMNS
