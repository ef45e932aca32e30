"""Training steps for the hybrid's encoder that touch only the rows of a batch's words.

The loss is `Encoder.loss`, with its gradient written out. Words and phrases are numbers, and the
sums over n-grams and over words are sparse matrices.
"""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from medsyn.models.hybrid.encoder import BLOCK, TEMPERATURE, Encoder
from medsyn.models.hybrid.pair_batches import NumberedPairs
from medsyn.models.ops.matmul import has_quick_bfloat16, product
from medsyn.models.subwords import HALF_WEIGHT_FREQUENCY, gram_hashes
from medsyn.support.arrays import Integers
from medsyn.text.words import Phrase

_TINY = 1e-12


class SparseSteps:
    """Trains an encoder's n-gram vectors and context vectors in place."""

    def __init__(
        self,
        encoder: Encoder,
        words: Sequence[str],
        bracketed: Sequence[tuple[Phrase, Phrase]],
        gloss_weight: float,
    ) -> None:
        """Look up the n-grams of the words, and the words of the pairs, that batches refer to."""
        network, self._gloss_weight = encoder.network, gloss_weight
        self.grams, self.neighbours = map(Rows, [network.grams.data, network.neighbours.data])
        phrases = [*(before for before, _ in bracketed), *(inside for _, inside in bracketed)]
        ids = {word: at for at, word in enumerate(dict.fromkeys(chain(words, *phrases)))}
        buckets = len(network.grams)
        self._grams_of = _bags([gram_hashes(word) % buckets for word in ids], buckets)
        # A row for each of `words` alone, for each phrase before a bracket, and for each inside.
        alone = ([at] for at in range(len(words)))
        self._words_of = _bags([*alone, *([ids[w] for w in each] for each in phrases)], len(ids))
        frequencies = np.array(list(map(encoder.usage.frequency, ids)))
        self._words_of.data /= 1 + frequencies[self._words_of.indices] / HALF_WEIGHT_FREQUENCY
        self._first_before, self._first_inside = len(words), len(words) + len(bracketed)
        self.in_bfloat16 = has_quick_bfloat16()

    def step(self, batch: NumberedPairs, rate: float) -> None:
        """Move the vectors of one batch against the gradient of its loss."""
        is_known, drawn = batch.neighbours < len(self.neighbours.table), batch.bracketed
        rows = np.r_[batch.words[is_known], self._first_before + drawn, self._first_inside + drawn]
        used, words_of = _without_empty_columns(self._words_of[rows])
        grams_of = self._grams_of[used]
        contexts_of = _one_each(batch.neighbours[is_known], len(self.neighbours.table))

        words, back_to_words = _unit_sums(grams_of, self.grams.table)
        phrases, back_to_phrases = _unit_sums(words_of, words)
        contexts, back_to_contexts = _unit_sums(contexts_of, self.neighbours.table)
        singles, before, inside = phrases.split([len(contexts), len(drawn), len(drawn)])

        of_singles, of_contexts = self._contrast(singles, contexts, 1)
        one_way = self._contrast(before, inside, self._gloss_weight / 2)
        other_way = self._contrast(inside, before, self._gloss_weight / 2)
        of_phrases = torch.cat([of_singles, one_way[0] + other_way[1], one_way[1] + other_way[0]])
        of_words = _sums(words_of.T.tocsr(), back_to_phrases(of_phrases))
        self.grams.descend(grams_of, back_to_words(of_words), rate)
        self.neighbours.descend(contexts_of, back_to_contexts(of_contexts), rate)

    def _contrast(self, left: Tensor, right: Tensor, weight: float) -> tuple[Tensor, Tensor]:
        """Return the gradient of `weight` times `info_nce_loss`, for each of its two sides."""
        dtype, multiply = (torch.bfloat16, torch.mm) if self.in_bfloat16 else (left.dtype, product)
        of_left, of_right = torch.empty_like(left), torch.empty_like(right)
        for start in range(0, len(left), BLOCK):
            block = slice(start, start + BLOCK)
            rows, positives = left[block].to(dtype), right[block].to(dtype)
            errors = multiply(rows / TEMPERATURE, positives.T).softmax(dim=1)  # (block, block)
            errors.diagonal().sub_(1)
            of_left[block] = multiply(errors, positives)
            of_right[block] = multiply(rows.T, errors).T
        scale = weight / (TEMPERATURE * max(1, len(left)))
        return of_left.mul_(scale), of_right.mul_(scale)


class Rows:
    """A table of vectors under Adam without momentum, and with one mean square for each row.

    Adam's momentum would move every row at every step. This moves a row as far, but at once.
    """

    def __init__(self, table: Tensor) -> None:
        """Take a table, (rows, features), that has had no gradient yet."""
        self.table, self._squares, self._steps = table, np.zeros(len(table), np.float32), 0

    def descend(self, bags: csr_array, gradient: Tensor, rate: float) -> None:
        """Take a step, given the gradient of some sums of rows, and which rows each sum has.

        A row's square is added up over its sums, whose gradients are nearly orthogonal.
        """
        self._steps += 1
        self._squares += bags.T @ gradient.square().mean(dim=1).numpy()
        entries = bags.tocoo()
        sizes = -rate / np.sqrt(self._squares[entries.col] / self._steps + _TINY**2)
        places = torch.from_numpy(np.stack([entries.col, entries.row])).long()
        shape = len(self.table), len(gradient)
        moves = torch.sparse_coo_tensor(
            places, torch.from_numpy(sizes), shape, check_invariants=False
        )
        self.table.addmm_(moves, gradient)


def _bags(members: Sequence[Sequence[int] | Integers], width: int) -> csr_array:
    """Return a matrix with a row for each list, and in it an entry of 1 for each member."""
    columns = np.concatenate([np.empty(0, np.int64), *members], dtype=np.int64, casting="unsafe")
    entries = np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, members)])
    return csr_array(entries, shape=(len(members), width))


def _one_each(columns: Integers, width: int) -> csr_array:
    """Return `_bags` for lists of one member."""
    entries = np.ones(len(columns), np.float32), columns, np.arange(len(columns) + 1)
    return csr_array(entries, shape=(len(columns), width))


def _without_empty_columns(bags: csr_array) -> tuple[Integers, csr_array]:
    """Return the columns that have an entry, and the matrix of those alone."""
    used, columns = np.unique(bags.indices, return_inverse=True)
    return used, csr_array((bags.data, columns, bags.indptr), shape=(bags.shape[0], len(used)))


def _sums(bags: csr_array, table: Tensor) -> Tensor:
    """Return `bags @ table`, by torch's kernel for it, which is quicker than SciPy's."""
    rows, starts = (torch.from_numpy(each).long() for each in (bags.indices, bags.indptr[:-1]))
    weights = torch.from_numpy(bags.data)
    return functional.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weights)


def _unit_sums(bags: csr_array, table: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """Return `bags @ table` as unit vectors, and what turns their gradient into the sums'."""
    vectors = _sums(bags, table)
    shrinking = 1 / vectors.norm(dim=1, keepdim=True).clamp(min=_TINY)
    vectors *= shrinking

    def back(gradient: Tensor) -> Tensor:
        """Keep the part of each gradient that turns its vector, in place."""
        along = torch.linalg.vecdot(gradient, vectors)[:, None]
        return gradient.addcmul_(along, vectors, value=-1).mul_(shrinking)

    return vectors, back
