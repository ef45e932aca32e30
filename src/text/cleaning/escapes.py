"""Escapes that an interface or a database left in the text."""

import re
from collections.abc import Iterable

import ftfy

from medsyn.text.cleaning.edits import Edit, replacing

_HL7 = re.compile(
    r"\\(?:(?P<sign>[FSTREHN])|X(?P<hex>(?:[0-9A-Fa-f]{2}){1,200})"
    r"|\.(?P<command>(?i:br|sp|ce|sk|in|ti|fi|nf)) ?[+-]?\d{0,3})\\"
)
_SIGNS = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "H": "", "N": ""}
_COMMANDS = {"br": "\n", "sp": "\n\n", "ce": "\n", "sk": " "}

_BACKSLASH = re.compile(
    r"(?P<end>\\{1,2}r\\{1,2}n|_x000D_(?:_x000A_|\n)?|_x000A_)"  # the last two are Excel's
    r"""|\\{1,2}(?:u(?P<code>[0-9A-Fa-f]{4})|(?P<letter>[nrt])|(?P<quote>["']))"""
)


def _hl7(match: re.Match[str]) -> str:
    if match["hex"]:
        return ftfy.fix_encoding(bytes.fromhex(match["hex"]).decode("latin-1"))
    return _SIGNS[match["sign"]] if match["sign"] else _COMMANDS.get(match["command"].lower(), "")


def hl7(text: str) -> Iterable[Edit]:
    """In RTF, such a sequence can be two control words, unless its own backslashes are escaped."""
    return () if "{\\rtf" in text else replacing(_HL7, _hl7)(text)


def backslashes(text: str) -> Iterable[Edit]:
    r"""In a note with real line breaks, "pain\nausea" has a slash the wrong way round."""
    has_breaks = "\n" in text.strip()

    def unescaped(match: re.Match[str]) -> str:
        if match["code"]:
            return chr(int(match["code"], 16))
        if has_breaks and match["letter"] and text[match.end() : match.end() + 1].islower():
            return match[0]
        return match["quote"] or ("\t" if match["letter"] == "t" else "\n")

    return replacing(_BACKSLASH, unescaped)(text)
