"""Finds where a note names a person, a date, an address or a record, by the words around."""

import re
from collections.abc import Iterator

from medsyn.text.anchors import CueWords, matches_at, offsets_of
from medsyn.text.function_words import GRAMMAR
from medsyn.text.sentences import Span

KIN = frozenset(
    """
    aunt boyfriend brother caregiver carer cousin daughter father fiance fiancee friend girlfriend
    granddaughter grandfather grandmother grandson guardian husband mom mother mum nephew neighbor
    neighbour niece partner proxy sister son spouse stepdaughter stepson uncle wife
    """.split()  # noqa: SIM905
)
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
CALENDAR = frozenset(f"{_MONTHS} {_DAYS}".split())

_LATIN = [*map(chr, range(0x250)), *map(chr, range(0x1E00, 0x1F00))]
_UPPER, _LOWER = ("".join(filter(test, _LATIN)) for test in (str.isupper, str.islower))
CAPITALISED = rf"(?:[{_UPPER}]')?(?:[{_UPPER}][{_LOWER}]{{1,30}}-?){{1,3}}\b"
CAPITALISED_START = rf"[{_UPPER}][{_LOWER}'.]"
"""What a capitalised word starts with, or an initial before one."""
_CAPITALS = rf"[{_UPPER}][{_UPPER}'-]{{1,30}}\b"
_PARTICLE = "(?:[A-Z][. ] ?|(?:de|del|der|di|la|van|von|al|el|bin)[ -]){0,2}"
_GAP = r"(?: {1,2}|\n)"
_NEXT = rf"(?: {_PARTICLE}{CAPITALISED}(?!:))"
_NAME = rf"{_PARTICLE}{CAPITALISED}{_NEXT}{{0,2}}"
_FULL_NAME = rf"{_PARTICLE}{CAPITALISED}{_NEXT}{{1,2}}"
_WORD = f"(?:{CAPITALISED}|{_CAPITALS})(?!:)"
_IN_A_FIELD = rf"{_PARTICLE}{_WORD}(?:,? {_PARTICLE}{_WORD}){{0,2}}"
_TITLE = (
    r"(?:Drs?|Dra|Mrs?|Ms|Mx|Prof|Sra?)\.?|Miss|Doctor|Professor|Nurse(?! (?:Pract|Spec|Man|Note))"
)
_DEGREES = r"M\.?D|D\.O|R\.?N|N\.?P|PA-C|Ph\.?D|MBBS|APRN|CRNA|LCSW|LPN|DPM|DDS|PharmD|FNP|CNM"
_DEGREE = rf"(?:{_DEGREES})\b"
_DONE = "signed|cosigned|dictated|transcribed|attested|authored|verified|entered"
_ROLE = "attending|surgeon|assistant|resident|physician|provider|author|signature|pcp|kin"
_NAME_FIELD = r"(?:(?:patient|pt|first|last|full|given|family|contact)(?:'s)? |(?<![a-z] ))name"
_FIELD = f"(?i:(?:{_DONE})(?: by:?|:)|(?:{_ROLE}|{_NAME_FIELD}):|sincerely,)"
_NOT_A_GRADE = "".join(
    f"(?<!{word} )" for word in ("[a-z+]", "MILD", "MODERATE", "SEVERE", "TRACE")
)
_STREET = (
    r"(?:(?i:street|avenue|ave|road|rd|lane|drive|boulevard|blvd|court|way|place|terrace|circle"
    r"|crescent|parkway|highway)|St|Ct|[SC]T(?=,))\b"  # but not "12 Lead ST" or "1 Head CT"
)

_AGE = r"an? (?:[a-z]{1,12},? ){0,3}\d{1,3}[ -]?(?:y/?o\b|y\.o|year|yr|month)"
_RELATIVE = "|".join([*sorted(KIN), "patient", "pt"])

# Each has one group, which is the name.
_AFTER_A_CUE = [
    rf"(?:{_TITLE}){_GAP}({_NAME}|{_CAPITALS})",
    rf"(?:Dr|Mrs?|DRS?|MRS)\. ?({_NAME}|{_CAPITALS})",
    rf"{_NOT_A_GRADE}M[RS]\. ({_CAPITALS})(?!:)",  # otherwise, it is a disease
    rf"(?:DR|MRS) (?=\w{{4}})({_CAPITALS})",
    rf"(?<=/)es/ ({_IN_A_FIELD})",
    r"(?:[Dd]r|[Mm]rs)\.? ([a-z]{3,30})\b",
    rf"{_FIELD}\s{{1,9}}(?!{_TITLE})({_IN_A_FIELD})",
    rf"(?i:{_RELATIVE})(?:,? | \()(?!{_TITLE})({_FULL_NAME})",
    rf"(?i:patient|pt): {{1,4}}(?!{_TITLE})({_FULL_NAME})",  # "Mother:" often starts a history
    rf"(?i:patient|pt|re): {{1,4}}({_WORD}, ?{_WORD}(?=[ \t]{{0,40}}(?:\n|$|[A-Z]{{3}}|\d)))",
    rf"\d{{1,5}} ((?:{_WORD} ){{1,3}}{_STREET}\.?(?:, {_NAME})?)",
]
_BEFORE_A_CUE = [
    rf"({_IN_A_FIELD}), ?(?:{_DEGREE}|DO(?=[.\n]|$))",
    rf"({_FULL_NAME}) {_DEGREE}",
    rf"({_NAME}),? (?:is |was )?{_AGE}",
]
_NAMED = re.compile(rf"\b(?:{'|'.join(_AFTER_A_CUE)}|(?=[{_UPPER}])(?:{'|'.join(_BEFORE_A_CUE)}))")

# Each of those starts with one of these words or a house number, or else with a capital that is
# not far before a degree or an age. They are tried only there.
_FIRST_WORDS = CueWords(
    f"""
    dr drs dra mr mrs ms mx prof sr sra miss doctor professor nurse es re sincerely
    first last full given family contact name {_DONE} {_ROLE} {_RELATIVE}
    """.replace("|", " ").split()
)
_HOUSE_NUMBER, _CAPITAL = re.compile(rf"\d\d{{0,4}} [{_UPPER}]"), re.compile(f"[{_UPPER}]")
_AFTER_A_NAME = re.compile(rf"(?:{_DEGREES}|DO)\b"), re.compile(_AGE)
_LONGEST_NAME = 340  # characters, up to its cue

_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS.split())
_LONGEST_MAILBOX = 64
_NUMBERS = rf"""
    \b(?=[\dA-Zachmsw])(?:
      \d\d?(?:st|nd|rd|th)?[ /-]?(?i:{_MONTH}|sept)\b[ ,/-]{{0,2}}\d{{0,4}}
    | (?=[A-Z][a-z])(?i:{_MONTH}|sept)\.?[ -]\d{{1,4}}(?:st|nd|rd|th)?\b
    | [A-Z]{{1,2}}\d[A-Z\d]?[ ]\d[A-Z]{{2}}\b   # a British postcode
    | (?i:mrn|acct|account|csn|ssn)(?i:\.?[ ](?:no|number))?[ .:#]{{1,6}}
      [A-Za-z-]{{0,4}}\d[\w-]{{0,20}}
    | (?:https?://|www\.)\S{{1,200}}
    )
    | (?<![\w.-])[\w.-]{{1,{_LONGEST_MAILBOX}}}@[\w.-]{{1,99}}
    """
_NUMBERED = re.compile(_NUMBERS, re.VERBOSE)

# Each of those starts with one of these words, or shortly before such a digit or an "@".
_NUMBER_WORDS = CueWords(
    f"{_MONTHS} sept mrn acct account csn ssn http https www".split()
    + [month[:3] for month in _MONTHS.split()]
)
_DAY_OR_POSTCODE = re.compile(
    rf"\d(?=\d?(?:st|nd|rd|th)?[ /-]?(?i:{_MONTH})|[A-Z\d]? \d[A-Z]{{2}})"
)
_AT = re.compile("@")

_MANY_DIGITS = re.compile(r"(?:\d[./-]?){5}|(?<!\d)(?:19|20)\d\d(?!\d)")
_NO_NAME = GRAMMAR | KIN | {"patient", "pt", "none", "same", "self"}


def named_spans(text: str) -> Iterator[Span]:
    """Yield the character spans of people's names and street addresses in a text.

    They are known by a title, a role, a relative, a degree, an age or a word for a street.
    """
    for match in matches_at(_NAMED, text, _name_offsets(text)):
        start, end = match.span(match.lastindex or 0)
        if text[start:end].casefold() not in _NO_NAME:
            yield start, end


def _name_offsets(text: str) -> list[int]:
    """Return in order the offsets at which a name or an address may start, with its cue."""
    offsets = {*_FIRST_WORDS.offsets(text), *offsets_of(_HOUSE_NUMBER, text)}
    for pattern in _AFTER_A_NAME:
        done = 0
        for cue in pattern.finditer(text):
            capitals = _CAPITAL.finditer(text, max(done, cue.start() - _LONGEST_NAME), cue.end())
            offsets.update(map(re.Match.start, capitals))
            done = cue.end()
    return sorted(offsets)


def numbered_spans(text: str) -> Iterator[Span]:
    """Return the spans of dates with a month's name, postcodes, record numbers, URLs and emails."""
    return map(re.Match.span, matches_at(_NUMBERED, text, _number_offsets(text)))


def _number_offsets(text: str) -> list[int]:
    """Return in order the offsets at which one of the `numbered_spans` may start."""
    offsets = set(_NUMBER_WORDS.offsets(text))
    for anchor, reach in ((_DAY_OR_POSTCODE, 2), (_AT, _LONGEST_MAILBOX)):
        for offset in offsets_of(anchor, text):
            offsets.update(range(max(0, offset - reach), offset + 1))
    return sorted(offsets)


def has_a_number(term: str) -> bool:
    """Return whether a term holds a year, or five or more digits as a record's number does."""
    return _MANY_DIGITS.search(term) is not None
