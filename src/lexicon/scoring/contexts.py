"""Turns the counts of where lemmas occur into vectors."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from medsyn.lexicon.counting.surroundings import Surroundings
from medsyn.lexicon.scoring.directions import Directions
from medsyn.lexicon.scoring.lemmas import Lemmas, Rows
from medsyn.lexicon.scoring.spaces import Spaces, in_blocks, word_vectors
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.support.arrays import Vectors, incidence, unit

_SLOT_DIM = 96
_RIDGE = 30.0
_WHITENING, _LEAST_VARIANCE = 0.25, 0.1


def spaces_of(
    lemmas: Lemmas,
    counts: Cooccurrence,
    around: Surroundings,
    meaning: Directions,
    usage: Directions,
) -> Spaces:
    """The encoder's two spaces, with those that come from the notes."""
    words = word_vectors(lemmas, usage)
    sentences = _in_sentences(lemmas, around, words)
    sentences[lemmas.notes > 0] -= sentences[lemmas.frequent].mean(axis=0)
    slots = Directions.of(_reduced(counts.slots, lemmas.frequent))
    contexts = slots, Directions.of(sentences), Directions.of(around.in_notes(words))
    del words, sentences
    return Spaces(meaning, usage, *contexts, _expected(lemmas, counts, around, meaning, contexts))


def _in_sentences(lemmas: Lemmas, around: Surroundings, words: Vectors) -> Vectors:
    """Unit vectors of the other words in each lemma's sentences."""
    own = incidence((lemmas.rows_of(lemma.words) for lemma in lemmas.rows), len(lemmas))
    sums, sentences = around.in_sentences(words)
    for rows in in_blocks(np.arange(len(lemmas))):
        sums[rows] = unit(sums[rows] - sentences[rows, None] * (own[rows] @ words))
    return sums


def _expected(
    lemmas: Lemmas,
    counts: Cooccurrence,
    surroundings: Surroundings,
    meaning: Directions,
    contexts: Sequence[Directions],
) -> Directions:
    """What each lemma would mean, going by its contexts alone.

    A ridge regression over the frequent lemmas maps contexts to meanings (à la carte embedding,
    Khodak et al. 2018). So "RA" comes close to "room air" in notes that never spell it out.
    """
    words, centre = word_vectors(lemmas, meaning), meaning.mean(lemmas.frequent)
    around = _in_sentences(lemmas, surroundings, words)
    for rows in in_blocks(np.arange(len(lemmas))):
        listed = counts.listed[rows].sqrt()
        peers = meaning.summed(listed) - np.outer(listed.sum(axis=1), centre)
        around[rows] += unit(counts.adjacent[rows].sqrt() @ words) + unit(peers)
    del words
    blocks = in_blocks(lemmas.frequent)
    middle = np.sum([around[rows].sum(axis=0) for rows in blocks], axis=0) / len(lemmas.frequent)
    usual = np.hstack([*(each.mean(lemmas.frequent) for each in contexts), middle])

    def inputs(rows: Rows) -> Vectors:
        return np.asarray(np.hstack([*(each[rows] for each in contexts), around[rows]]) - usual)

    whitening = _whitening(meaning, blocks, centre)

    def targets(rows: Rows) -> Vectors:
        """Whitened and turned back, so that a dot product with a plain meaning compares the two."""
        return np.asarray(unit((meaning[rows] - centre) @ whitening) @ whitening.T)

    weights = np.zeros((len(lemmas), 1), dtype=np.float32)
    weights[lemmas.frequent, 0] = np.log1p(lemmas.notes[lemmas.frequent])
    gram, moments = _RIDGE * np.eye(len(usual)), np.zeros((len(usual), len(centre)), np.float32)
    for rows in blocks:
        weighted = (some := inputs(rows)) * weights[rows]
        gram += weighted.T @ some
        moments += weighted.T @ targets(rows)
    inverse = np.linalg.inv(gram).astype(np.float32)
    for rows in in_blocks(np.flatnonzero(lemmas.notes)):
        solved = (some := inputs(rows)) @ inverse
        # A lemma's own meaning is left out of its fit: that of "RA" would only mislead.
        leverage = weights[rows] * np.einsum("rd,rd->r", solved, some)[:, None]
        around[rows] = unit(solved @ moments - leverage * targets(rows))
    return Directions.of(around)


def _whitening(meaning: Directions, blocks: Sequence[Rows], centre: Vectors) -> Vectors:
    """(features, features). It evens out the axes in part, or broad topics would decide alone."""
    centred = (meaning[rows] - centre for rows in blocks)
    variances, axes = np.linalg.eigh(np.sum([each.T @ each for each in centred], axis=0))
    return np.asarray(axes / (variances + _LEAST_VARIANCE * variances.mean() + 1e-3) ** _WHITENING)


def _reduced(slots: csr_array, frequent: Rows) -> Vectors:
    """TF-IDF, reduced by an SVD of the frequent lemmas' rows."""
    lemmas_with = np.bincount(slots.indices, minlength=slots.shape[1])
    used = np.flatnonzero(lemmas_with > 1)
    if not len(used):
        return np.zeros((slots.shape[0], 1), dtype=np.float32)
    rarity = np.log(slots.shape[0] / lemmas_with[used], dtype=np.float32)
    weighted = normalize(slots[:, used].sqrt() @ diags_array(rarity))
    _, _, axes = randomized_svd(weighted[frequent], _SLOT_DIM, n_iter=2, random_state=0)
    return np.asarray(weighted @ axes.T)
