"""Decodes the escapes that an interface or a database left in a note's text."""

import re
from collections.abc import Iterable

import ftfy

from medsyn.text.cleaning.edits import Edit, substitute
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


def _decode_hl7(match: re.Match[str]) -> str:
    r"""Return the text that one HL7 escape stands for, such as a line break for "\.br\"."""
    if match["hex"]:
        return ftfy.fix_encoding(bytes.fromhex(match["hex"]).decode("latin-1"))
    return _SIGNS[match["sign"]] if match["sign"] else _COMMANDS.get(match["command"].lower(), "")


def unescape_hl7(text: str) -> Iterable[Edit]:
    """Return the edits that decode the HL7 escape sequences in a text.

    In a text with RTF, one-letter sequences stay, since one of them can be two control words.
    """
    is_rtf = "{\\rtf" in text
    return substitute(_HL7, lambda m: m[0] if is_rtf and m["sign"] else _decode_hl7(m), text)


def unescape_rtf_in_json(text: str) -> Iterable[Edit]:
    r"""Return the edits that undo JSON's backslash escapes in a text that holds RTF.

    The RTF reader would take "\r\nChest" for two control words.
    """
    if r"{\\rtf" in text:
        return substitute(_IN_JSON, lambda match: match[1] if match[1] in '\\"/' else "\n", text)
    return substitute(_CRLF, lambda _: "\n", text) if r"{\rtf" in text else ()


def unescape_backslashes(text: str) -> Iterable[Edit]:
    r"""Return the edits that decode escapes such as "\n", "\u00e9" and Excel's "_x000D_".

    A slash the wrong way round, as in "pain\nausea", stays.
    """
    if "\\" not in text and "_x000" not in text:
        return ()
    is_escaped = not all(map(_starts_a_word, _BACKSLASH.finditer(text)))

    def decode(match: re.Match[str]) -> str:
        """Return the character that one escape stands for, or the match if it is no escape."""
        if match["code"]:
            return chr(int(match["code"], 16))
        # Among other escapes, "\near" is a line that starts with "ear".
        if _starts_a_word(match) and not (is_escaped and frequency(_word_after(match)) >= _COMMON):
            return match[0]
        return match["quote"] or ("\t" if match["letter"] == "t" else "\n")

    return substitute(_BACKSLASH, decode, text)


def _word_after(match: re.Match[str]) -> str:
    r"""Return the lower-case word right after an escape such as "\n", or "" if there is none."""
    rest = first_word(match.string[match.end() : match.end() + 40]) if match["letter"] else ""
    return rest if rest.islower() else ""


def _starts_a_word(match: re.Match[str]) -> bool:
    r"""Return whether a seeming escape's letter is really the start of a word, as in "\nausea".

    It is if the word is commoner with that letter than without it.
    """
    rest = _word_after(match)
    return bool(rest) and frequency(match["letter"] + rest) > frequency(rest)
