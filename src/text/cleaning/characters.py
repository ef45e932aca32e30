"""Repairs characters that look like others, or like nothing, and so split or respell a word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import pairwise

import ftfy
from ftfy.badness import is_bad
from ftfy.fixes import fix_c1_controls
from rapidfuzz.distance import Levenshtein

from medsyn.text.cleaning.edits import Edit, Rewrite, substitute

# A whole note, or a part of a long one that ends after a word. Aligning takes quadratic time.
_PASSAGE = re.compile(r".{1,20000}(?:\Z|[ \n])|.{20000}", re.DOTALL)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LONG_ASCII = re.compile(r"([\x00-\x7f]{8})[\x00-\x7f]+([\x00-\x7f]{8})")
# Opening with one set of characters lets `re` skip ahead quickly.
_ODD = re.compile(r"[^\t\n -~](?:(?<=\xad)[ \t]{0,9}\r?\n[ \t]{0,99}|(?<=\r)\r{0,8}\n)?")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_DECOMPOSED = re.compile(rf"\w{_ACCENT.pattern}{{1,8}}")
_LINE_ENDS = "\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"


def repair_encoding(text: str) -> Iterator[Edit]:
    """Yield the edits that repair mojibake: UTF-8 that was once read in a one-byte encoding.

    ftfy does the repair. It also respells stray controls, but those are left to `replace_odd`,
    since one of them ends a line.
    """
    for passage in _PASSAGE.finditer("" if text.isascii() else text):
        if _seems_garbled(passage[0]) and (fixed := ftfy.fix_encoding(passage[0])) != passage[0]:
            for start, end, new in _differences(passage[0], fixed):
                if new != fix_c1_controls(passage[0][start:end]):
                    yield Edit(passage.start() + start, passage.start() + end, new)


def ungarbled(text: str) -> str:
    """Return a text with its mojibake repaired, so that "Ã©" becomes "é"."""
    return text if text.isascii() else Rewrite(text, repair_encoding(text)).text


def _seems_garbled(text: str) -> bool:
    """Return whether ftfy sees a sign of mojibake in a text, without which it repairs nothing.

    Each sign lies close around a character that is not ASCII, so its slow search skips the rest.
    """
    return is_bad(_LONG_ASCII.sub(r"\1\2", text))


def _differences(old: str, new: str) -> Iterator[Edit]:
    """Yield the edits that turn a garbled text into its repaired form, one for each differing run.

    The two are aligned by their ASCII alone, since the "°" of "Â°" is but half of a character.
    """
    unlike = _NOT_ASCII.sub("\x80", old), _NOT_ASCII.sub("\x81", new)
    blocks = Levenshtein.editops(*unlike).as_matching_blocks()
    shared = [(0, 0, 0), *((block.a, block.b, block.size) for block in blocks)]
    for (old_at, new_at, size), (old_next, new_next, _) in pairwise(shared):
        yield Edit(old_at + size, old_next, new[new_at + size : new_next])


@lru_cache(maxsize=2**12)
def _plain_character(found: str) -> str:
    """Return the plain replacement for an unusual character, or the character if it needs none.

    Line ends become a line feed, odd spaces and controls a space, odd hyphens "-", and ligatures
    their letters. Invisible characters are dropped.
    """
    first = found[0]
    if first in _LINE_ENDS:
        return "\n"
    if (first := fix_c1_controls(first)) in "\u2010\u2011":
        return "-"
    if "\ufb00" <= first <= "\ufb06" or "\uff01" <= first <= "\uff5e":  # ligatures, full width
        return unicodedata.normalize("NFKC", first)
    if "\ufe00" <= first <= "\ufe0f":  # variation selectors
        return ""
    # Formatting, spaces, controls, surrogates, and private use, such as Word's bullets.
    kinds = {"Cf": "", "Zs": " ", "Cc": " ", "Cs": " ", "Co": " "}
    return kinds.get(unicodedata.category(first), first)


replace_odd = partial(substitute, _ODD, lambda match: _plain_character(match[0]))


def compose_accents(text: str) -> Iterable[Edit]:
    """Return the edits that make one character of each letter and its separate accents."""
    if text.isascii() or not _ACCENT.search(text):
        return ()
    return substitute(_DECOMPOSED, lambda match: unicodedata.normalize("NFC", match[0]), text)
