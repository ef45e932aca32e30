"""Proposes terms: runs of words that recur, and that begin and end where phrases do.

Runs are counted a length at a time, and only those that go on from a recurring one (Apriori).
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import filterfalse, groupby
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
    is_digits: Flags


class _Runs(NamedTuple):
    """The recurring runs of one length, from two words up. Each array is (runs, ...)."""

    keys: Integers
    """The number of the run without its last word, times the number of words, plus that word.
    A run of one word has the word's id as its number."""
    counts: NDArray[np.int32]
    """Notes, occurrences, and the occurrences that nothing runs on before, and after."""
    words: NDArray[np.int32]

    def in_at_least(self, notes: int) -> "_Runs":
        """Return those that are in so many notes."""
        kept = np.flatnonzero(self.counts[:, 0] >= notes)
        return _Runs(self.keys[kept], self.counts.take(kept, 0), self.words.take(kept, 0))


class Mined:
    """The keys of the terms that are in at least `min_notes` notes, the commonest first.

    There can be millions, so they are spelled out only as they are asked for. Once `enough` are
    found, the runs that are rarer than those are left out, until the caller asks for more.
    """

    def __init__(self, words: Words, min_notes: int, enough: int | None = None) -> None:
        """Count the recurring runs of up to six words, and keep those that can be terms."""
        self._words, self._min_notes, self._least = words, min_notes, min_notes
        roles, levels, phrases = _word_roles(words, min_notes), list[_Runs](), []
        self._singles = [word for word, notes in words.singles.items() if notes >= min_notes]
        self._notes = np.array([words.singles[word] for word in self._singles], np.int64)
        for _ in range(2, _MAX_WORDS + 1):
            runs = _find_longer_runs(words, roles, levels, self._least)
            is_term = _are_terms(runs, levels, roles, words)
            phrases.append(_pad_to_longest(runs.words[is_term]))
            self._notes = np.append(self._notes, runs.counts[is_term, 0])
            if enough and len(self._notes) > enough:
                self._least = int(np.sort(self._notes)[-enough])
            levels.append(runs.in_at_least(self._least))
        self._phrases = np.vstack(phrases)

    def __len__(self) -> int:
        """Return how many terms were met, which lacks those among the runs that were left out."""
        return len(self._notes)

    def __iter__(self) -> Iterator[str]:
        """Yield the distinct keys of the mined terms, those in the most notes first."""
        seen, complete = set[str](), np.count_nonzero(self._notes >= self._least)
        for _, tied in groupby(np.argsort(-self._notes)[:complete], self._notes.__getitem__):
            for text in sorted(map(self._spell_out, tied)):
                if len(text) <= MAX_TERM_CHARACTERS and (key := term_key(text)) not in seen:
                    seen.add(key)
                    yield key
        if self._least > self._min_notes:
            yield from filterfalse(seen.__contains__, Mined(self._words, self._min_notes))

    def _spell_out(self, number: int) -> str:
        """Return the text of the mined phrase or single word with this number."""
        if number < len(self._singles):
            return self._singles[number]
        words, ids = self._words.words, self._phrases[number - len(self._singles)].tolist()
        return " ".join([words[each] for each in ids if each >= 0])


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
        is_digits=words.where(str.isdigit),
    )


def _find_longer_runs(
    words: Words, roles: _Roles, levels: Sequence[_Runs], min_notes: int
) -> _Runs:
    """Count the runs of words that are one longer than the known ones, and keep recurring ones."""
    step = partial(_count_longer_runs, roles, [Lookup(each.keys) for each in levels])
    label = f"Mining, pass {len(levels) + 1} of {_MAX_WORDS - 1}"
    keys, counts, _ = sum_tallies(words.map(step, label))
    recurs = counts[:, 0] >= min_notes
    before, last = np.divmod(keys[recurs], len(words.words))
    rows = np.column_stack([levels[-1].words[before] if levels else before, last])
    return _Runs(keys[recurs], counts[recurs], rows.astype(np.int32))


def _count_longer_runs(roles: _Roles, levels: Sequence[Lookup], stream: Stream) -> Tally:
    """Count the runs in one shard that extend a known recurring run by one word.

    It also counts how often no other word runs on before each, and after it.
    """
    tokens, size, length = stream.tokens, len(roles.may_start), len(levels) + 2
    goes_on = roles.may_continue.take(tokens[1:]) & ~roles.only_ends.take(tokens[:-1])
    has_room = roles.may_start.take(tokens[:-length])
    for place in range(length - 1):
        has_room &= goes_on[place:][: len(has_room)]
    starts = np.flatnonzero(has_room)
    keys = tokens[starts].astype(np.int64) * size + tokens[starts + 1]
    for place, known in enumerate(levels, start=2):
        recurring = np.flatnonzero((runs := known(keys)) >= 0)
        starts = starts[recurring]
        keys = runs[recurring].astype(np.int64) * size + tokens[starts + place]
    last, after = tokens[starts + length - 1], tokens[starts + length]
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
    is_wrong = roles.is_digits[word] & ~words.flags(NUMBERED)[before]
    is_wrong |= words.flags(FRAMES)[before] & is_link[word]
    is_wrong |= is_article[word] & ~is_link[before]
    is_term: Flags = roles.may_end[rows[:, -1]] & ~is_wrong.any(axis=1)
    is_term &= ~(words.flags(OPENERS)[rows[:, 0]] & ((length < 3) | is_article[rows[:, 1]]))
    for apart, share in ((opened, _OPEN), (closed, _CLOSED)):
        is_term &= apart >= np.minimum(_OFTEN_ENOUGH, share * occurrences)
    times = partial(_occurrences_of, levels, roles, words.occurrences)
    for link in range(1, length - 1):
        some = np.flatnonzero(is_term & is_weak[rows[:, link]])
        left, right = rows[some, :link], rows[some, link + 1 :]
        after = np.where(is_article[right[:, 0]], times(right[:, 1:]), times(right))
        is_term[some] = occurrences[some] >= _COHESION * np.minimum(times(left), after)
    return is_term


def _occurrences_of(
    levels: Sequence[_Runs], roles: _Roles, of_words: Integers, rows: Integers
) -> NDArray[np.float64]:
    """Look up how often each run of word ids occurs. One that could be no term gets infinity."""
    if not rows.shape[1]:
        return np.full(len(rows), np.inf)
    runs, times = np.where(roles.may_start[rows[:, 0]], rows[:, 0], np.int64(-1)), of_words
    for level, column in zip(levels, rows.T[1:], strict=False):
        places = level.keys.searchsorted(keys := runs * len(of_words) + column)
        runs = np.where((runs >= 0) & (np.append(level.keys, -1)[places] == keys), places, -1)
        times = level.counts[:, 1]
    return np.where(roles.may_end[rows[:, -1]], np.append(times, np.inf)[runs], np.inf)


def _pad_to_longest(rows: NDArray[np.int32]) -> NDArray[np.int32]:
    """Pad rows of word ids with -1, to the length of the longest phrase that is mined."""
    return np.pad(rows, ((0, 0), (0, _MAX_WORDS - rows.shape[1])), constant_values=-1)
