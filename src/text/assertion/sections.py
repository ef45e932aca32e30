"""Divides a note into sections by their headings."""

import re
from bisect import bisect_right
from typing import NamedTuple

from medsyn.text.assertion.cues import HISTORICAL, KIN, NONE, OTHER_PERSON, Attributes

_SPELLINGS = {
    "chief complaint": r"chief complaints?|cc|presenting complaint|reason for (?:visit|admission)",
    "history of present illness": r"history of (?:the )?present\w* (?:illness|complaint)|hp[ic]",
    "past medical history": (
        r"(?:past|previous|prior|significant)? ?medical (?:and surgical )?(?:history|hx)"
        r"|past (?:history|hx|illnesses)|pmhx?|phx"
    ),
    "past surgical history": r"(?:past |previous )?surgical (?:history|hx)|pshx?|prior surgeries",
    "family history": (
        r"(?:\w+ )?fam(?:ily)?(?: medical| and social|/social)? (?:history|hx)(?: of)?|fm?hx?"
    ),
    "social history": r"(?:personal and |psycho)?social (?:history|hx)|shx?",
    "review of systems": r"review of systems|systems review|ros",
    "medications": r"(?:current |home |discharge |admission )?(?:medications?|meds)",
    "allergies": r"(?:drug |medication )?allergies",
    "physical examination": r"(?:physical )?exam(?:ination)?|o/e|objective",
    "laboratory": r"lab(?:oratory|s)(?: data| results| studies)?",
    "findings": r"findings",
    "assessment and plan": r"(?:assessment|impression) ?(?:and|&|/) ?plan|a[/&]p",
    "assessment": r"assessment|impression|imp",
    "plan": r"plan|recommendations?",
    "hospital course": r"(?:brief )?hospital course",
    "instructions": r"(?:discharge |patient )?instructions",
}
_ATTRIBUTES = {
    "past medical history": HISTORICAL,
    "past surgical history": HISTORICAL,
    "family history": OTHER_PERSON | HISTORICAL,
}
_NAMES = list(_SPELLINGS)
_KNOWN = re.compile("|".join(f"({each})" for each in _SPELLINGS.values()))
_ENDS_A_HEADING = re.compile(
    r"(?:.* )?(?:diagnos[ei]s|dx|problems?|list|course|history|vitals|signs|procedures?|results"
    r"|imaging|disposition|summary|indications?|data|studies|habits|discussion|subjective)"
)
_WORDS = r"[A-Za-z][A-Za-z/&'-]{0,24}(?: [A-Za-z/&'-]{1,24}){0,5}"
# At a line's start or after a sentence, with a colon; or on a line of its own, without a stop.
_HEADING = re.compile(
    rf"(?:^[ \t#*]{{0,9}}|[.,] {{0,3}})(?P<inline>{_WORDS})(?: \([^()\n]{{1,30}}\))? ?:(?!\d)"
    rf"|^[ \t#*]{{0,9}}(?:\d\d?[.)] )?(?P<alone>{_WORDS})[ \t*]{{0,9}}$",
    re.MULTILINE,
)
_EMPTY_LINE, _WORD = re.compile(r"\n[ \t]{0,99}\n"), re.compile(r"\w+")
_SHORTEST_ALONE, _LONGEST_FIELD = 4, 60


class Section(NamedTuple):
    """A section of a note: its name, and the attributes that it gives to the mentions in it."""

    name: str = ""
    """A usual section's own name, or else its heading in small letters."""
    attributes: Attributes = NONE
    """Those that it gives to every mention."""


class Sections:
    """The sections of one note, which can be looked up by character offset."""

    def __init__(self, text: str) -> None:
        """Find a note's headings, and record where each section starts and what it implies.

        A history section makes its mentions historical, or a relative's. If its text starts on the
        heading's line, that holds only to the end of the paragraph.
        """
        self._starts, self._sections = [0], [Section()]
        self._expires = len(text)
        paragraph_ends = [*(each.end() for each in _EMPTY_LINE.finditer(text)), len(text)]
        for heading in _HEADING.finditer(text):
            start = heading.start(heading.lastgroup or 0)
            self._end_attributes_before(start)
            if name := self._section_name(heading, start):
                self._start_section(start, Section(name, _ATTRIBUTES.get(name, NONE)))
                # Notes often go on without a heading after a line of history.
                is_inline = text[heading.end() : heading.end() + 9].partition("\n")[0].strip()
                word = _WORD.search(text, heading.end())
                is_spaced = _EMPTY_LINE.match(text, heading.end())
                is_brief = is_inline or (name == "family history" and not is_spaced)
                after = bisect_right(paragraph_ends, word.start()) if word and is_brief else -1
                self._expires = paragraph_ends[after]
        self._end_attributes_before(len(text) - 1)

    def at(self, offset: int) -> Section:
        """Return the section that contains a character offset of the note."""
        return self._sections[bisect_right(self._starts, offset) - 1]

    def _section_name(self, heading: re.Match[str], start: int) -> str | None:
        """Return the name of the section that a possible heading opens, or None if it opens none.

        A field inside a section, such as "Mother:" or "Lungs:", opens none.
        """
        written = heading["inline"] or heading["alone"]
        if known := _KNOWN.fullmatch(title := written.lower()):
            is_too_short = heading["alone"] and len(title) < _SHORTEST_ALONE and title != "pmh"
            return None if is_too_short else _NAMES[(known.lastindex or 0) - 1]
        line = heading.string[start : heading.end() + _LONGEST_FIELD].partition("\n")[0].lower()
        if not (written.isupper() or heading["inline"] or written.istitle()):
            return None
        if _ENDS_A_HEADING.fullmatch(title) and written[0].isupper():
            return title if KIN.isdisjoint(title.split()) else None
        if not KIN.isdisjoint(_WORD.findall(line)) or not (written.isupper() or heading["inline"]):
            return None
        current, before = self._sections[-1], heading.string[max(0, start - 9) : start]
        is_short = len(title) <= _SHORTEST_ALONE  # as a disease's abbreviation is
        if is_short and heading["alone"]:
            return None
        if not before.strip() or re.search(r"\n[ \t]*\n[ \t]*$", before):
            return title if written[0].isupper() else None
        is_free = not is_short if current.attributes else current.name not in _SPELLINGS
        return title if is_free and heading["inline"] and written.isupper() else None

    def _end_attributes_before(self, offset: int) -> None:
        """End the current section's attributes, such as historical, if they lapse by an offset.

        The section goes on from where they lapse, under the same name.
        """
        if self._expires <= offset and self._sections[-1].attributes:
            self._start_section(self._expires, self._sections[-1]._replace(attributes=NONE))

    def _start_section(self, start: int, section: Section) -> None:
        """Record that a section starts at a character offset."""
        self._starts.append(start)
        self._sections.append(section)
