"""Characters that look like others, or like nothing, and so split or respell a word."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import ftfy
from ftfy.fixes import fix_c1_controls

from medsyn.text.cleaning.edits import Edit, Rewrite, replacing

_NOT_ASCII = re.compile(r"[^\x00-\x7f]{2,200}")
_LEAD_BYTE = re.compile(r"[\xc2-\xf0][^\xc0-\xff]")  # without one, ftfy would try rarer codes
_ODD = re.compile(r"\xad[ \t]{0,9}\r?\n[ \t]{0,99}|\r{1,9}\n|[^\t\n -~]")
_DECOMPOSED = re.compile(r"\w[\u0300-\u036f]{1,8}")
_LINE_ENDS = "\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"


def garbled(text: str) -> Iterator[Edit]:
    """UTF-8 that was once read as Windows-1252. ftfy tells that from the characters around."""
    for run in _NOT_ASCII.finditer("" if text.isascii() else text):
        before, after = text[max(0, run.start() - 1) : run.start()], text[run.end() : run.end() + 1]
        if _LEAD_BYTE.search(run[0]) and (fixed := _fixed(before, run[0], after)) != run[0]:
            yield Edit(*run.span(), fixed)


def ungarbled(text: str) -> str:
    return text if text.isascii() else Rewrite(text, garbled(text)).text


@lru_cache(maxsize=2**12)
def _fixed(before: str, run: str, after: str) -> str:
    return ftfy.fix_encoding(before + run + after).removeprefix(before).removesuffix(after)


@lru_cache(maxsize=2**12)
def _plain(found: str) -> str:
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


odd = replacing(_ODD, lambda match: _plain(match[0]))
decomposed = replacing(_DECOMPOSED, lambda match: unicodedata.normalize("NFC", match[0]))
