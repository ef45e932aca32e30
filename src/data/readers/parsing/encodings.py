"""Detects the encoding of bytes for which none was named."""

import re

import chardet
import ftfy.bad_codecs  # noqa: F401 (it registers the codec)

from medsyn.support.errors import Setting, UserError

SAMPLE_BYTES = 2**18
WINDOWS = "sloppy-windows-1252"
"""ftfy's has a character for every byte, so that the cleaner can undo a misreading."""
NAME_IT = ("Name the encoding, as in ", Setting("data.encoding=cp1251"), ".")

_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_ANOTHER_ALPHABET = re.compile(
    rb"[\xc0-\xd6\xd8-\xf6\xf8-\xfe]{4}"  # accents alone, which is how Cyrillic or Greek comes out
    rb"|[a-z]{2}[\xb6\xb9\xbf][a-z\xe0-\xfe]"  # a sign such as "¿" inside a word, as with Polish
)


def encoding_of(sample: bytes) -> str:
    """Guess the encoding of some bytes: UTF-8 or UTF-16 if they are that, and else Windows-1252.

    chardet is given no choice among code pages: it takes one English note in twenty for Cyrillic.
    """
    # The line ends keep a last accent from passing for a character that was cut short.
    found = chardet.detect(
        sample + b"\n\n", max_bytes=SAMPLE_BYTES, include_encodings=_UNICODE, no_match_encoding=None
    )
    return "utf-8" if sample.isascii() else found["encoding"] or WINDOWS


def require_readable(location: str, sample: bytes, encoding: str) -> None:
    """Raise a `UserError` if bytes that were taken for Windows-1252 look like another code page,
    such as Cyrillic.
    """
    if encoding == WINDOWS and _ANOTHER_ALPHABET.search(sample):
        raise UserError(f"{location} is neither Unicode nor Windows-1252. ", *NAME_IT)


def is_known(encoding: str) -> bool:
    """Return whether Python knows a text encoding of this name."""
    try:
        "".encode(encoding)  # which refuses codecs such as base64
    except LookupError:
        return False
    return True
