"""Labels pairs of lemmas: by a key, by reviewers' decisions, by planting and by vocabularies."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.abbreviations.meanings import looks_like_a_word
from medsyn.lexicon.fitting.planting import Plant
from medsyn.lexicon.scoring.features.concepts import Concepts
from medsyn.lexicon.scoring.reviewed import Decided
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemmas, Rows
from medsyn.lexicon.table.table import Table

_CLOSE = 0.3  # the label of a term that a key calls neither right nor wrong
_PERHAPS_SYNONYM = 0.7  # a cosine from which an unlabelled pair is not taken to be wrong
_VOCABULARY_SEEDS = 3000
_USUAL_SENSE, _UNUSUAL_SENSE = 0.3, 0.02
_SOLE_SENSE = 0.85  # the label of the only sense that is listed for an acronym


class Seed(NamedTuple):
    """A line of a key: a term with all its synonyms in the notes."""

    seed: str
    synonyms: Sequence[str]
    close: Sequence[str] = ()


class Label(NamedTuple):
    """How far the lemma in `row` and the other of a pair are synonyms, from 0 to 1."""

    row: int
    pair: int
    value: float


class Neighbours:
    """Looks up the pairs that a lemma is in."""

    def __init__(self, lemmas: Lemmas, pairs: Rows) -> None:
        self.lemmas, self.pairs = lemmas, pairs
        self._order = np.argsort(pairs.ravel(), kind="stable")
        self._starts = np.searchsorted(pairs.ravel()[self._order], np.arange(len(lemmas) + 1))

    def of(self, row: int, unseen_too: bool = False) -> Iterator[tuple[int, int]]:
        """Each pair's index and other row, as a rule only where the notes have that other lemma."""
        for place in self._order[self._starts[row] : self._starts[row + 1]].tolist():
            if self.lemmas.notes[other := int(self.pairs[place // 2, 1 - place % 2])] or unseen_too:
                yield place // 2, other


def by_key(
    near: Neighbours, seeds: Iterable[Seed], made_up: set[int], table: Table
) -> Iterator[Label]:
    """What a key omits is wrong, but for rare long and short forms, which keys overlook."""
    lemmas, find = near.lemmas, near.lemmas.find

    def is_overlooked(row: int, other: int) -> bool:
        is_listed = (
            lemmas.bags[other] in table.listed[row] or lemmas.bags[row] in table.listed[other]
        )
        return is_listed and lemmas.notes[other] < FREQUENT_NOTES

    for seed, synonyms, close in seeds:
        values = dict.fromkeys(map(find, close), _CLOSE) | dict.fromkeys(map(find, synonyms), 1)
        if (row := find(seed)) is not None:
            for pair, other in near.of(row):
                if other not in made_up and (other in values or not is_overlooked(row, other)):
                    yield Label(row, pair, values.get(other, 0))


def by_decisions(near: Neighbours, decided: Decided) -> Iterator[Label]:
    for (row, term), relation in zip(decided.pairs.tolist(), decided.relations, strict=True):
        yield from (Label(row, pair, not relation) for pair, other in near.of(row) if other == term)


def by_planting(near: Neighbours, plants: Iterable[Plant], table: Table) -> Iterator[Label]:
    """A variant means its term and nothing else. That term's own likely synonyms are left out."""
    meaning = table.spaces.meaning
    for plant in plants:
        term, row = near.lemmas.find(plant.term), near.lemmas.find(plant.variant)
        if row is None or term is None:
            continue
        for pair, other in near.of(row, unseen_too=True):
            if other == term or meaning[term] @ meaning[other] < _PERHAPS_SYNONYM:
                yield Label(row, pair, other == term)


def by_vocabulary(
    near: Neighbours, table: Table, unused: set[int], is_complete: bool = False
) -> Iterator[Label]:
    """Names of one concept, names of two, and abbreviations in their usual senses.

    `table` has the knowledge that labels; the pairs' features may have been made without it. If
    it `is_complete`, then what it does not list and is not very alike counts as wrong.
    """
    found, meaning = Concepts(table).features(near.pairs), table.spaces.meaning
    is_same, is_loose = found["same_concept"] > 0, found["same_concept_loosely"] > 0
    is_different = (found["different_concepts"] + found["different_drugs"] > 0) & ~is_loose
    named = np.intersect1d(np.flatnonzero(np.diff(table.exact.indptr)), table.lemmas.frequent)
    rows = sorted(set(named.tolist()) - unused)
    for row in random.Random(0).sample(rows, min(len(rows), _VOCABULARY_SEEDS)):
        for pair, other in near.of(row):
            is_unlike = is_complete and meaning[row] @ meaning[other] < _PERHAPS_SYNONYM
            if other not in unused and (is_same[pair] or is_different[pair] or is_unlike):
                yield Label(row, pair, bool(is_same[pair]))
    for row, senses in enumerate(table.listed):
        if senses and row not in unused and table.lemmas.notes[row]:
            yield from _by_listing(near, row, table, unused)


def _by_listing(near: Neighbours, row: int, table: Table, unused: set[int]) -> Iterator[Label]:
    senses, lemmas, meaning = table.listed[row], table.lemmas, table.spaces.meaning
    longs = [long for bag in senses for long in lemmas.by_bag.get(bag, ())]
    for pair, other in near.of(row):
        if other in unused:
            continue
        if listing := senses.get(lemmas.bags[other]):
            if (listing.share or (len(senses) == 1)) >= _USUAL_SENSE:
                yield Label(row, pair, 1)
        elif (meaning[longs] @ meaning[other] < _PERHAPS_SYNONYM).all():
            yield Label(row, pair, 0)


def by_shares(near: Neighbours, table: Table, knowing: Table, unused: set[int]) -> Iterator[Label]:
    """The senses that `table` lists, by how clinicians use them according to `knowing`.

    Lists are full of senses that notes never mean, such as a scoring system for "mild".
    """
    lemmas, meaning = table.lemmas, table.spaces.meaning
    for row, senses in enumerate(table.listed):
        if not senses or lemmas.notes[row] < 2 or row in unused:
            continue
        lemma, shares = lemmas.rows[row], {b: e.share for b, e in knowing.listed[row].items()}
        usual = [bag for bag, share in shares.items() if (share or 0) >= _USUAL_SENSE]
        longs = [long for bag in usual for long in lemmas.by_bag.get(bag, ())]
        for pair, other in near.of(row, unseen_too=True):
            if (bag := lemmas.bags[other]) not in senses or other in unused:
                continue
            if bag in usual:
                yield Label(row, pair, 1)
            elif usual and (shares.get(bag) or 0) < _UNUSUAL_SENSE:
                if longs and (meaning[longs] @ meaning[other] < _PERHAPS_SYNONYM).all():
                    yield Label(row, pair, 0)
            elif looks_like_a_word(lemma) and senses[bag].short.isupper():
                yield Label(row, pair, 0)
            elif len(shares) == 1 and len(lemma.key) > 2 and lemma.capitals > 0.5:
                yield Label(row, pair, _SOLE_SENSE)
