"""Gathers the pairs of lemmas that are worth judging. It errs on the side of too many."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from medsyn.lexicon.knowledge.alternatives import Alternatives
from medsyn.lexicon.scoring.lemmas import FREQUENT_NOTES, Lemma, Lemmas, Rows
from medsyn.lexicon.scoring.table import Table
from medsyn.lexicon.terms.bags import bag_hash
from medsyn.lexicon.terms.variants import nearby
from medsyn.support.progress import progress
from medsyn.text.abbreviations.short_forms import has_vowel

_NEIGHBOURS, _RARE_NEIGHBOURS = 8, 2
_BY_LETTERS, _EXPECTED = 6, 4
_SHORTEST_WORD = 5

Pair = tuple[int, int]


def find_candidates(table: Table, alternatives: Alternatives) -> Rows:
    """(pairs, 2), from neighbours, vocabularies, brackets, rewordings and the letters of words."""
    found = chain(
        _neighbours(table), _listed(table), _reworded(table, alternatives), _abbreviated(table)
    )
    pairs = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 2)
    linked = table.loose @ table.loose.T + table.counts.bracketed
    return distinct(np.vstack([pairs, np.stack(linked.nonzero(), axis=1)]), table)


def distinct(pairs: Rows, table: Table) -> Rows:
    """Each pair once, with the shorter lemma first."""
    size, lengths = len(table.lemmas), np.array(list(map(len, table.lemmas.keys)))
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1)
    pairs = np.stack(np.divmod(np.unique(pairs[:, 0] * size + pairs[:, 1]), size), axis=1)
    is_reversed = lengths[pairs[:, 0]] > lengths[pairs[:, 1]]
    return np.where(is_reversed[:, None], pairs[:, ::-1], pairs)


def _neighbours(table: Table) -> Iterator[Pair]:
    """The closest, and the closest that share no word: longer phrases would crowd those out."""
    lemmas = table.lemmas
    words = [frozenset(bag.split()) for bag in lemmas.bags]
    for query, found in enumerate(table.neighbours(np.arange(len(lemmas)))[0]):
        count = _NEIGHBOURS if lemmas.notes[query] >= FREQUENT_NOTES else _RARE_NEIGHBOURS
        rows = found.tolist()
        apart = (row for row in rows[count:] if words[query].isdisjoint(words[row]))
        yield from ((query, row) for row in (*rows[:count], *islice(apart, count)))


def _listed(table: Table) -> Iterator[Pair]:
    """Short forms with the long forms that a vocabulary or a note gives them."""
    for short, (listed, defined) in enumerate(zip(table.listed, table.defined, strict=True)):
        for bag in (*listed, *defined):
            yield from ((short, long) for long in table.lemmas.by_bag.get(bag, ()))


def _reworded(table: Table, alternatives: Alternatives) -> Iterator[Pair]:
    """Lemmas with the same words in another order, with one changed, or with one left out."""
    by_hash = {bag_hash(bag.split()): rows for bag, rows in table.lemmas.by_bag.items()}
    for query, bag in enumerate(progress(table.lemmas.bags, "Rewording", "terms")):
        words = tuple(bag.split())
        shorter = (bag_hash(words[:at] + words[at + 1 :]) for at in range(len(words)))
        for each in (bag_hash(words), *nearby(words, alternatives), *shorter):
            yield from ((query, row) for row in by_hash.get(each, ()))


def _abbreviated(table: Table) -> Iterator[Pair]:
    """Possible short forms, with the lemmas that have their letters and are used most like them."""
    lemmas, spaces = table.lemmas, table.spaces
    contexts = spaces.slots, spaces.sentences, spaces.topics, spaces.usage
    prior, longs = 0.15 * np.log1p(lemmas.notes), LongFormSearch(lemmas)
    for short, lemma in enumerate(progress(lemmas.rows, "Matching abbreviations", "terms")):
        for rows in longs.of(lemma) if lemma.notes else ():
            closeness = prior[rows] + _EXPECTED * spaces.meaning[rows] @ spaces.expected[short]
            closeness += sum(each[rows] @ each[short] for each in contexts)
            yield from ((short, rows[best]) for best in np.argsort(-closeness)[:_BY_LETTERS])


class LongFormSearch:
    """Searches the lemmas of two or more notes for the letters of a short form."""

    def __init__(self, lemmas: Lemmas) -> None:
        lines: dict[str, list[str]] = defaultdict(list)
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row in np.flatnonzero(lemmas.notes > 1).tolist():
            words = lemmas.rows[row].words
            if words:
                lines[words[0][0]].append(f"\n{lemmas.keys[row]}\t{row}")
            for some in {words, tuple(w for w in words if len(w) > 3)} if len(words) > 1 else ():
                self._by_initials["".join(word[0] for word in some)].append(row)
        self._lines = {letter: "".join(each) for letter, each in lines.items()}

    def of(self, short: Lemma) -> Iterator[list[int]]:
        """The rows with its letters as their initials, and then all that have them in order.

        A final "x" or "y" may stand for the rest of a word, as in "abx" and "appy".
        """
        letters = "".join(filter(str.isalnum, short.key))
        is_marked = short.capitals > 0.5 or not has_vowel(letters) or len(short.words) > 1
        if not (
            1 < len(letters) < _SHORTEST_WORD or (letters[1:] and short.is_short and is_marked)
        ):
            return
        yield self._by_initials.get(letters, [])
        kept = letters[:-1] if letters[-1] in "xy" else letters
        in_order = "".join(f"[^{re.escape(letter)}\t]*+{re.escape(letter)}" for letter in kept)
        found = re.findall(f"\n{in_order}[^\t]*+\t(\\d+)", self._lines.get(letters[0], ""))
        yield list(map(int, found))
