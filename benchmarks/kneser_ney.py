"""An interpolated Kneser-Ney bigram model: the bar that a neural language model has to clear."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise


class KneserNeyBigram:
    """Over word ids, with Chen and Goodman's three discounts unless one `discount` is given."""

    def __init__(
        self,
        sentences: Iterable[Sequence[int]],
        vocabulary_size: int,
        discount: float | None = None,
    ) -> None:
        bigrams = Counter(pair for sentence in sentences for pair in pairwise(sentence))
        # How many different words precede each word, under a history that is always 0.
        continuations = Counter((0, word) for _, word in bigrams)
        self._bigrams = _Discounted(bigrams, discount)
        self._continuations = _Discounted(continuations, discount)
        self._uniform = 1 / vocabulary_size

    def probability(self, previous: int, word: int) -> float:
        unigram = self._continuations.probability(0, word, lower_order=self._uniform)
        return self._bigrams.probability(previous, word, lower_order=unigram)

    def losses(self, sentence: Sequence[int]) -> list[float]:
        return [-math.log(self.probability(*pair)) for pair in pairwise(sentence)]


class _Discounted:
    def __init__(self, counts: Counter[tuple[int, int]], discount: float | None) -> None:
        self._counts = counts
        self._discounts = [0.0, *([discount] * 3 if discount else _estimate_discounts(counts))]
        self._totals: Counter[int] = Counter()
        self._freed: dict[int, float] = {}
        for (history, _), count in counts.items():
            self._totals[history] += count
            self._freed[history] = self._freed.get(history, 0) + self._discounts[min(count, 3)]

    def probability(self, history: int, word: int, lower_order: float) -> float:
        if history not in self._totals:
            return lower_order
        count = self._counts[history, word]
        kept = count - self._discounts[min(count, 3)]
        return (kept + self._freed[history] * lower_order) / self._totals[history]


def _estimate_discounts(counts: Counter[tuple[int, int]]) -> list[float]:
    """For counts of 1, 2, and 3 or more."""
    # At least one of each, since a tiny vocabulary has no rare pairs.
    seen = Counter(counts.values()) | Counter(range(1, 5))
    scale = seen[1] / (seen[1] + 2 * seen[2])
    return [min(n, max(0.1, n - (n + 1) * scale * seen[n + 1] / seen[n])) for n in (1, 2, 3)]
