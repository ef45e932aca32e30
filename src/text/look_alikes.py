"""Tells where a note's word only looks like a term: "hearing aids" is not AIDS.

The lists hold general clinical English.
"""

import re
from functools import lru_cache

from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.frequency import english_frequency

EVERYDAY = 3.5
"""The Zipf frequency from which a word is an everyday one. "sob" and "cad" lie below it."""
_LONGEST_ACRONYM = 6
_SHORT_WORDS = frozenset(["ad", "go", "hi", "oh", "ok", "up"])
_NO_WORDS = frozenset(
    """
    aaa abc acc ace acl ada adhd afp aka ali als alt ama ami amp ana asa atp bid bmi bun chi cia cis
    dna ems ent esp hiv ibs icu ida ivf mac mag med mets mic mri nash ocd pac pap psa rna ros sci
    stat tha tia tpa
    """.split()  # noqa: SIM905
)
"""Frequent in general text, but in a note they are shorthand in any case."""
_NO_ACRONYMS = frozenset(
    """
    ache acne angina anemia apnea asthma blood burn burns cancer chills cough cramps cyst death
    edema fall falls fever flu gout hernia hives injury itch lump mass nausea obese pain polio rash
    sepsis shock smoker sore stress stroke trauma tumor ulcer virus wound
    """.split()  # noqa: SIM905
)
"""Everyday names of findings, which a list in capitals does not make acronyms."""
_MISLEADING_FORMS = frozenset(
    """
    arrested attacked blinded confusing congestive discharged drain dry faint full heard hypoglossal
    infectious macula macular paralytic pleuritic seize shocked short sobbed sobbing straining thick
    thickness
    """.split()  # noqa: SIM905
)
"""In notes these seldom mean what their other forms do: "discharged" is no discharge."""
_OPEN_SIGN = re.compile(r"[^\W_](?![A-Z]*\d*[-+](?![^\W\d_]{4}))")

_SET_PHRASES = {
    "aid": "hearing aid, band aid, first aid",
    "back": "come back, go back, call back, bring back, get back",
    "blood": "blood pressure",
    "cold": "cold compress, cold pack, cold knife",
    "CP": "CP angle",
    "CVA": "CVA tenderness, CVA angle",
    "depression": "ST depression, ST segment depression, respiratory depression, "
    "marrow depression, CNS depression",
    "discharge": "discharge summary, discharge home, discharge instruction, discharge medication, "
    "discharge diagnosis, hospital discharge",
    "failure": "failure to thrive",
    "fall": "fall asleep, fall back asleep, fall apart, fall behind, fall within, fall ill",
    "irritable": "irritable bowel",
    "mass": "body mass, mass effect, muscle mass, bone mass",
    "MS": "MS Contin",
    "PE": "PE tube",
    "pressure": "blood pressure",
    "red": "red blood cell, red cell, red flag",
    "shock": "shock wave",
    "stroke": "stroke volume",
}
SET_PHRASES = [(word, each) for word, some in _SET_PHRASES.items() for each in some.split(", ")]
"""A word, and a phrase in which it does not have its own meaning."""


def is_acronym(term: str) -> bool:
    """Return whether a term is one short word in capitals."""
    return term.isupper() and term.isalpha() and 1 < len(term) <= _LONGEST_ACRONYM


def is_look_alike(term: str, written: str, following: str) -> bool:
    """Return whether some text that matches a term means something else by its case or its sign.

    "tips" is not TIPS, though "copd" is COPD. "HER2-" is not the start of "HER2-positive", which
    the text `following` shows.
    """
    if term.endswith("-") and not written[-1].isalnum():
        return bool(_OPEN_SIGN.match(following))
    is_word = is_acronym(term) and not written[:2].isupper() and written.isalpha()
    return is_word and term.lower() not in _NO_ACRONYMS and is_everyday_word(written.lower())


def is_misleading_form(term: str, written: str, is_shouted: bool) -> bool:
    """Return whether a word is no form of a one-word term, though it is spelled like one.

    "AID" is no form of AIDS, nor "TIPS" of "tip" outside text in capitals, nor "down" of "Down's".
    """
    word, letters = written.lower(), "".join(filter(str.isalnum, written.lower()))
    if is_acronym(term) and len(term) < _LONGEST_ACRONYM and term.lower() not in _NO_ACRONYMS:
        return letters not in (term.lower(), f"{term.lower()}s")
    if term.endswith(("'s", "'")) and not word.endswith("s"):
        return is_everyday_word(word)
    is_short_form = is_acronym(written) and len(word) <= 4 and not is_shouted
    return word in _MISLEADING_FORMS or (is_short_form and word not in _NO_ACRONYMS)


@lru_cache(maxsize=2**12)
def is_everyday_word(word: str, frequency: float | None = None) -> bool:
    """Return whether some lower-case letters are an ordinary English word, and not shorthand.

    Its `frequency` in English is looked up, unless it is given.
    """
    if len(word) <= 2 or word in _NO_WORDS or not has_vowel(word):
        return word in _SHORT_WORDS
    return (english_frequency(word) if frequency is None else frequency) >= EVERYDAY
