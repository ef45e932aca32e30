"""Gathers the pairs of lemmas that are worth judging. It errs on the side of too many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from medsyn.lexicon.knowledge.alternatives import Alternatives
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemma, Lemmas, Rows
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.bags import bag_hashes, nearby
from medsyn.support.arrays import (
    Integers,
    counted,
    firsts,
    overlaps,
    owners,
    ranges,
    ranks_within,
    sorted_distinct,
)
from medsyn.support.lookup import Lookup
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.words import Phrase

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

_NEIGHBOURS, _RARE_NEIGHBOURS = 8, 2
_BY_LETTERS, _EXPECTED = 6, 4
_SHORTEST_WORD = 5
_SHORT_FORMS_AT_ONCE = 256


def find_candidates(
    table: Table, alternatives: Alternatives, rows: Rows, workers: "Workers | None" = None
) -> Rows:
    """Return the pairs worth judging that have one of `rows` in them, (pairs, 2).

    They come from neighbours, vocabularies, brackets, rewordings and the letters of words.
    """
    linked = (table.loose[rows] @ table.loose.T + table.counts.bracketed[rows]).tocoo()
    found = chain(
        [near_pairs(table, rows, workers), _listed(table), np.c_[rows[linked.row], linked.col]],
        _abbreviated(table, rows, workers),
        _reworded(table, alternatives),
    )
    is_wanted = np.isin(np.arange(len(table.lemmas)), rows, kind="table")
    pairs = [each[is_wanted[each[:, 0]] | is_wanted[each[:, 1]]] for each in found]
    return distinct(np.vstack(pairs), table.lemmas)


def proposed_by_others(table: Table, rows: Rows) -> Rows:
    """Return pairs of a frequent one of `rows` and a lemma that would now have it as a neighbour.

    That lemma's own search is not run again in an update.
    """
    rows = rows[table.lemmas.notes[rows] >= FREQUENT_NOTES]
    neighbours, cosines = table.neighbours(rows)
    is_close = cosines > table.closeness(neighbours.ravel())[:, 1].reshape(cosines.shape)
    return np.asarray(np.c_[rows[is_close.nonzero()[0]], neighbours[is_close]])


def distinct(pairs: Rows, lemmas: Lemmas) -> Rows:
    """Return each pair of different rows once, with the shorter lemma first."""
    size, (one, other) = len(lemmas), pairs.T
    codes = np.minimum(one, other) * np.int64(size) + np.maximum(one, other)
    one, other = np.divmod(sorted_distinct(codes[one != other]), size)
    is_reversed = lemmas.lengths[one] > lemmas.lengths[other]
    return np.stack([np.where(is_reversed, other, one), np.where(is_reversed, one, other)], axis=1)


def near_pairs(table: Table, queries: Rows, workers: "Workers | None" = None) -> Rows:
    """Pair each query with its nearest lemmas, and with the nearest that share no word with it.

    Longer phrases around the query would otherwise crowd the latter out.
    """
    table.search_neighbours(queries, workers)
    words, pairs = _words_of(table.lemmas), []
    for some in in_blocks(queries):
        found, _ = table.neighbours(some)
        is_frequent = table.lemmas.notes[some, None] >= FREQUENT_NOTES
        room, own = (
            np.where(is_frequent, _NEIGHBOURS, _RARE_NEIGHBOURS),
            some.repeat(found.shape[1]),
        )
        is_nearest = np.arange(found.shape[1]) < room
        shared = overlaps(words, own, words, found.ravel()).reshape(found.shape)
        is_apart = ~is_nearest & (shared == 0)
        is_taken = is_nearest | (is_apart & (is_apart.cumsum(axis=1) <= room))
        pairs.append(np.c_[own[is_taken.ravel()], found[is_taken]])
    return np.vstack(pairs)


def _words_of(lemmas: Lemmas) -> csr_array:
    """Return a (lemmas, words) matrix of the words in each lemma's bag."""
    id_of: dict[str, int] = defaultdict(count().__next__)
    bags = list(map(str.split, lemmas.bags))
    ids = np.fromiter(map(id_of.__getitem__, chain.from_iterable(bags)), np.int32)
    return counted(owners(list(map(len, bags))), ids, (len(bags), len(id_of)))


def _listed(table: Table) -> Rows:
    """Pair each short form with the long forms that a vocabulary or a note gives it."""
    lemmas, stated = table.lemmas, table.definitions_by_key
    defined = (row for row, key in enumerate(lemmas.keys) if key in stated)
    long_forms = chain(enumerate(table.listed[:]), ((row, table.defined[row]) for row in defined))
    pairs = [
        (short, long)
        for short, bags in long_forms
        for bag in bags
        for long in lemmas.by_bag.get(bag, ())
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _reworded(table: Table, alternatives: Alternatives) -> Iterator[Rows]:
    """Pair lemmas that have the same words in another order, or one word changed or left out."""
    bags = [tuple(bag.split()) for bag in table.lemmas.bags]
    order = np.argsort(hashes := bag_hashes(bags))
    starts = firsts(hashes[order])
    known, sizes = Lookup(hashes[order[starts]]), np.diff(starts, append=len(bags))
    for queries, wanted in nearby(bags, alternatives, or_shorter=True):
        hits = np.flatnonzero((places := known(wanted)) >= 0)
        first, alike = starts[places[hits]], sizes[places[hits]]
        yield np.c_[np.repeat(queries[hits], alike), order[ranges(first, alike)]]


def _abbreviated(table: Table, rows: Rows, workers: "Workers | None") -> Iterator[Rows]:
    """Pair possible short forms with the lemmas that have their letters and are used most alike.

    The short forms are those among `rows`, and those that are the initials of one.
    """
    lemmas, spaces = table.lemmas, table.spaces
    contexts = spaces.slots, spaces.sentences, spaces.topics, spaces.usage
    prior, search = 0.15 * np.log1p(lemmas.notes), LongFormSearch(lemmas, range(len(lemmas)))
    initials = (each for row in rows.tolist() for each in _initials(lemmas.rows[row].words))
    by_first_letter = defaultdict[str, dict[int, str]](dict)
    for row in sorted_distinct(np.r_[rows, np.array(lemmas.rows_of(initials), int)]).tolist():
        if (lemma := lemmas.rows[row]).notes and (letters := letters_to_expand(lemma)):
            by_first_letter[letters[0]][row] = letters

    def likeliest(some: list[tuple[int, str]]) -> Rows:
        """Pair some short forms, each given with its letters, with the best of each search."""
        own, pairs = np.array([row for row, _ in some]), []
        for places, longs in search.rows_with([letters for _, letters in some]):
            shorts = own[places]
            meant = spaces.meaning.cosines(longs, spaces.expected, shorts)
            closeness = prior[longs] + _EXPECTED * meant
            closeness += sum(each.cosines(longs, each, shorts) for each in contexts)
            pairs.append(np.c_[shorts, longs][ranks_within(places, closeness) < _BY_LETTERS])
        return np.vstack(pairs)

    groups = (list(each.items()) for each in by_first_letter.values())
    size = _SHORT_FORMS_AT_ONCE
    parts = [each[at : at + size] for each in groups for at in range(0, len(each), size)]
    if workers:
        return workers.map(likeliest, parts, "Matching abbreviations", len(parts))
    return map(likeliest, parts)


def _initials(words: Phrase) -> set[str]:
    """Return a phrase's initials in two ways: of all its words, and of those over three letters."""
    if len(words) < 2:
        return set()
    return {"".join([word[0] for word in words if len(word) > least]) for least in (0, 3)}


def letters_to_expand(short: Lemma) -> str:
    """Return a lemma's letters and digits if it could be a short form, and otherwise ""."""
    letters = key if (key := short.key).isalnum() else "".join(filter(str.isalnum, key))
    if len(letters) >= _SHORTEST_WORD and not short.is_short:
        return ""
    is_marked = short.capitals > 0.5 or not has_vowel(letters) or len(short.words) > 1
    return letters if len(letters) > 1 and (len(letters) < _SHORTEST_WORD or is_marked) else ""


class LongFormSearch:
    """Searches those of `rows` that are in two or more notes for the letters of a short form."""

    def __init__(self, lemmas: Lemmas, rows: Iterable[int]) -> None:
        """Index the given lemmas by their first letter and by their initials."""
        self._keys = lemmas.keys
        self._by_first_letter: dict[str, list[int]] = defaultdict(list)
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row in filter((lemmas.notes > 1).__getitem__, rows):
            words = lemmas.rows[row].words
            if words:
                self._by_first_letter[words[0][0]].append(row)
            for initials in _initials(words):
                self._by_initials[initials].append(row)

    def rows_with(self, shorts: Sequence[str]) -> Iterator[tuple[Integers, Rows]]:
        """Yield the rows with a short form's letters as initials, and then all with them in order.

        The short forms start with one letter, and each row comes with the place of its own. A final
        "x" or "y" may stand for the rest of a word, as in "abx" and "appy".
        """
        found = [self._by_initials.get(letters, []) for letters in shorts]
        yield owners(list(map(len, found))), np.fromiter(chain.from_iterable(found), np.int64)
        rows = self._by_first_letter.get(shorts[0][0], [])
        kept = [letters[:-1] if letters[-1] in "xy" else letters for letters in shorts]
        keys = [self._keys[row] for row in rows]
        in_order = cdist(kept, keys, scorer=LCSseq.similarity, dtype=np.uint8)
        places, at = np.nonzero(in_order == np.array(list(map(len, kept)), np.uint8)[:, None])
        yield places, np.array(rows, np.int64)[at]
