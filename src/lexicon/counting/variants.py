"""Finds phrases by their bag of words: in any order, and with any filler words."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from medsyn.lexicon.counting.merging import Tally, sum_tallies
from medsyn.lexicon.counting.words import Stream, Words
from medsyn.lexicon.terms.bags import Hashes
from medsyn.support.arrays import Flags, firsts
from medsyn.support.lookup import Lookup
from medsyn.text.term_keys import MAX_TERM_CHARACTERS, term_key

_MAX_TOKENS = 7
_MIXER = 0x5851F42D4C957F2D  # odd, so that multiplying by it loses nothing


def find_bags(words: Words, wanted: Hashes, label: str) -> Iterator[tuple[str, int]]:
    """Find the phrases in the notes whose bag of words has one of the `wanted` hashes.

    Yield each as its term key and that hash, those in the most notes first.
    """
    is_word = words.is_word
    may_end = is_word & ~words.flags(words.function_words)
    wanted = np.sort(wanted)
    lookup = Lookup(wanted[firsts(wanted)])
    step = partial(_find_in_shard, lookup, words.hashes, words.is_content, is_word, may_end)
    _, counts, phrases = sum_tallies(words.map(step, label))
    singles = np.flatnonzero(words.is_content & may_end & (lookup(words.hashes) >= 0))
    alone = np.pad(singles[:, None], ((0, 0), (0, _MAX_TOKENS - 1)), constant_values=-1)
    rows, notes = np.vstack([alone, phrases]), np.append(words.notes[singles], counts[:, 0])
    rows = rows[np.lexsort((*rows.T[::-1], (rows >= 0).sum(axis=1), -notes))]
    for row, bag in zip(rows, np.append(words.hashes, 0)[rows].sum(axis=1).tolist(), strict=True):
        text = " ".join([words.words[each] for each in row.tolist() if each >= 0])
        if len(text) <= MAX_TERM_CHARACTERS:
            yield term_key(text), bag


def _find_in_shard(
    wanted: Lookup, hashes: Hashes, may_start: Flags, is_word: Flags, may_end: Flags, stream: Stream
) -> Tally:
    """Count the phrases of two to seven words in one shard whose bag of words is wanted.

    `hashes` and the flags are (words,). The tally's labels are each phrase's word ids.
    """
    tokens, found = stream.tokens, []
    starts = np.flatnonzero(may_start[tokens])
    sums = hashes[tokens[starts]]
    for length in range(2, _MAX_TOKENS + 1):
        goes_on = np.flatnonzero(is_word[tokens[starts + length - 1]])
        starts, sums = starts[goes_on], sums[goes_on]
        sums += hashes[last := tokens[starts + length - 1]]
        hits = np.flatnonzero(may_end[last])
        hits = starts[hits[wanted(sums[hits]) >= 0]]
        rows, keys = np.full((len(hits), _MAX_TOKENS), -1, np.int32), np.zeros(len(hits), np.int64)
        for place in range(length):
            rows[:, place] = tokens[hits + place]
            keys = (keys + rows[:, place] + 1) * _MIXER
        found.append(Tally.of(keys, stream.notes[hits], labels=rows))
    return sum_tallies(found)
