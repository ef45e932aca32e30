"""Where terms occur: in which notes and sentences, between which words, and beside each other."""

import zlib
from functools import lru_cache
from typing import NamedTuple

from scipy.sparse import csr_array

NEIGHBOUR_COLUMNS = 2**16


class Cooccurrence(NamedTuple):
    """Counts, with a row for each lemma."""

    notes: csr_array
    sentences: csr_array
    """These two are of a sample, if there is much text."""
    slots: csr_array
    """The hashed word before it, and the one after it."""
    listed: csr_array
    """(lemmas, lemmas), as in "nausea and vomiting"."""
    bracketed: csr_array
    """(lemmas, lemmas), as in "dyspnea (shortness of breath)"."""
    adjacent: csr_array
    """(lemmas, lemmas), as in "Foley catheter"."""


@lru_cache(maxsize=2**18)
def neighbour_column(word: str) -> int:
    """The column of a word before a term. After a term, it is `NEIGHBOUR_COLUMNS` further."""
    return zlib.crc32(b"0" if word.isdigit() else word.encode(errors="replace")) % NEIGHBOUR_COLUMNS
