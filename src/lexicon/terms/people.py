"""Tells people's names from eponyms and brands, by how each word is used across the notes.

"Okafor" follows titles and relatives, and says things. "Foley" follows "a" and precedes "catheter".
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise

from medsyn.text.anchors import CueWords, matches_at, offsets_of
from medsyn.text.frequency import frequency
from medsyn.text.function_words import GRAMMAR
from medsyn.text.identifiers import (
    CALENDAR,
    CAPITALISED,
    CAPITALISED_START,
    KIN,
    has_a_number,
    named_spans,
    numbered_spans,
)
from medsyn.text.staff import staff_words
from medsyn.text.tokeniser import REDACTED

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_INITIAL = r"(?:(?<=per )|(?<=by )|(?<=with ))[A-Z]\. "
_RUN = re.compile(rf"\b(?:{_INITIAL})?{CAPITALISED}(?: (?:[A-Z]\.? )?{CAPITALISED}){{0,2}}")
_RUN_START = re.compile(CAPITALISED_START)
_NEXT = re.compile(r"(?:'s)?[ -]?(\w+|\S)?")
_TWO_BEFORE = re.compile(r"[^\w.:;]*(\w+|[.:;]?)" * 2)  # words or stops, in reversed text
_APPOSITION = re.compile(rf"[ ,(]{{1,3}}(?:his |her |the )?(?:patient's )?(?:{'|'.join(KIN)})\b")
_CLOSE_KIN = ("wife", "husband", "partner", "daughter", "son")
_KIN_CUES = CueWords(_CLOSE_KIN)
_AFTER_KIN = re.compile(rf"\b(?:{'|'.join(_CLOSE_KIN)}),? ([^\W\d_]{{3,30}})\b", re.IGNORECASE)
_ENDINGS = ("ed", "ing", "tion", "ts")  # of "wife translating" and "partner notification"
_REACH, _SHORTEST_DERIVED = 30, 6
_BEFORE_A_THING = frozenset(
    """
    a an the no of on in some any his her their take takes taking took given start started continue
    continued stop stopped prescribed using use used positive negative mg iv french
    """.split()  # noqa: SIM905
)
_BEFORE_A_PERSON = KIN | frozenset(
    """
    asked called contacted dear informed met named notified paged saw seeing thank thanks told you
    """.split()  # noqa: SIM905
)
_PREPOSITIONS = frozenset(["by", "for", "from", "per", "to", "with"])
_WITH_PEOPLE = frozenset(
    """
    accompanied appointment assisted conferred consulted discuss discussed lives met referred
    reviewed seen speak spoke spoken talk talked updated witnessed
    """.split()  # noqa: SIM905
)
"""Before a preposition, these introduce a person. Other words as often introduce a brand."""
_AFTER_A_PERSON = frozenset(
    """
    agrees asks brought came comes complains denies feels felt lives presents reports
    returns said saw says spoke states thinks told wants who wishes
    """.split()  # noqa: SIM905
)
_OF_A_PERSON = frozenset(
    """
    assistant chart clinic clinics family nurse office offices pager practice room rooms secretary
    service team
    """.split()  # noqa: SIM905
)
"""Nouns that are named after whoever has them, and not after an inventor."""
_NO_NOUN = GRAMMAR | KIN | _AFTER_A_PERSON | {"today", "yesterday", "tomorrow", "regarding", "re"}
_OPENERS = _NO_NOUN | _BEFORE_A_THING | _BEFORE_A_PERSON | {"nurse"}
_PERSON_SHARE, _THING_SHARE, _FEWEST_UNEXPLAINED = 0.3, 0.2, 3


class People:
    """Learns which words are people's names, from how each is used in the notes that it reads."""

    def __init__(self) -> None:
        """Start with empty counts of each kind of evidence that a word is a name or a thing."""
        self._marked, self._hinted = Counter[str](), Counter[str]()
        self._things, self._capitalised = Counter[str](), Counter[str]()
        self._pairs, self._after_kin = Counter[str](), Counter[str]()
        self._marked_pairs, self._pairs_as_things = Counter[str](), Counter[str]()
        self._as_staff = Counter[str]()

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """All the counts of evidence that it has gathered, by kind and then by word."""
        return vars(self)

    def add(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        """Add the counts that another `People` gathered from other notes to these."""
        for name, each in counts.items():
            vars(self)[name].update(each)

    def learn_and_mask(self, text: str) -> str:
        """Count a note's evidence about names, and return the note with its identifiers redacted.

        Those are the names and numbers that their context marks, as a title does.
        """
        named = list(named_spans(text))
        for name in (_letter_words(text[start:end]) for start, end in named):
            self._marked.update(name)
            self._marked_pairs.update(_neighbour_pairs(name))
        pieces, done = [], 0
        for start, end in sorted([*named, *numbered_spans(text)]):
            pieces += [text[done:start], REDACTED]
            done = max(done, end)
        text = "".join([*pieces, text[done:]])
        runs = list(matches_at(_RUN, text, offsets_of(_RUN_START, text)))
        words_of_runs = list(map(_words_of_run, map(re.Match.group, runs)))
        self._capitalised.update(chain.from_iterable(words_of_runs))
        for run, words in zip(runs, words_of_runs, strict=True):
            if len(words) != 1 or words[0] not in _OPENERS:  # which start most sentences
                self._count_capitalised_run(run, words)
        for relative in matches_at(_AFTER_KIN, text, _KIN_CUES.offsets(text)):
            self._after_kin[relative[1].casefold()] += 1
        if staff := set(staff_words(text.casefold())):  # one cue speaks for the whole note
            self._as_staff.update(word for word in _letter_words(text) if word in staff)
        return text

    def names(self, occurrences: Mapping[str, int]) -> set[str]:
        """Return the words that are people's names, judging by all the notes read so far.

        `occurrences` counts each word of the masked notes, in any letter case.
        """
        ordinary = Counter[str]()
        for text, count in occurrences.items():
            ordinary.update(dict.fromkeys(_letter_words(text), count))
        # Notes in one letter case give no other sign than that a word mostly follows "wife".
        relatives = {word for word, count in self._after_kin.items() if 2 * count > ordinary[word]}
        relatives = {word for word in relatives - _NO_NOUN if not word.endswith(_ENDINGS)}
        staff = {word for word, count in self._as_staff.items() if 2 * count > ordinary[word]}
        ordinary.subtract(self._capitalised)
        hinted, things = self._hinted.copy(), self._things.copy()
        for both in self._pairs_as_things.keys() & self._marked_pairs.keys():  # "Ann Lee's wound"
            things.subtract(dict.fromkeys(both.split(" "), self._pairs_as_things[both]))
        for both, count in self._pairs.items():  # two words that always have capitals: a full name
            pair = both.split(" ")
            if all(ordinary[word] <= _THING_SHARE * self._capitalised[word] for word in pair):
                hinted.update(dict.fromkeys(pair, count))
        words = (self._marked.keys() | self._capitalised.keys()) - GRAMMAR
        named = {w for w in words if self._is_name(w, hinted[w], things[w], ordinary[w])}
        named |= relatives | staff
        return named | {w for w in ordinary if things[w] <= 0 and _is_derived_from_name(w, named)}

    def _is_name(self, word: str, hinted: int, things: int, ordinary: int) -> bool:
        """Decide whether a word is a name, from how often it is used for a person or a thing."""
        marked = self._marked[word]
        total = marked + self._capitalised[word] + ordinary
        if things >= max(2 if marked else 1, _THING_SHARE * total):
            return False
        # In a note without capitals, a name's other occurrences have none either.
        if ordinary > max(2 * marked, _THING_SHARE * total):
            return False
        if marked + hinted >= _PERSON_SHARE * total or (marked and not things + ordinary):
            return True
        return total >= _FEWEST_UNEXPLAINED and not (things or ordinary or frequency(word))

    def _count_capitalised_run(self, run: re.Match[str], words: Sequence[str]) -> None:
        """Count a run of capitalised words as a thing's or a person's, if its neighbours tell."""
        text, (start, end) = run.string, run.span()
        window = text[max(0, start - _REACH) : start].rpartition("\n")[2]
        backwards = next(_TWO_BEFORE.finditer(window.lower()[::-1]))
        before, earlier = backwards[1][::-1], backwards[2][::-1]
        after = next(_NEXT.finditer(text, end))[1] or "."
        if words and words[0] in _OPENERS:  # it starts the sentence
            before, words = words[0], words[1:]
        is_noun = after.islower() and after not in _NO_NOUN and not after.endswith(("ed", "ly"))
        is_listed = before == "." and earlier.isdigit() and window.strip() == f"{earlier}."
        is_measured = before.isdigit() or after.isdigit()
        is_with_person = earlier in _WITH_PEOPLE or (before == "per" and run[0][1] == ".")
        is_owner = after in _OF_A_PERSON and before not in _BEFORE_A_THING
        if before in _BEFORE_A_PERSON or (before in _PREPOSITIONS and is_with_person) or is_owner:
            _count(words, self._hinted)
        elif is_noun or is_measured or is_listed or before in _BEFORE_A_THING:
            _count(words, self._things)
            _count(_neighbour_pairs(words), self._pairs_as_things)
        elif after in _AFTER_A_PERSON or _APPOSITION.match(text, end):
            _count(words, self._hinted)
        elif " " in run[0]:  # a hyphen alone joins eponyms, and the halves of brands
            _count(map(" ".join, pairwise(words)), self._pairs)


def identifies(term: str, names: set[str]) -> bool:
    """Return whether a term could identify someone: by a name, month, weekday or long number."""
    words = _letter_words(term)
    return has_a_number(term) or not (names.isdisjoint(words) and CALENDAR.isdisjoint(words))


def _is_derived_from_name(word: str, names: set[str]) -> bool:
    """Return whether a non-word is a name with one more letter, as in "okafors" or "nokafor"."""
    stems = {word[:-1], word[1:]}
    return len(word) >= _SHORTEST_DERIVED and not names.isdisjoint(stems) and not frequency(word)


def _count(keys: Iterable[str], counts: Counter[str]) -> None:
    """Count a few keys, in a quarter of the time that `Counter.update` takes."""
    for key in keys:
        counts[key] += 1


@lru_cache(maxsize=2**14)
def _words_of_run(run: str) -> Sequence[str]:
    """Return the `_letter_words` of a run of capitalised words, most of which recur."""
    return _letter_words(run)


def _neighbour_pairs(words: Sequence[str]) -> set[str]:
    """Return a key for each two adjacent words, which "Lee, Ann" and "Ann Lee" share."""
    return {" ".join(sorted(pair)) for pair in pairwise(words)}


def _letter_words(text: str) -> list[str]:
    """Return the case-folded runs of two or more letters in a text."""
    return _LETTERS.findall(text.casefold())
