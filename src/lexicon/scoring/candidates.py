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
    """(pairs, 2), from neighbours, vocabularies, brackets, rewordings and the letters of words.

    Each has one of `rows` in it.
    """
    found = chain(near_pairs(table, rows), _listed(table), _abbreviated(table, rows))
    pairs = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 2)
    linked = (table.loose[rows] @ table.loose.T + table.counts.bracketed[rows]).tocoo()
    pairs = np.vstack([pairs, *_reworded(table, alternatives), np.c_[rows[linked.row], linked.col]])
    return distinct(pairs[np.isin(pairs, rows).any(axis=1)], table)


def distinct(pairs: Rows, table: Table) -> Rows:
    """Each pair once, with the shorter lemma first."""
    size, lengths = len(table.lemmas), np.array(list(map(len, table.lemmas.keys)))
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1)
    pairs = np.stack(np.divmod(np.unique(pairs[:, 0] * size + pairs[:, 1]), size), axis=1)
    is_reversed = lengths[pairs[:, 0]] > lengths[pairs[:, 1]]
    return np.where(is_reversed[:, None], pairs[:, ::-1], pairs)


def near_pairs(table: Table, queries: Rows) -> Iterator[Pair]:
    """The closest, and the closest that share no word: longer phrases would crowd those out."""
    lemmas = table.lemmas
    words = list(map(str.split, lemmas.bags))
    for query, found in zip(queries.tolist(), table.neighbours(queries)[0], strict=True):
        count = _NEIGHBOURS if lemmas.notes[query] >= FREQUENT_NOTES else _RARE_NEIGHBOURS
        rows, own = found.tolist(), set(words[query])
        apart = (row for row in rows[count:] if own.isdisjoint(words[row]))
        yield from ((query, row) for row in (*rows[:count], *islice(apart, count)))


def _listed(table: Table) -> Iterator[Pair]:
    """Short forms with the long forms that a vocabulary or a note gives them."""
    for short, (listed, defined) in enumerate(zip(table.listed, table.defined, strict=True)):
        for bag in (*listed, *defined):
            yield from ((short, long) for long in table.lemmas.by_bag.get(bag, ()))


def _reworded(table: Table, alternatives: Alternatives) -> Iterator[Rows]:
    """Lemmas with the same words in another order, with one changed, or with one left out."""
    bags = [tuple(bag.split()) for bag in table.lemmas.bags]
    order = np.argsort(hashes := np.fromiter(map(bag_hash, bags), np.int64))
    starts = firsts(hashes[order])
    known, sizes = Lookup(hashes[order[starts]]), np.diff(starts, append=len(bags))
    for queries, wanted in nearby(bags, alternatives, or_shorter=True):
        hits = np.flatnonzero((places := known(wanted)) >= 0)
        first, alike = starts[places[hits]], sizes[places[hits]]
        yield np.c_[np.repeat(queries[hits], alike), order[ranges(first, alike)]]


def _abbreviated(table: Table, rows: Rows) -> Iterator[Pair]:
    """Possible short forms, with the lemmas that have their letters and are used most like them.

    They are those among `rows`, and those that are the initials of one.
    """
    lemmas, spaces = table.lemmas, table.spaces
    contexts = spaces.slots, spaces.sentences, spaces.topics, spaces.usage
    prior, longs = 0.15 * np.log1p(lemmas.notes), LongFormSearch(lemmas, range(len(lemmas)))
    initials = (each for row in rows.tolist() for each in _initials(lemmas.rows[row].words))
    shorts = sorted({*rows.tolist(), *lemmas.rows_of(initials)})
    for short in progress(shorts, "Matching abbreviations", "terms"):
        letters = letters_to_expand(lemmas.rows[short]) if lemmas.notes[short] else ""
        for found in filter(len, map(np.array, longs.of(letters) if letters else ())):
            closeness = prior[found] + _EXPECTED * spaces.meaning.dot(found, spaces.expected[short])
            closeness += sum(each.dot(found, each[short]) for each in contexts)
            yield from ((short, row) for row in found[np.argsort(-closeness)[:_BY_LETTERS]])


def _initials(words: Phrase) -> set[str]:
    """Of all the words of a phrase, and of its longer ones."""
    if len(words) < 2:
        return set()
    return {"".join([word[0] for word in words if len(word) > least]) for least in (0, 3)}


def letters_to_expand(short: Lemma) -> str:
    """Its letters, or "" if it cannot be a short form."""
    letters = "".join(filter(str.isalnum, short.key))
    is_marked = short.capitals > 0.5 or not has_vowel(letters) or len(short.words) > 1
    return letters * (
        len(letters) > 1 and (len(letters) < _SHORTEST_WORD or (short.is_short and is_marked))
    )


class LongFormSearch:
    """Searches those of `rows` that are in two or more notes for the letters of a short form."""

    def __init__(self, lemmas: Lemmas, rows: Iterable[int]) -> None:
        lines: dict[str, list[str]] = defaultdict(list)
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row in filter((lemmas.notes > 1).__getitem__, rows):
            words = lemmas.rows[row].words
            if words:
                lines[words[0][0]].append(f"\n{lemmas.keys[row]}\t{row}")
            for initials in _initials(words):
                self._by_initials[initials].append(row)
        self._lines = {letter: "".join(each) for letter, each in lines.items()}

    def of(self, letters: str) -> Iterator[list[int]]:
        """The rows with `letters` as their initials, and then all that have them in order.

        A final "x" or "y" may stand for the rest of a word, as in "abx" and "appy".
        """
        yield self._by_initials.get(letters, [])
        kept = letters[:-1] if letters[-1] in "xy" else letters
        in_order = "".join(f"[^{re.escape(letter)}\t]*+{re.escape(letter)}" for letter in kept)
        found = re.findall(f"\n{in_order}[^\t]*+\t(\\d+)", self._lines.get(letters[0], ""))
        yield list(map(int, found))
