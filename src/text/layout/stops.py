"""Tells a full stop that ends a sentence from an abbreviation's, as in "denies abd. pain"."""

import re

from medsyn.text.layout.edges import (
    MARKER,
    first_word,
    is_capitalised,
    is_unfinished,
    joins_on,
    opens_statement,
)
from medsyn.text.sentences import TITLES

_LEADING = frozenset(
    """
    dr dra drs mrs prof vs e.g i.e approx cf fam prev poss prob susp rt lt bil bilat incl esp assoc
    """.split()  # noqa: SIM905
)
"""More of the sentence always follows these."""
_CLIPPED_MODIFIERS = frozenset(
    """
    abd abdo abn abnl ant aud ax bld card cerv chr cont cor decr diab diff dist elev epig eval evid
    exp ext freq func gastro gen gest hep inc incr inf infl inj int irreg lat lg lig loc lwr mat max
    mod musc myocard neuro obstr occ occas orth pat ped periph post prox psych pt pul pulm rec recv
    reg resp retro rheum sev sig signif sl sm spont staph strep subj sup surg sys syst thor unilat
    upp ur urin vag vasc vent vert vis visc wt
    """.split()  # noqa: SIM905
)
"""Words that notes cut short, and that mostly stand before another."""
_CLIPPED_NOUNS = frozenset(
    """
    adm al amt appt ca cm def deg dept dx dz etc fig fx hosp hr hrs hx lb lbs mcg med meds mg min
    mins ml mm mo mos neg nl norm oz pos preg pts rx sp spp sx symp sympt synd tab tabs temp tsp tx
    vacc wk wks yr yrs
    """.split()  # noqa: SIM905
)
"""These are as often the last word of their sentence."""
_SHORTENED = _LEADING | _CLIPPED_MODIFIERS | _CLIPPED_NOUNS | set(map(str.lower, TITLES))
_AFTER_TITLE = re.compile(r"\b(?:Dr|Mrs?|Ms)\.? [A-Z]$")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)*[^\W\d_]")
_WORD_BACKWARDS = re.compile(r"[\w./]*")
_LONGEST_ABBREVIATION = 12


def ends_sentence(text: str, stop: int, following: int) -> bool:
    """Return whether the ".", "!" or "?" at one offset ends a sentence before the word at another.

    After an abbreviation it does only before a capitalised word, or one such as "she" or "denies".
    """
    if text[stop] == "?":  # "pain, ? appendicitis"
        return stop > 0 and not text[stop - 1].isspace()
    if text[stop] != ".":
        return True
    before = text[max(0, stop - _LONGEST_ABBREVIATION) : stop]
    if text[following : following + 1].isupper() and _is_whole(before.rpartition(" ")[2]):
        return True  # as nearly always
    written = next(_WORD_BACKWARDS.finditer(before[::-1]))[0][::-1]
    word, next_word = written.lower(), first_word(text, following)
    if word.isdigit():  # "2. 5 cm" is a decimal
        return not next_word[:1].isdigit() or bool(MARKER.match(text, following))
    if word in _LEADING or written in TITLES or (next_word.islower() and joins_on(next_word)):
        return False
    if len(word) == 1 and _AFTER_TITLE.search(text, max(0, stop - _LONGEST_ABBREVIATION), stop):
        return False
    if word == "no":  # "bed no. 14"
        return not next_word[:1].isdigit()
    if (clipped := word.rpartition("/")[2]) in _CLIPPED_NOUNS:
        return opens_statement(next_word) or not (next_word.islower() or is_unfinished(next_word))
    if clipped in _CLIPPED_MODIFIERS or _INITIALS.fullmatch(word):
        is_new_item = bool(MARKER.match(text, following))
        return is_new_item or is_capitalised(next_word) or opens_statement(next_word)
    return True


def _is_whole(chunk: str) -> bool:
    """Return whether the characters before a full stop are plainly no abbreviation."""
    if chunk.isalpha():
        return len(chunk) > 1 and chunk.lower() not in _SHORTENED
    return chunk.endswith((")", "]", "%")) or chunk.isdigit()
