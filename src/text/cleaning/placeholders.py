"""Replaces the marks that de-identification tools and templates leave by one placeholder."""

import re
from collections.abc import Iterator

from medsyn.text.anchors import matches_at, offsets_of
from medsyn.text.cleaning.edits import Edit
from medsyn.text.tokeniser import REDACTED

_KINDS = (
    "address|age|city|clinician|contact|country|date|dob|doctor|e-?mail|fax|firstname|forename"
    "|hospital|idnum|initials|institution|lastname|location|masked|medicalrecord|mrn|name"
    "|nhs|number|org|organi[sz]ation|patient|person|personalname|phi|phone|place|postcode"
    "|profession|provider|redacted|removed|ssn|state|street|surname|telephone|time|url|zip"
)
_WHOSE = f"{_KINDS}|account|birth|family|first|full|given|last|medical|physician|record|staff|their"
# A single bracket needs such words: "[TIA]" and "[LOC]" define abbreviations.
_WORDS = rf"(?:(?:{_WHOSE})[ _-]){{0,2}}(?:{_KINDS})|(?:{_WHOSE})[ _-](?:id|code)"
_LABEL = rf"[_#*]{{0,3}}(?:{_WORDS})(?:[ _-]?\d{{1,6}})?[_#*]{{0,3}}"
_MARK = re.compile(
    rf"""
      \[\*\*[^\[\]]{{0,200}}?\*\*\]                  # MIMIC-III
    | \[_{{1,3}}[A-Z_ ]{{1,40}}_\]                   # CRATE
    | \*\*[A-Z-]{{2,20}}\[[^\[\]]{{0,60}}\]          # De-ID
    | \*\*(?:INSTITUTION|PLACE|ID-NUM|ZIP-CODE|PHONE|STREET-ADDRESS|INITIALS)\b(?!\*)
    | \{{\{{[\w -]{{1,40}}\}}\}} | @[A-Z]{{2,20}}@   # templates, and Epic's links
    | [<\[][A-Z]{{2,20}}(?:_[A-Z\d]{{1,20}}){{1,3}}[>\]] | <(?:ID|LOC)>  # Presidio and its like
    | (?i:\[{{1,2}}{_LABEL}\]{{1,2}} | <{{1,3}}{_LABEL}>{{1,3}} | \{{{_LABEL}\}})
    | (?<![\w,])(?:XX[/-]XX[/-]X{{2,4}}|X{{4,40}})\b # but not the karyotype 48,XXXX
    """,
    re.VERBOSE,
)
_MARK_START = re.compile(r"[\[*{@<X]")


def replace_marks(text: str) -> Iterator[Edit]:
    """Yield the edits that put the placeholder in the place of each mark."""
    for mark in matches_at(_MARK, text, offsets_of(_MARK_START, text)):
        yield Edit(*mark.span(), REDACTED)
