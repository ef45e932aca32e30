"""Turns the counts of where lemmas occur into vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from medsyn.lexicon.counting.surroundings import Surroundings, WordRows
from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces, in_blocks, word_vectors
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.support.arrays import Vectors, incidence, unit
from medsyn.support.collecting import release_heap

_SLOT_DIM = 96
_RIDGE = 30.0
_WHITENING, _LEAST_VARIANCE = 0.25, 0.1


@dataclass
class Contexts:
    """Builds the context vectors (adjacent words, sentence, topic) of the lemmas in `rows`.

    Those must be all the lemmas, unless `fitted` comes filled from an earlier build.
    """

    lemmas: Lemmas
    counts: Cooccurrence
    around: Surroundings
    rows: Rows
    fitted: Fitted = field(default_factory=Fitted)

    def spaces(self, meaning: QuantisedVectors, usage: QuantisedVectors) -> Spaces:
        """Return all six vector spaces of the chosen rows: the encoder's two and four of contexts.

        `meaning` and `usage` are given for all the lemmas.
        """
        words = WordRows(*word_vectors(self.lemmas, usage))
        contexts = self._slots(), self._sentences(words), self._topics(words)
        del words
        expected = self._expected(meaning, contexts)
        is_all = len(self.rows) == len(self.lemmas)
        own = (each if is_all else each.take(self.rows) for each in (meaning, usage))
        return Spaces._make([*own, *contexts, expected])

    def _slots(self) -> QuantisedVectors:
        """Return a vector for each lemma from the counts of the words directly beside it."""
        slots, once = self.counts.slots, self.fitted.once
        used = once("slots", lambda: np.flatnonzero(np.bincount(slots.indices) > 1))
        if not len(used):
            return QuantisedVectors.of(np.zeros((len(self.rows), 1)))
        axes = once("slot_axes", lambda: _slot_axes(slots[:, used], self.lemmas.frequent))
        counts = slots[self.rows][:, used].sqrt()
        return QuantisedVectors.made_by(lambda some: counts[some] @ axes, len(self.rows))

    def _sentences(self, words: WordRows) -> QuantisedVectors:
        """Return a vector for each lemma from its sentences' words, less the usual sentence."""
        sentences = self._in_sentences(words)
        usual = self.fitted.once("sentence", lambda: sentences[self.lemmas.frequent].mean(axis=0))
        np.subtract(sentences, usual, sentences, where=self.lemmas.notes[self.rows, None] > 0)
        return QuantisedVectors.of(sentences)

    def _topics(self, words: WordRows) -> QuantisedVectors:
        """Return a vector for each lemma from the notes that have it, less the usual note."""
        sums, notes, whole = self.around.in_notes(words, self.rows)
        usual = self.fitted.once("note", lambda: whole / self.around.notes)
        return QuantisedVectors.made_by(lambda at: sums[at] - np.outer(notes[at], usual), len(sums))

    def _in_sentences(self, words: WordRows) -> Vectors:
        """Return, for each lemma, the unit sum of the other words' vectors in its sentences."""
        sums, sentences, _ = self.around.in_sentences(words, self.rows)
        for some in in_blocks(np.arange(len(self.rows))):
            sums[some] = unit(sums[some] - sentences[some, None] * words.summed(self._words[some]))
        return sums

    @cached_property
    def _words(self) -> csr_array:
        """A (rows, lemmas) matrix of each chosen lemma's own words."""
        lemmas, rows = self.lemmas, self.rows.tolist()
        return incidence((lemmas.rows_of(lemmas.rows[row].words) for row in rows), len(lemmas))

    def _nearby(self, meaning: QuantisedVectors, centre: Vectors) -> Vectors:
        """Sum the meaning of each lemma's sentences, of its adjacent words, and of its lists."""
        words = WordRows(*word_vectors(self.lemmas, meaning))
        found = self._in_sentences(words)
        for some in in_blocks(np.arange(len(self.rows))):
            listed = self.counts.listed[rows := self.rows[some]].sqrt()
            peers = meaning.summed(listed) - np.outer(listed.sum(axis=1), centre)
            found[some] += unit(words.summed(self.counts.adjacent[rows].sqrt())) + unit(peers)
        return found

    def _expected(
        self, meaning: QuantisedVectors, contexts: Sequence[QuantisedVectors]
    ) -> QuantisedVectors:
        """Predict what each lemma means from its contexts alone.

        A ridge regression over the frequent lemmas maps contexts to meanings (à la carte embedding,
        Khodak et al. 2018). So "RA" comes close to "room air" in notes that never spell it out.
        """
        lemmas, once, blocks = self.lemmas, self.fitted.once, in_blocks(self.lemmas.frequent)
        centre = once("centre", lambda: meaning.mean(lemmas.frequent))
        whitening = once("whitening", lambda: _whitening(meaning, blocks, centre))
        release_heap()
        nearby = self._nearby(meaning, centre)
        weights = np.zeros((len(lemmas), 1), dtype=np.float32)
        weights[lemmas.frequent, 0] = np.log1p(lemmas.notes[lemmas.frequent])

        def sum_over_frequent(term: Callable[[Rows], Vectors]) -> Vectors:
            """Sum a function's results over the blocks of frequent lemmas."""
            return np.asarray(sum(map(term, blocks)))

        def inputs_of(some: Rows) -> Vectors:
            """Return the regression's inputs for some lemmas: their joined context vectors."""
            return np.hstack([*(each[some] for each in contexts), nearby[some]])

        def targets(some: Rows) -> Vectors:
            """Return the regression's targets for some lemmas: their meanings, whitened.

            They are rotated back, so that a dot product with a plain meaning compares them.
            """
            return np.asarray(unit((meaning[self.rows[some]] - centre) @ whitening) @ whitening.T)

        def products(some: Rows) -> Vectors:
            """Return one block's share of the regression's weighted Gram and moment matrices."""
            inputs = (inputs_of(some) - usual) * (roots := np.sqrt(weights[some]))
            return np.hstack([inputs.T @ inputs, inputs.T @ (roots * targets(some))])

        usual = once(
            "usual", lambda: sum_over_frequent(lambda b: inputs_of(b).sum(0)) / len(lemmas.frequent)
        )
        gram, moments = np.hsplit(
            once("products", lambda: sum_over_frequent(products)), [len(usual)]
        )
        inverse = np.linalg.inv(gram + _RIDGE * np.eye(len(usual))).astype(np.float32)
        # A lemma's own meaning is left out of its fit: that of "RA" would only mislead.
        own = once("weights", lambda: weights)
        own = np.pad(own, ((0, len(lemmas) - len(own)), (0, 0)))[self.rows]
        solution = inverse @ moments
        for some in in_blocks(np.flatnonzero(lemmas.notes[self.rows])):
            predicted = (inputs := inputs_of(some) - usual) @ solution
            inputs = inputs[in_fit := np.flatnonzero(own[some])]
            leverage = own[some[in_fit]] * np.vecdot(inputs @ inverse, inputs)[:, None]
            predicted[in_fit] -= leverage * targets(some[in_fit])
            nearby[some] = unit(predicted)
        return QuantisedVectors.of(nearby)


def _whitening(meaning: QuantisedVectors, blocks: Sequence[Rows], centre: Vectors) -> Vectors:
    """Fit a matrix that partly whitens the meaning vectors, so broad topics do not dominate."""
    centred = (meaning[rows] - centre for rows in blocks)
    variances, axes = np.linalg.eigh(sum(each.T @ each for each in centred))
    return np.asarray(axes / (variances + _LEAST_VARIANCE * variances.mean() + 1e-3) ** _WHITENING)


def _slot_axes(slots: csr_array, frequent: Rows) -> Vectors:
    """Fit the matrix that reduces counts of adjacent words to vectors, by TF-IDF and an SVD."""
    from sklearn.preprocessing import normalize  # which an update need not wait for
    from sklearn.utils.extmath import randomized_svd

    rarity = np.log(slots.shape[0] / np.bincount(slots.indices), dtype=np.float32)
    weighted = normalize(slots[frequent].sqrt() @ diags_array(rarity))
    _, _, axes = randomized_svd(weighted, _SLOT_DIM, n_iter=2, random_state=0)
    return np.ascontiguousarray(rarity[:, None] * axes.T)
