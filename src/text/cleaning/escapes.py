"""Escapes that an interface or a database left in the text."""

import re
from collections.abc import Iterable

import ftfy

from medsyn.text.cleaning.edits import Edit, replacing
from medsyn.text.cleaning.wraps import first_word
from medsyn.text.frequency import frequency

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
_COMMON = 3  # on the Zipf scale
_IN_JSON, _CRLF = re.compile(r'\\([\\"/rnt])'), re.compile(r"\\r\\n")


def _hl7(match: re.Match[str]) -> str:
    if match["hex"]:
        return ftfy.fix_encoding(bytes.fromhex(match["hex"]).decode("latin-1"))
    return _SIGNS[match["sign"]] if match["sign"] else _COMMANDS.get(match["command"].lower(), "")


def hl7(text: str) -> Iterable[Edit]:
    """In RTF, such a sequence can be two control words, unless its own backslashes are escaped."""
    is_rtf = "{\\rtf" in text
    return replacing(_HL7, lambda match: match[0] if is_rtf and match["sign"] else _hl7(match))(
        text
    )


def around_rtf(text: str) -> Iterable[Edit]:
    r"""RTF that went through JSON: it would read "\r\nChest" as two control words."""
    if r"{\\rtf" in text:
        return replacing(_IN_JSON, lambda match: match[1] if match[1] in '\\"/' else "\n")(text)
    return replacing(_CRLF, lambda _: "\n")(text) if r"{\rtf" in text else ()


def backslashes(text: str) -> Iterable[Edit]:
    r"""A slash the wrong way round, as in "pain\nausea", stays."""
    if "\\" not in text and "_x000" not in text:
        return ()
    is_escaped = not all(map(_starts_a_word, _BACKSLASH.finditer(text)))

    def unescaped(match: re.Match[str]) -> str:
        if match["code"]:
            return chr(int(match["code"], 16))
        # Among other escapes, "\near" is a line that starts with "ear".
        if _starts_a_word(match) and not (is_escaped and frequency(_rest(match)) >= _COMMON):
            return match[0]
        return match["quote"] or ("\t" if match["letter"] == "t" else "\n")

    return replacing(_BACKSLASH, unescaped)(text)


def _rest(match: re.Match[str]) -> str:
    rest = first_word(match.string[match.end() : match.end() + 40]) if match["letter"] else ""
    return rest if rest.islower() else ""


def _starts_a_word(match: re.Match[str]) -> bool:
    rest = _rest(match)
    return bool(rest) and frequency(match["letter"] + rest) > frequency(rest)
