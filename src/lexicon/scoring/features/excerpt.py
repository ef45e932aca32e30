"""Computes the features of a few pairs without going over the whole table."""

from collections.abc import Callable

import numpy as np

from medsyn.lexicon.scoring.features.pairs import Features, PairFeatures
from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.table import Table
from medsyn.text.lemmas import content_words, lemma_key


def features_on_excerpt(table: Table, pairs: Rows) -> Callable[[Rows], Features]:
    """Return a function that gives any of these pairs the features that the whole table would."""
    rows = _rows_needed(table.lemmas, pairs)
    describe = PairFeatures(table.excerpt(rows))
    return lambda some: describe(rows.searchsorted(some))


def _rows_needed(lemmas: Lemmas, pairs: Rows) -> Rows:
    """Return the rows that some pairs' features read: their own, their words', and their parts'.

    A part is the words that one lemma of a pair has and the other lacks.
    """
    rows = {0, *pairs.ravel().tolist()}  # a table is never empty
    keys = {key for row in rows for key in (lemmas.keys[row], *lemmas.rows[row].words)}
    content = {row: content_words(lemmas.rows[row].words) for row in rows}
    for one, other in [*pairs.tolist(), *pairs[:, ::-1].tolist()]:
        keys.add(lemma_key(tuple(word for word in content[one] if word not in content[other])))
    return np.array(sorted(rows.union(lemmas.rows_of(keys))))
