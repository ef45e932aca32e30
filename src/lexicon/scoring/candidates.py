"""Gathers the pairs of lemmas that are worth judging. It errs on the side of too many."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from medsyn.lexicon.knowledge.alternatives import Alternatives
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemma, Lemmas, Rows
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.bags import bag_hash, nearby
from medsyn.support.arrays import firsts, ranges
from medsyn.support.lookup import Lookup
from medsyn.support.progress import progress
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.words import Phrase

_NEIGHBOURS, _RARE_NEIGHBOURS = 8, 2
_BY_LETTERS, _EXPECTED = 6, 4
_SHORTEST_WORD = 5

Pair = tuple[int, int]


def find_candidates(table: Table, alternatives: Alternatives, rows: Rows) -> Rows:
    """Return the pairs worth judging that have one of `rows` in them, (pairs, 2).

    They come from neighbours, vocabularies, brackets, rewordings and the letters of words.
    """
    found = chain(near_pairs(table, rows), _listed(table), _abbreviated(table, rows))
    pairs = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 2)
    linked = (table.loose[rows] @ table.loose.T + table.counts.bracketed[rows]).tocoo()
    pairs = np.vstack([pairs, *_reworded(table, alternatives), np.c_[rows[linked.row], linked.col]])
    return distinct(pairs[np.isin(pairs, rows).any(axis=1)], table.lemmas)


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
    size, pairs = len(lemmas), np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1)
    pairs = np.stack(np.divmod(np.unique(pairs[:, 0] * size + pairs[:, 1]), size), axis=1)
    is_reversed = lemmas.lengths[pairs[:, 0]] > lemmas.lengths[pairs[:, 1]]
    return np.where(is_reversed[:, None], pairs[:, ::-1], pairs)


def near_pairs(table: Table, queries: Rows) -> Iterator[Pair]:
    """Pair each query with its nearest lemmas, and with the nearest that share no word with it.

    Longer phrases around the query would otherwise crowd the latter out.
    """
    lemmas = table.lemmas
    words = list(map(str.split, lemmas.bags))
    for query, found in zip(queries.tolist(), table.neighbours(queries)[0], strict=True):
        count = _NEIGHBOURS if lemmas.notes[query] >= FREQUENT_NOTES else _RARE_NEIGHBOURS
        rows, own = found.tolist(), set(words[query])
        apart = (row for row in rows[count:] if own.isdisjoint(words[row]))
        yield from ((query, row) for row in (*rows[:count], *islice(apart, count)))


def _listed(table: Table) -> Iterator[Pair]:
    """Pair each short form with the long forms that a vocabulary or a note gives it."""
    for short, (listed, defined) in enumerate(zip(table.listed, table.defined, strict=True)):
        for bag in (*listed, *defined):
            yield from ((short, long) for long in table.lemmas.by_bag.get(bag, ()))


def _reworded(table: Table, alternatives: Alternatives) -> Iterator[Rows]:
    """Pair lemmas that have the same words in another order, or one word changed or left out."""
    bags = [tuple(bag.split()) for bag in table.lemmas.bags]
    order = np.argsort(hashes := np.fromiter(map(bag_hash, bags), np.int64))
    starts = firsts(hashes[order])
    known, sizes = Lookup(hashes[order[starts]]), np.diff(starts, append=len(bags))
    for queries, wanted in nearby(bags, alternatives, or_shorter=True):
        hits = np.flatnonzero((places := known(wanted)) >= 0)
        first, alike = starts[places[hits]], sizes[places[hits]]
        yield np.c_[np.repeat(queries[hits], alike), order[ranges(first, alike)]]


def _abbreviated(table: Table, rows: Rows) -> Iterator[Pair]:
    """Pair possible short forms with the lemmas that have their letters and are used most alike.

    The short forms are those among `rows`, and those that are the initials of one.
    """
    lemmas, spaces = table.lemmas, table.spaces
    contexts = spaces.slots, spaces.sentences, spaces.topics, spaces.usage
    prior, longs = 0.15 * np.log1p(lemmas.notes), LongFormSearch(lemmas, range(len(lemmas)))
    initials = (each for row in rows.tolist() for each in _initials(lemmas.rows[row].words))
    shorts = sorted({*rows.tolist(), *lemmas.rows_of(initials)})
    for short in progress(shorts, "Matching abbreviations", "terms"):
        letters = letters_to_expand(lemmas.rows[short]) if lemmas.notes[short] else ""
        for found in filter(len, map(np.array, longs.rows_with(letters) if letters else ())):
            closeness = prior[found] + _EXPECTED * spaces.meaning.dot(found, spaces.expected[short])
            closeness += sum(each.dot(found, each[short]) for each in contexts)
            yield from ((short, row) for row in found[np.argsort(-closeness)[:_BY_LETTERS]])


def _initials(words: Phrase) -> set[str]:
    """Return a phrase's initials in two ways: of all its words, and of those over three letters."""
    if len(words) < 2:
        return set()
    return {"".join([word[0] for word in words if len(word) > least]) for least in (0, 3)}


def letters_to_expand(short: Lemma) -> str:
    """Return a lemma's letters and digits if it could be a short form, and otherwise ""."""
    letters = "".join(filter(str.isalnum, short.key))
    is_marked = short.capitals > 0.5 or not has_vowel(letters) or len(short.words) > 1
    is_short_enough = len(letters) < _SHORTEST_WORD or (short.is_short and is_marked)
    return letters if len(letters) > 1 and is_short_enough else ""


class LongFormSearch:
    """Searches those of `rows` that are in two or more notes for the letters of a short form."""

    def __init__(self, lemmas: Lemmas, rows: Iterable[int]) -> None:
        """Index the given lemmas by their first letter and by their initials."""
        lines: dict[str, list[str]] = defaultdict(list)
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row in filter((lemmas.notes > 1).__getitem__, rows):
            words = lemmas.rows[row].words
            if words:
                lines[words[0][0]].append(f"\n{lemmas.keys[row]}\t{row}")
            for initials in _initials(words):
                self._by_initials[initials].append(row)
        self._lines = {letter: "".join(each) for letter, each in lines.items()}

    def rows_with(self, letters: str) -> Iterator[list[int]]:
        """Yield the rows with `letters` as initials, and then all that have them in order.

        A final "x" or "y" may stand for the rest of a word, as in "abx" and "appy".
        """
        yield self._by_initials.get(letters, [])
        kept = letters[:-1] if letters[-1] in "xy" else letters
        in_order = "".join(f"[^{re.escape(letter)}\t]*+{re.escape(letter)}" for letter in kept)
        found = re.findall(f"\n{in_order}[^\t]*+\t(\\d+)", self._lines.get(letters[0], ""))
        yield list(map(int, found))
