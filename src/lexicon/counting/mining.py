"""Proposes terms: runs of words that recur, and that begin and end where phrases do.

Runs are counted a length at a time, and only those that go on from a recurring one (Apriori).
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.counting.merging import Tally, total
from medsyn.lexicon.counting.words import Stream, Words
from medsyn.support.arrays import Flags, Integers
from medsyn.support.lookup import Lookup
from medsyn.text.function_words import (
    ARTICLES,
    DETERMINERS,
    FRAMES,
    LINKS,
    NUMBERED,
    OPENERS,
    SIDES,
    WEAK_LINKS,
)
from medsyn.text.term_keys import MAX_TERM_CHARACTERS, term_key

_MAX_WORDS = 6

# Of a phrase's occurrences, the least share that is not run on by another word...
_OPEN, _CLOSED = 0.1, 0.25
_OFTEN_ENOUGH = 4  # whatever the share
# ...and, where a weak link joins two parts, the least share of the rarer part's.
_COHESION = 0.1


class _Roles(NamedTuple):
    """What each word may be in a term, or beside one. Each is (words,)."""

    may_start: Flags
    may_continue: Flags
    may_end: Flags
    only_ends: Flags
    """A verb, as in "straight leg raise"."""
    may_precede: Flags
    may_follow: Flags
    is_determiner: Flags


class _Runs(NamedTuple):
    """The recurring runs of one length. Each array is (runs, ...)."""

    keys: Lookup
    """The number of the run without its last word, times the number of words, plus that word."""
    counts: NDArray[np.int32]
    """Notes, occurrences, and the occurrences that nothing runs on before, and after."""
    words: NDArray[np.int32]


class Mined:
    """The keys of the terms that are in at least `min_notes` notes, the commonest first.

    There can be millions, so they are spelled out only as they are asked for.
    """

    def __init__(self, words: Words, min_notes: int) -> None:
        self._words, roles, levels = words.words, _roles(words, min_notes), list[_Runs]()
        while len(levels) < _MAX_WORDS:
            levels.append(_longer(words, roles, levels, min_notes))
        rules = _Rules(words, roles, levels)
        kept = [(each, rules.are_terms(each)) for each in levels[1:]]
        self._singles = [word for word, notes in words.singles.items() if notes >= min_notes]
        self._phrases = np.vstack([_padded(each.words[is_term]) for each, is_term in kept])
        notes = [each.counts[is_term, 0] for each, is_term in kept]
        self._notes = np.concatenate([*notes, [words.singles[word] for word in self._singles]])

    def __len__(self) -> int:
        return len(self._notes)

    def __iter__(self) -> Iterator[str]:
        seen = set[str]()
        for _, tied in groupby(np.argsort(-self._notes), self._notes.__getitem__):
            for text in sorted(map(self._text, tied)):
                if len(text) <= MAX_TERM_CHARACTERS and (key := term_key(text)) not in seen:
                    seen.add(key)
                    yield key

    def _text(self, number: int) -> str:
        if number >= len(self._phrases):
            return self._singles[number - len(self._phrases)]
        return " ".join([self._words[each] for each in self._phrases[number].tolist() if each >= 0])


def _roles(words: Words, min_notes: int) -> _Roles:
    is_content = words.is_content & ~words.is_verb
    is_number = words.where(lambda word: word.isdigit() and len(word) <= 2)
    may_end, recurs = words.is_content | is_number, words.notes >= min_notes
    may_be_verb = words.where(lambda word: word.endswith("ed") and len(word) > 4)
    return _Roles(
        may_start=(is_content | words.flags(OPENERS)) & recurs,
        may_continue=(may_end | words.flags(LINKS | WEAK_LINKS | ARTICLES)) & recurs,
        may_end=may_end,
        only_ends=words.is_content & words.is_verb,
        may_precede=~is_content | may_be_verb | words.flags(SIDES),
        may_follow=~is_content | may_be_verb,
        is_determiner=words.flags(DETERMINERS),
    )


def _longer(words: Words, roles: _Roles, levels: Sequence[_Runs], min_notes: int) -> _Runs:
    step = partial(_count_longer, roles, [each.keys for each in levels])
    keys, counts, _ = total(words.map(step, f"Mining, pass {len(levels) + 1} of {_MAX_WORDS}"))
    recurs = counts[:, 0] >= min_notes
    before, last = np.divmod(keys[recurs], len(words.words))
    start = levels[-1].words[before] if levels else np.empty((len(last), 0), np.int32)
    return _Runs(
        Lookup(keys[recurs]), counts[recurs], np.column_stack([start, last.astype(np.int32)])
    )


def _count_longer(roles: _Roles, levels: Sequence[Lookup], stream: Stream) -> Tally:
    tokens, size = stream.tokens, len(roles.may_start)
    starts = np.flatnonzero(roles.may_start[tokens])
    keys = tokens[starts].astype(np.int64)
    for length, known in enumerate(levels, start=1):
        goes_on = roles.may_continue[tokens[starts + length]]
        goes_on &= ~roles.only_ends[tokens[starts + length - 1]]
        runs = known(keys[kept := np.flatnonzero(goes_on)])
        starts = starts[kept[recurring := np.flatnonzero(runs >= 0)]]
        keys = runs[recurring].astype(np.int64) * size + tokens[starts + length]
    last, after = tokens[starts + len(levels)], tokens[starts + len(levels) + 1]
    is_closed = roles.may_follow[after] & ~(roles.is_determiner[after] & roles.only_ends[last])
    is_open = roles.may_precede[tokens[starts - 1]]
    return Tally.of(keys, stream.notes[starts], is_open, is_closed, labels=None)


class _Rules:
    """Which recurring runs of two or more words are terms."""

    def __init__(self, words: Words, roles: _Roles, levels: Sequence[_Runs]) -> None:
        self._levels, self._may_end, self._is_digit = (
            levels,
            roles.may_end,
            words.where(str.isdigit),
        )
        self._opens, self._is_article, self._is_numbered, self._is_frame = map(
            words.flags, (OPENERS, ARTICLES, NUMBERED, FRAMES)
        )
        self._is_weak, self._links = words.flags(WEAK_LINKS), words.flags(LINKS | WEAK_LINKS)

    def are_terms(self, runs: _Runs) -> Flags:
        rows, (_, occurrences, opened, closed) = runs.words, runs.counts.T
        length, before, word = rows.shape[1], rows[:, :-1], rows[:, 1:]
        is_wrong = self._is_digit[word] & ~self._is_numbered[before]
        is_wrong |= self._is_frame[before] & self._links[word]
        is_wrong |= self._is_article[word] & ~self._links[before]
        is_term: Flags = self._may_end[rows[:, -1]] & ~is_wrong.any(axis=1)
        is_term &= ~(self._opens[rows[:, 0]] & ((length < 3) | self._is_article[rows[:, 1]]))
        for apart, share in ((opened, _OPEN), (closed, _CLOSED)):
            is_term &= apart >= np.minimum(_OFTEN_ENOUGH, share * occurrences)
        for link in range(1, length - 1):
            some = np.flatnonzero(is_term & self._is_weak[rows[:, link]])
            left, right = rows[some, :link], rows[some, link + 1 :]
            after = np.where(
                self._is_article[right[:, 0]], self._times(right[:, 1:]), self._times(right)
            )
            is_term[some] = occurrences[some] >= _COHESION * np.minimum(self._times(left), after)
        return is_term

    def _times(self, rows: Integers) -> NDArray[np.float64]:
        """The occurrences of each run, or infinity for one that could be no term."""
        if not rows.shape[1]:
            return np.full(len(rows), np.inf)
        runs = np.zeros(len(rows), dtype=np.int64)
        for level, column in zip(self._levels, rows.T, strict=False):
            runs = level.keys(runs * len(self._may_end) + column).astype(np.int64)
        times = np.append(level.counts[:, 1], np.inf)[runs]
        return np.where(self._may_end[rows[:, -1]], times, np.inf)


def _padded(rows: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.pad(rows, ((0, 0), (0, _MAX_WORDS - rows.shape[1])), constant_values=-1)
