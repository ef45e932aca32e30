"""Proposes terms: runs of words that recur, and that begin and end where phrases do.

Runs are counted a length at a time, and only those that go on from a recurring one (Apriori).
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.counting.merging import Tally, sum_tallies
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
        """Count the recurring runs of up to six words, and keep those that can be terms."""
        self._words, roles, levels = words.words, _word_roles(words, min_notes), list[_Runs]()
        while len(levels) < _MAX_WORDS:
            levels.append(_find_longer_runs(words, roles, levels, min_notes))
        kept = [(each, _are_terms(each, levels, roles, words)) for each in levels[1:]]
        self._singles = [word for word, notes in words.singles.items() if notes >= min_notes]
        self._phrases = np.vstack([_pad_to_longest(each.words[is_term]) for each, is_term in kept])
        notes = [each.counts[is_term, 0] for each, is_term in kept]
        self._notes = np.concatenate([*notes, [words.singles[word] for word in self._singles]])

    def __len__(self) -> int:
        return len(self._notes)

    def __iter__(self) -> Iterator[str]:
        """Yield the distinct keys of the mined terms, those in the most notes first."""
        seen = set[str]()
        for _, tied in groupby(np.argsort(-self._notes), self._notes.__getitem__):
            for text in sorted(map(self._spell_out, tied)):
                if len(text) <= MAX_TERM_CHARACTERS and (key := term_key(text)) not in seen:
                    seen.add(key)
                    yield key

    def _spell_out(self, number: int) -> str:
        """Return the text of the mined phrase or single word with this number."""
        if number >= len(self._phrases):
            return self._singles[number - len(self._phrases)]
        return " ".join([self._words[each] for each in self._phrases[number].tolist() if each >= 0])


def _word_roles(words: Words, min_notes: int) -> _Roles:
    """Work out which words may start, continue and end a term, and which may stand beside one."""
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


def _find_longer_runs(
    words: Words, roles: _Roles, levels: Sequence[_Runs], min_notes: int
) -> _Runs:
    """Count the runs of words that are one longer than the known ones, and keep recurring ones."""
    step = partial(_count_longer_runs, roles, [each.keys for each in levels])
    keys, counts, _ = sum_tallies(
        words.map(step, f"Mining, pass {len(levels) + 1} of {_MAX_WORDS}")
    )
    recurs = counts[:, 0] >= min_notes
    before, last = np.divmod(keys[recurs], len(words.words))
    start = levels[-1].words[before] if levels else np.empty((len(last), 0), np.int32)
    rows = np.column_stack([start, last.astype(np.int32)])
    return _Runs(Lookup(keys[recurs]), counts[recurs], rows)


def _count_longer_runs(roles: _Roles, levels: Sequence[Lookup], stream: Stream) -> Tally:
    """Count the runs in one shard that extend a known recurring run by one word.

    It also counts how often no other word runs on before each, and after it.
    """
    tokens, size = stream.tokens, len(roles.may_start)
    starts = np.flatnonzero(roles.may_start[tokens])
    keys = tokens[starts].astype(np.int64)
    for length, known in enumerate(levels, start=1):
        goes_on = roles.may_continue[tokens[starts + length]]
        goes_on &= ~roles.only_ends[tokens[starts + length - 1]]
        kept = np.flatnonzero(goes_on)
        runs = known(keys[kept])
        recurring = np.flatnonzero(runs >= 0)
        starts = starts[kept[recurring]]
        keys = runs[recurring].astype(np.int64) * size + tokens[starts + length]
    last, after = tokens[starts + len(levels)], tokens[starts + len(levels) + 1]
    is_closed = roles.may_follow[after] & ~(roles.is_determiner[after] & roles.only_ends[last])
    is_open = roles.may_precede[tokens[starts - 1]]
    return Tally.of(keys, stream.notes[starts], is_open, is_closed)


def _are_terms(runs: _Runs, levels: Sequence[_Runs], roles: _Roles, words: Words) -> Flags:
    """Flag the recurring runs of two or more words that are well-formed and stand alone enough.

    Where a weak link such as "with" joins two parts, the run must also be common beside them.
    """
    rows, (_, occurrences, opened, closed) = runs.words, runs.counts.T
    is_article, is_weak = words.flags(ARTICLES), words.flags(WEAK_LINKS)
    is_link = is_weak | words.flags(LINKS)
    length, before, word = rows.shape[1], rows[:, :-1], rows[:, 1:]
    is_wrong = words.where(str.isdigit)[word] & ~words.flags(NUMBERED)[before]
    is_wrong |= words.flags(FRAMES)[before] & is_link[word]
    is_wrong |= is_article[word] & ~is_link[before]
    is_term: Flags = roles.may_end[rows[:, -1]] & ~is_wrong.any(axis=1)
    is_term &= ~(words.flags(OPENERS)[rows[:, 0]] & ((length < 3) | is_article[rows[:, 1]]))
    for apart, share in ((opened, _OPEN), (closed, _CLOSED)):
        is_term &= apart >= np.minimum(_OFTEN_ENOUGH, share * occurrences)
    times = partial(_occurrences_of, levels, roles.may_end)
    for link in range(1, length - 1):
        some = np.flatnonzero(is_term & is_weak[rows[:, link]])
        left, right = rows[some, :link], rows[some, link + 1 :]
        after = np.where(is_article[right[:, 0]], times(right[:, 1:]), times(right))
        is_term[some] = occurrences[some] >= _COHESION * np.minimum(times(left), after)
    return is_term


def _occurrences_of(levels: Sequence[_Runs], may_end: Flags, rows: Integers) -> NDArray[np.float64]:
    """Look up how often each run of word ids occurs. One that could be no term gets infinity."""
    if not rows.shape[1]:
        return np.full(len(rows), np.inf)
    runs = np.zeros(len(rows), dtype=np.int64)
    for level, column in zip(levels, rows.T, strict=False):
        runs = level.keys(runs * len(may_end) + column).astype(np.int64)
    times = np.append(level.counts[:, 1], np.inf)[runs]
    return np.where(may_end[rows[:, -1]], times, np.inf)


def _pad_to_longest(rows: NDArray[np.int32]) -> NDArray[np.int32]:
    """Pad rows of word ids with -1, to the length of the longest phrase that is mined."""
    return np.pad(rows, ((0, 0), (0, _MAX_WORDS - rows.shape[1])), constant_values=-1)
