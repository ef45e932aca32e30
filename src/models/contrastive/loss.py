"""The losses of contrastive fine-tuning, over a batch of names."""

from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

# SapBERT's values.
_POSITIVE_SCALE, _NEGATIVE_SCALE, _OFFSET, _MARGIN = 2.0, 50.0, 0.5, 0.2


class Pairs(NamedTuple):
    """All pairs of a batch's names. Each tensor is (names, names)."""

    cosines: Tensor
    positive: Tensor
    negative: Tensor

    @classmethod
    def of(cls, vectors: Tensor, concepts: Tensor, strings: Tensor) -> Self:
        """Compute the cosine of every two names, and mark the positive and the negative pairs.

        `vectors` is (names, dim). The other two, (names,), number the concepts and strings. A
        string that two concepts share is no negative for the names of either.
        """
        with torch.autocast(vectors.device.type, enabled=False):
            units = functional.normalize(vectors.float())
            same_concept, same_string = (each[:, None] == each for each in (concepts, strings))
            shares = same_string.float() @ same_concept.float() > 0
            return cls(units @ units.T, same_concept & ~same_string, ~(shares | shares.T))

    def info_nce(self, temperature: float) -> Tensor:
        """Return the InfoNCE loss, in which each name picks its synonyms from the batch.

        This is the supervised form of Khosla et al. 2020.
        """
        logits = (self.cosines / temperature).where(self.positive | self.negative, -1e4)
        losses = -logits.log_softmax(dim=1) * self.positive
        return (losses.sum(dim=1) / self.positive.sum(dim=1).clamp(min=1)).mean()

    def multi_similarity(self) -> Tensor:
        """Return the multi-similarity loss (Wang et al. 2019) over the batch's hard pairs.

        As in SapBERT (Liu et al. 2021), a pair is hard if it is in a triplet whose negative is not
        a margin farther off than its positive.
        """
        distances = (2 - 2 * self.cosines.detach()).clamp(min=0).sqrt()
        nearest_negative = distances.where(self.negative, torch.inf).amin(dim=1, keepdim=True)
        farthest_positive = distances.where(self.positive, -torch.inf).amax(dim=1, keepdim=True)
        positive = self.positive & (distances + _MARGIN >= nearest_negative)
        negative = self.negative & (distances - _MARGIN <= farthest_positive)
        pulled = _smooth_maximum(_OFFSET - self.cosines, positive, _POSITIVE_SCALE)
        pushed = _smooth_maximum(self.cosines - _OFFSET, negative, _NEGATIVE_SCALE)
        return (pulled + pushed).mean()


def _smooth_maximum(values: Tensor, counted: Tensor, scale: float) -> Tensor:
    """Return a smooth maximum (a scaled logsumexp) of zero and each row's `counted` values."""
    return functional.pad((scale * values).where(counted, -torch.inf), (0, 1)).logsumexp(1) / scale
