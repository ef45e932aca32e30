"""Documents that a message carries as base64. One that only has an address is never fetched."""

import base64
import re

from medsyn.data.readers.parsing.text_file import encoding_of
from medsyn.support.errors import UserError

_TEXT_TYPES = ("plain", "html", "rtf", "text")


def preference(media_type: str) -> int | None:
    """The lower, the better. None for what is no text, such as a PDF or coded XML."""
    kind = media_type.partition(";")[0].lower()
    if "xml" in kind and "html" not in kind:
        return None
    return next((rank for rank, name in enumerate(_TEXT_TYPES) if name in kind), None)


def decoded(location: str, data: str, media_type: str) -> str:
    charset = re.search(r"""charset=["']?([\w-]+)""", media_type, re.IGNORECASE)
    try:
        letters = "".join(data.split()).rstrip("=")
        content = base64.b64decode(letters + "=" * (-len(letters) % 4), "-_", validate=True)
        return content.decode(encoding_of(content, charset[1] if charset else None), "replace")
    except (ValueError, LookupError):
        raise UserError(
            f"{location}: an attachment is not base64 in a known charset. Export it again."
        ) from None
