"""How common a word is in general text, from wordfreq's lists."""

import gzip
import re
from bisect import bisect
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgpack

_PLAIN_WORD = re.compile("[a-z]+")  # which wordfreq looks up as it is
_ZIPF_0 = 900  # in centibels below a frequency of 1
_BYTES_AT_ONCE = 2**16


@lru_cache(maxsize=2**14)
def frequency(word: str) -> float:
    """Return how common a word is in general English or Spanish, on the Zipf scale.

    That is the logarithm of its count in a billion words, or 0 if it is unlisted.
    """
    from wordfreq import zipf_frequency  # slow to import

    return max(english_frequency(word), zipf_frequency(word, "es"))


@lru_cache(maxsize=2**14)
def english_frequency(word: str) -> float:
    """Return how common a word is in general English alone, on the Zipf scale."""
    from wordfreq import zipf_frequency  # slow to import

    return zipf_frequency(word, "en")


@lru_cache(maxsize=2**14)
def spot_frequency(word: str, language: str, least: float = 0) -> float:
    """Return a word's Zipf frequency in "en" or "es" as wordfreq does, for a caller with few words.

    It searches the list's bytes. That takes a millisecond a word, where importing wordfreq and
    making its dictionaries takes half a second. A frequency under `least` may come out as 0, since
    the rarer words are then not read.
    """
    if not _PLAIN_WORD.fullmatch(word):
        from wordfreq import zipf_frequency  # slow to import

        return zipf_frequency(word, language)
    content, starts = _packed_list(language, least)
    packed, end = msgpack.packb(word), starts[0]
    while (
        at := content.find(packed, end, starts[-1])
    ) >= 0:  # perhaps within a word that has an accent
        centibels = bisect(starts, at) - 1
        if word in msgpack.unpackb(content[starts[centibels] : (end := starts[centibels + 1])]):
            return (_ZIPF_0 - centibels) / 100
    return 0.0


@cache
def _packed_list(language: str, least: float) -> tuple[bytearray, list[int]]:
    """Return a language's bins of words down to `least`, with where each starts and the last ends.

    wordfreq's format is cBpack: a header, and then a bin for each centibel below a frequency of 1.
    """
    package = find_spec("wordfreq")  # which does not import it
    assert package
    path = Path(str(package.origin)).with_name("data") / f"large_{language}.msgpack.gz"
    unpacker, content, ends = msgpack.Unpacker(), bytearray(), list[int]()
    with gzip.open(path) as file:
        while len(ends) - 1 <= _ZIPF_0 - 100 * least and (more := file.read(_BYTES_AT_ONCE)):
            unpacker.feed(more)
            if not content:
                unpacker.read_array_header()
            content += more
            with suppress(msgpack.OutOfData):
                while True:
                    unpacker.skip()
                    ends.append(unpacker.tell())
    return content, ends
