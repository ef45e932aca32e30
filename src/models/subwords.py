"""A word as its hashed character n-grams, as in fastText, and its weight in a phrase."""

import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

HALF_WEIGHT_FREQUENCY = 1e-3  # smooth inverse frequency, after Arora et al. 2017
_GRAM_SIZES = (3, 4, 5)
_WHOLE_WORD_REPEATS = 3
_LONGEST_WORD = 40


@lru_cache(maxsize=2**18)
def gram_hashes(word: str) -> NDArray[np.int64]:
    """Return the hashes of a word's character 3- to 5-grams, and three of the whole word."""
    padded = f"<{word[:_LONGEST_WORD]}>"
    grams = [padded[i : i + n] for n in _GRAM_SIZES for i in range(len(padded) - n + 1)]
    grams += [f"{repeat} {word}" for repeat in range(_WHOLE_WORD_REPEATS)]
    return np.array([zlib.crc32(gram.encode()) for gram in grams], dtype=np.int64)
