"""Gathers candidates for a term that the notes lack, by its vectors, letters and vocabularies."""

from collections.abc import Collection, Iterator
from itertools import compress

import numpy as np
from rapidfuzz import fuzz, process

from medsyn.lexicon.scoring.candidates import LongFormSearch, letters_to_expand
from medsyn.lexicon.table.lemmas import Lemma, Lemmas, Rows, aliases_of
from medsyn.lexicon.table.neighbours import FEW_QUERIES, nearest
from medsyn.lexicon.table.table import NEIGHBOURS, Table
from medsyn.support.progress import progress
from medsyn.text.lemmas import bag_of, content_words

_BY_SPELLING, _BY_LETTERS, _BY_ALIAS = 21, 15, 3


def wide_candidates(table: Table, terms: Collection[int], added: Collection[int]) -> Rows:
    """Return the pairs to judge for some terms that no note has, (pairs, 2).

    A term's aliases among the newly `added` rows share its candidates, to give paths to them.
    """
    lemmas, queries, pairs = table.lemmas, np.array(list(terms)), []
    table.search_neighbours(np.array([*terms, *added]))
    short_forms = table.knowledge.short_forms
    searches = zip(queries.tolist(), _by_meaning(table, queries), strict=True)
    for row, by_meaning in progress(searches, "Finding candidates", "terms", len(queries)):
        term, named = lemmas.rows[row], set(_by_vocabulary(table, row))
        aliases = [each for each in named if each in added and not lemmas.is_word[each]]
        neighbours, _ = table.neighbours(np.array([row, *aliases]))
        found = {*neighbours[0], *neighbours[1:, :_BY_ALIAS].ravel(), *by_meaning, *named}
        found.update(lemmas.rows_of([*term.words, *short_forms.get(term.bag, ())]))
        found.update(_by_spelling(lemmas, term), _by_letters(lemmas, term))
        pairs += [(one, other) for one in (row, *aliases) for other in found]
    return np.array(pairs, dtype=np.int64)


def _by_meaning(table: Table, queries: Rows) -> Iterator[Rows]:
    """Yield, for each query, the rows closest to it in meaning alone, rare lemmas included."""
    meaning, every = table.spaces.meaning, np.arange(len(table.lemmas))
    for start in range(0, len(queries), FEW_QUERIES):
        some = queries[start : start + FEW_QUERIES]
        yield from nearest(some, meaning.take(some), every, meaning, NEIGHBOURS)[0]


def _by_vocabulary(table: Table, row: int) -> Iterator[int]:
    """Yield the rows that have a lemma's words in any order, or that vocabularies list with it."""
    knowledge, term = table.knowledge, table.lemmas.rows[row]
    concepts = (knowledge.concepts[at] for at in knowledge.named.get(term.bag, {}))
    names = (text for concept in concepts for text, _ in concept.names)
    for bag in (term.bag, *map(bag_of, (*names, *aliases_of(term, knowledge)))):
        yield from table.lemmas.by_bag.get(bag, ())


def _by_spelling(lemmas: Lemmas, term: Lemma) -> Iterator[int]:
    """Yield the rows that are spelled most like a term, and those that are its initials."""
    alike = process.extract(term.key, lemmas.keys, scorer=fuzz.ratio, limit=_BY_SPELLING)
    yield from (row for _, _, row in alike)
    for words in (term.words, content_words(term.words)):
        yield from lemmas.rows_of(["".join(word[0] for word in words)])


def _by_letters(lemmas: Lemmas, term: Lemma) -> Iterator[int]:
    """Yield the commonest rows that a term could abbreviate, if it can be a short form."""
    if not (letters := letters_to_expand(term)):
        return
    # Initials may skip a first word of up to three letters.
    first, is_repeated = letters[0], (lemmas.notes > 1).tolist()
    start_alike = [
        row
        for row, key in compress(enumerate(lemmas.keys), is_repeated)
        if first in key[:4] and (key[0] == first or f" {first}" in f" {lemmas.bags[row]}")
    ]
    for _, rows in LongFormSearch(lemmas, start_alike).rows_with([letters]):
        yield from sorted(rows.tolist(), key=lambda row: -lemmas.notes[row])[:_BY_LETTERS]
