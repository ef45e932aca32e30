"""Labels pairs of lemmas: by a key, reviewers' decisions, synthetic variants and vocabularies."""

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.abbreviations.meanings import looks_like_a_word
from medsyn.lexicon.fitting.key import Seed
from medsyn.lexicon.fitting.planting import SyntheticVariant
from medsyn.lexicon.scoring.features.concepts import Concepts
from medsyn.lexicon.scoring.reviewed import Decided
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemmas, Rows
from medsyn.lexicon.table.table import Table

_CLOSE = 0.3  # the label of a term that a key calls neither right nor wrong
_PERHAPS_SYNONYM = 0.7  # a cosine from which an unlabelled pair is not taken to be wrong
_VOCABULARY_SEEDS = 3000
_USUAL_SENSE, _UNUSUAL_SENSE = 0.3, 0.02
_SOLE_SENSE = 0.85  # the label of the only sense that is listed for an acronym


class Label(NamedTuple):
    """The label of a pair that the lemma in `row` is in, from 0 (no synonyms) to 1."""

    row: int
    pair: int
    value: float


class PairLookup:
    """Looks up the pairs that a lemma is in."""

    def __init__(self, lemmas: Lemmas, pairs: Rows) -> None:
        """Sort the pairs by lemma, so that any lemma's pairs can be looked up."""
        self.lemmas, self.pairs = lemmas, pairs
        self._order = np.argsort(pairs.ravel(), kind="stable")
        self._starts = np.searchsorted(pairs.ravel()[self._order], np.arange(len(lemmas) + 1))

    def of(self, row: int, unseen_too: bool = False) -> Iterator[tuple[int, int]]:
        """Yield the index and the other lemma of each candidate pair that a lemma is in.

        Unless `unseen_too`, pairs whose other lemma is in no note are skipped.
        """
        for place in self._order[self._starts[row] : self._starts[row + 1]].tolist():
            if self.lemmas.notes[other := int(self.pairs[place // 2, 1 - place % 2])] or unseen_too:
                yield place // 2, other


def by_key(
    lookup: PairLookup, seeds: Iterable[Seed], made_up: set[int], table: Table
) -> Iterator[Label]:
    """Label each seed's pairs from a key: 1 for its synonyms, 0.3 for close terms, else 0.

    Synthetic variants get no label. Nor do rare listed long and short forms that the key omits,
    since keys overlook them.
    """
    lemmas, find = lookup.lemmas, lookup.lemmas.find

    def is_overlooked(row: int, other: int) -> bool:
        """Return whether `other` is rare, and listed as a long or short form of `row`."""
        is_listed = (
            lemmas.bags[other] in table.listed[row] or lemmas.bags[row] in table.listed[other]
        )
        return is_listed and lemmas.notes[other] < FREQUENT_NOTES

    for line in seeds:
        values = dict.fromkeys(map(find, line.close), _CLOSE)
        values |= dict.fromkeys(map(find, line.synonyms), 1)
        if (row := find(line.seed)) is not None:
            for pair, other in lookup.of(row):
                if other not in made_up and (other in values or not is_overlooked(row, other)):
                    yield Label(row, pair, values.get(other, 0))


def by_decisions(lookup: PairLookup, decided: Decided) -> Iterator[Label]:
    """Label each pair that reviewers decided: 1 if they accepted it as a synonym, and else 0."""
    for (row, term), relation in zip(decided.pairs.tolist(), decided.relations, strict=True):
        yield from (
            Label(row, pair, not relation) for pair, other in lookup.of(row) if other == term
        )


def by_variants(
    lookup: PairLookup, variants: Iterable[SyntheticVariant], table: Table
) -> Iterator[Label]:
    """Label each synthetic variant's pairs: 1 with its original term, and 0 with any other.

    A lemma that is so like the original that it may be a synonym gets no label.
    """
    meaning = table.spaces.meaning
    for synthetic in variants:
        term, row = lookup.lemmas.find(synthetic.term), lookup.lemmas.find(synthetic.variant)
        if row is None or term is None:
            continue
        for pair, other in lookup.of(row, unseen_too=True):
            if other == term or meaning[term] @ meaning[other] < _PERHAPS_SYNONYM:
                yield Label(row, pair, other == term)


def by_vocabulary(
    lookup: PairLookup, table: Table, unused: set[int], is_complete: bool = False
) -> Iterator[Label]:
    """Label pairs from vocabularies: 1 for names of one concept, and 0 for names of two.

    Listed abbreviations are labelled too. `table` has the knowledge that labels; the pairs'
    features may have been made without it. If it `is_complete`, then what it does not list and is
    not very alike counts as wrong.
    """
    found, meaning = Concepts(table).features(lookup.pairs), table.spaces.meaning
    is_same, is_loose = found["same_concept"] > 0, found["same_concept_loosely"] > 0
    is_different = (found["different_concepts"] + found["different_drugs"] > 0) & ~is_loose
    named = np.intersect1d(np.flatnonzero(np.diff(table.exact.indptr)), table.lemmas.frequent)
    rows = sorted(set(named.tolist()) - unused)
    for row in random.Random(0).sample(rows, min(len(rows), _VOCABULARY_SEEDS)):
        for pair, other in lookup.of(row):
            is_unlike = is_complete and meaning[row] @ meaning[other] < _PERHAPS_SYNONYM
            if other not in unused and (is_same[pair] or is_different[pair] or is_unlike):
                yield Label(row, pair, bool(is_same[pair]))
    for row, senses in enumerate(table.listed):
        if senses and row not in unused and table.lemmas.notes[row]:
            yield from _by_listing(lookup, row, table, unused)


def _by_listing(lookup: PairLookup, row: int, table: Table, unused: set[int]) -> Iterator[Label]:
    """Label an abbreviation's pairs: 1 for its usual senses, 0 for terms unlike any sense."""
    senses, lemmas, meaning = table.listed[row], table.lemmas, table.spaces.meaning
    longs = [long for bag in senses for long in lemmas.by_bag.get(bag, ())]
    for pair, other in lookup.of(row):
        if other in unused:
            continue
        if listing := senses.get(lemmas.bags[other]):
            if (listing.share or (len(senses) == 1)) >= _USUAL_SENSE:
                yield Label(row, pair, 1)
        elif (meaning[longs] @ meaning[other] < _PERHAPS_SYNONYM).all():
            yield Label(row, pair, 0)


def by_shares(
    lookup: PairLookup, table: Table, informed: Table, unused: set[int]
) -> Iterator[Label]:
    """Label the listed senses of abbreviations by how often clinicians mean each.

    A usual sense gets 1. A very rare one gets 0, as does an acronym's sense for an ordinary word:
    lists are full of senses that notes never mean, such as a scoring system for "mild". `table`
    lists the senses, and `informed` has their shares.
    """
    lemmas, meaning = table.lemmas, table.spaces.meaning
    for row, senses in enumerate(table.listed):
        if not senses or lemmas.notes[row] < 2 or row in unused:
            continue
        lemma, shares = lemmas.rows[row], {b: e.share for b, e in informed.listed[row].items()}
        usual = [bag for bag, share in shares.items() if (share or 0) >= _USUAL_SENSE]
        longs = [long for bag in usual for long in lemmas.by_bag.get(bag, ())]
        for pair, other in lookup.of(row, unseen_too=True):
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
