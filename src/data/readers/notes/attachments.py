"""Documents that a message carries as base64. One that only has an address is never fetched."""

import base64
import re
import zlib

from medsyn.data.readers.parsing.encodings import encoding_of, require_readable
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, too_long
from medsyn.support.errors import UserError

_TEXT_TYPES = ("plain", "html", "rtf", "text")
_WINDOW_BITS = {"DF": -zlib.MAX_WBITS, "ZL": zlib.MAX_WBITS, "GZ": zlib.MAX_WBITS + 16}
_MOST_BYTES = 4 * MAX_NOTE_CHARACTERS
WITHOUT_TEXT = "note(s) whose text is only an address, or a PDF or other file"


def plainness_rank(media_type: str) -> int | None:
    """Rank a media type by how plain its text is, lowest for plain text, or return None for a PDF,
    coded XML or the like.
    """
    kind = media_type.partition(";")[0].lower()
    if "xml" in kind and "html" not in kind:
        return None
    return next((rank for rank, name in enumerate(_TEXT_TYPES) if name in kind), None)


def decode_text(location: str, data: str, media_type: str, compression: str | None = None) -> str:
    """Decode a base64 attachment to text, decompressing it if C-CDA's `compression` code says so,
    or raise a `UserError`.
    """
    charset = re.search(r"""charset=["']?([\w-]+)""", media_type, re.IGNORECASE)
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
        if compression:
            unpacker = zlib.decompressobj(_WINDOW_BITS[compression])
            content = unpacker.decompress(content, _MOST_BYTES)
            if unpacker.unconsumed_tail:
                raise too_long(location)
        encoding = charset[1] if charset else encoding_of(content)
        require_readable(location, content, encoding)
        return content.decode(encoding)
    except (ValueError, LookupError, zlib.error):
        raise UserError(
            f"{location}: an attachment is not base64, or not in the charset and compression "
            "that it names. Export it again."
        ) from None
