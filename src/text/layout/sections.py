"""Divides a note into sections, and decides how far each heading governs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from medsyn.text.layout.headings import LONGEST_HEADING, Headings, heading_key
from medsyn.text.layout.records import Section, Sentence
from medsyn.text.relatives import names_relative

FAMILY, ALLERGIES = "family history", "allergies"
_TITLE = re.compile(
    r"""[#* ]* (?P<title>[^\W\d_][\w/&'.,-]*+(?:[ ]+[\w/&'.,-]++){0,6}?) (?:[ ]\([^()]{1,30}\))?
        [* ]* (?: (?P<colon>:(?!\d)|[ ][-\u2013\u2014=](?=[ ])) [:* ]* | $ )""",
    re.VERBOSE,
)
_SPACED_DASH = re.compile(r" [-\u2013\u2014=] ")
_SHORTHAND_TITLE = re.compile(
    r"(?i)(?:[fps]m?hx|pmh|meds|allergies(?![,.]| (?:and|are|were|have)\b))\b(?![/ ]*(?:of|to)\b) *"
)
"""Headings that notes also write with no colon, as in "FHx father MI"."""
_TITLE_WORD = re.compile(
    r"(?:.* )?(?:diagnos[ei]s|problems?|list|course|history|signs|procedures?|results|imaging|plan"
    r"|summary|indications?|data|studies|discussion|exam|examination|medications|meds|care|review)"
)
_SHORTEST_ALONE = 3
_ABOUT_PATIENT = re.compile(r"(?i)(?:the )?(?:patient|pt)\b(?!'s)|(?P<pronoun>s?he)\b")
_SAYS_ALL = {
    ALLERGIES: re.compile(r"(?i)\b(?:nkd?a|nkma|none|nil|no known|no (?:\w+ )?allerg\w+)\b"),
    FAMILY: re.compile(r"(?i)\b(?:non-?contributory|unremarkable|negative|none|nil|unknown)\W*$"),
    "immunizations": re.compile(r"(?i)\b(?:utd|up.to.date|current|none)\b"),
}
"""Words after which a section has nothing more to list."""
_NO_ALLERGEN = re.compile(r"(?i):$|\d ?(?:mg|mcg|units)\b|medications\b|^\w+ (?:is|was) (?!al)")
_OTHER_FIELD = re.compile(
    r"(?i)(?:gen(?:eral)?|heent|neck|lungs|chest|abd(?:o|omen)?|skin|neuro|extremities) ?:|bp \d"
)
_LONGEST_BARE_NAME = 2  # words


class _Title(NamedTuple):
    """A heading at the start of a sentence."""

    section: Section
    is_inline: bool
    """Whether the section's text starts on the same line."""


def sections_of(sentences: Sequence[Sentence], headings: Headings) -> list[Section]:
    """Return each sentence's section.

    A section lasts until the next heading. Notes often go on without one, so a heading stops
    governing sooner, and then a family history and a list of allergies end too.
    """
    found, section, title_at, is_inline = list[Section](), Section(), 0, False
    for at, sentence in enumerate(sentences):
        if title := _title_of(sentence, section, headings):
            (section, is_inline), title_at = title, at
        elif section.heading and not _governs(section, sentences, title_at, at, is_inline):
            section = Section("" if section.name in (FAMILY, ALLERGIES) else section.name)
        found.append(section)
        section = Section(section.name, section.heading) if title else section
    return found


def _title_of(sentence: Sentence, current: Section, headings: Headings) -> _Title | None:
    """Return the heading that a sentence starts with, or None if it opens no section.

    A field such as "Mother:" or "Lungs:" opens none.
    """
    words = sentence.words
    opening = words[: 2 * LONGEST_HEADING]
    may_be_title = not sentence.has_stop or ":" in opening or _SPACED_DASH.search(opening)
    match = _TITLE.match(opening) if may_be_title else None
    if match and (name := headings.name_of(key := match["title"])):
        is_bare = not match["colon"] and (sentence.has_stop or sentence.marker in ("-", "\u2022"))
        is_clear = len(key) >= _SHORTEST_ALONE or (match["colon"] and len(key) > 1)
        if not is_bare and (is_clear or sentence.opens_paragraph):  # "P: 72" is a pulse
            return _Title(Section(name, match["title"], match.end()), match.end() < len(words))
    elif (short := _SHORTHAND_TITLE.match(words)) and not sentence.marker:
        section = Section(headings.name_of(short[0]) or "", short[0].strip(), short.end())
        return _Title(section, is_inline=True)
    elif match and not sentence.marker and _is_other_title(match, sentence, current, headings):
        return _Title(Section(heading_key(match["title"])), False)
    return None


def _is_other_title(
    match: re.Match[str], sentence: Sentence, current: Section, headings: Headings
) -> bool:
    """Return whether some words that are no known heading open a section all the same."""
    title = match["title"]
    if sentence.has_stop and not match["colon"]:
        return False
    if current.name == FAMILY and names_relative(sentence.words):
        return False
    first, *others = title.split()
    is_longer_form = match["colon"] and others and len(first) > 3 and headings.name_of(first)
    if is_longer_form or _TITLE_WORD.fullmatch(title.lower()):
        return title[0].isupper()
    if not match["colon"]:
        return sentence.opens_paragraph and title.isupper() and len(title) > _SHORTEST_ALONE + 1
    return sentence.opens_paragraph and title[0].isupper() and ":" in match["colon"]


def _governs(
    section: Section, sentences: Sequence[Sentence], title_at: int, at: int, is_inline: bool
) -> bool:
    """Return whether the heading in one sentence still governs a later one.

    It does to the end of its paragraph, or of its line if its text starts there. A family history
    goes on for as long as it names relatives, and ends where the patient is the subject.
    """
    title, previous, sentence = sentences[title_at], sentences[at - 1], sentences[at]
    is_first = at == title_at + 1 and not is_inline
    if section.name == FAMILY:
        if names_relative(sentence.words):
            return True
        subject = _ABOUT_PATIENT.match(sentence.words)
        if subject and not (subject["pronoun"] and names_relative(_entry(section, previous))):
            return False
    if section.name in _SAYS_ALL and not is_first and _moves_on(section, previous, sentence):
        return False
    if not is_first and _leaves_list(sentences[title_at + 1], previous, sentence):
        return False
    if sentence.opens_paragraph:
        is_spaced_out = not is_inline and sentences[title_at + 1].opens_paragraph
        return is_first or (is_spaced_out and (bool(sentence.marker) or not previous.has_stop))
    is_one_line = is_inline and previous is title and not previous.has_stop
    if not is_one_line or sentence.marker or sentence.indent or section.name == ALLERGIES:
        return True
    is_bare_list = not names_relative(_entry(section, title))
    return section.name == FAMILY and is_bare_list and sentence.length <= _LONGEST_BARE_NAME


def _entry(section: Section, sentence: Sentence) -> str:
    """Return a sentence's words, less its section's heading if it starts with that."""
    return sentence.words.removeprefix(section.heading).removeprefix(":")


def _moves_on(section: Section, previous: Sentence, sentence: Sentence) -> bool:
    """Return whether a sentence is past a list of allergies, relatives' illnesses or vaccines."""
    if _OTHER_FIELD.match(sentence.words):
        return True
    entry = _entry(section, previous)
    if sentence.marker or names_relative(entry) or ":" in entry:  # "Mother: none" ends nothing
        return False
    if _SAYS_ALL[section.name].search(previous.words):
        return True
    is_other = _ABOUT_PATIENT.match(sentence.words) or _NO_ALLERGEN.search(sentence.words)
    return section.name == ALLERGIES and bool(is_other)


def _leaves_list(first: Sentence, previous: Sentence, sentence: Sentence) -> bool:
    """Return whether a sentence is no part of the list of bullets that a section began with."""
    if not first.marker or sentence is first:
        return False
    if sentence.opens_paragraph and sentence.marker != first.marker:
        return True
    is_plain_line = not (sentence.marker or sentence.indent or previous.has_stop)
    return is_plain_line or (bool(sentence.marker) and sentence.indent < first.indent - 1)
