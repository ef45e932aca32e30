"""Finds the words beside a title or a signature that may be a staff name, in any letter case.

Without capitals, "nurse okafor" looks like "nurse triage". So these are only candidates, which the
rest of the notes must bear out.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from medsyn.text.anchors import CueWords, matches_at
from medsyn.text.frequency import frequency
from medsyn.text.function_words import GRAMMAR

_TITLES = """
    anaesthetist anesthesiologist attending chaplain consultant dietician dietitian doctor dr fellow
    intern interpreter lpn matron midwife nurse np pharmacist physio practitioner prof professor
    registrar rn scribe sister surgeon therapist
""".split()  # noqa: SIM905
_FIELDS = "author cosigner gp pcp physician provider resident transcriptionist typist user".split()  # noqa: SIM905
_SIGNED = "attested|authored|cosigned|dictated|scribed|signed|transcribed|typed"
_WORD = r"[^\W\d_]{2,30}(?:['-][^\W\d_]{2,30}){0,2}\b(?!:)"
_INITIAL = r"(?:[a-z]\.? )?"
_CUED = re.compile(
    rf"""\b(?:
        (?:(?:{_SIGNED})(?:[ ]by:?|:)|(?:{"|".join(_TITLES + _FIELDS)}):)[ \t]{{1,9}}
        (?P<signature>(?-x:{_INITIAL}{_WORD}(?:(?:,? | ?/ ?){_INITIAL}{_WORD})?))
      | (?:{"|".join(_TITLES)})[ ](?=(?P<titled>(?-x:{_INITIAL}{_WORD}(?: {_WORD})?)))
    )""",
    re.VERBOSE,
)
_CUES = CueWords([*_TITLES, *_FIELDS, *_SIGNED.split("|")])
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_COMMON = 4  # on the Zipf scale: above "patel" and "nguyen", and below "visit"
_SHORTEST = 4  # a shorter word is as often an abbreviation
_ENDINGS = ("ed", "ing", "ion", "ly", "ist", "ician", "ology", "ics", "ive", "ous", "ment", "ic")
_OF_THE_JOB = frozenset(
    "coordinator educator handoff handover navigator specialty supervisor telehealth triage".split()  # noqa: SIM905
).union(_TITLES, _FIELDS)


def staff_words(folded: str) -> Iterator[str]:
    """Yield the words after a job title or in a signature that may be names of staff.

    The text must be case-folded.

    A signature's field holds a name even if it starts with a common one. After a bare title, a
    common word is mostly a verb, and what follows is its object.
    """
    for match in matches_at(_CUED, folded, _CUES.offsets(folded)):
        if signature := match["signature"]:
            words = takewhile(lambda word: word not in GRAMMAR, _LETTERS.findall(signature))
            yield from filter(_may_be_a_name, words)
        else:
            words = takewhile(_may_be_a_name, _LETTERS.findall(match["titled"]))
            yield from takewhile(lambda word: not _may_be_a_verb(word), words)


def _may_be_a_name(word: str) -> bool:
    """Return whether a word could be a surname: it is rare, and is no job title.

    It must have four letters or more, and no ending such as "-ing" or "-ology".
    """
    if len(word) < _SHORTEST or word in _OF_THE_JOB or word.endswith(_ENDINGS):
        return False
    return frequency(word) < _COMMON


def _may_be_a_verb(word: str) -> bool:
    """Return whether a word looks like a verb with a final "s", as in "RN confirms".

    It does if it is a known word, and is commoner without the "s".
    """
    return word.endswith("s") and frequency(word[:-1]) > frequency(word) > 0
