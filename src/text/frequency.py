"""How common a word is in general text, from wordfreq's lists."""

from functools import lru_cache

_LANGUAGES = ("en", "es")


@lru_cache(maxsize=2**14)
def frequency(word: str) -> float:
    """Return how common a word is in general English or Spanish, on the Zipf scale.

    That is the logarithm of its count in a billion words, or 0 if it is unlisted.
    """
    from wordfreq import zipf_frequency  # slow to import

    return max(zipf_frequency(word, language) for language in _LANGUAGES)
