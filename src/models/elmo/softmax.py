"""The output layer that both directions share, with the reference's sampled-softmax loss."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_LOGITS_AT_ONCE = 2**24


class SampledSoftmax(nn.Module):
    """Word ids must run from the most frequent down: the sampler assumes Zipf's law."""

    def __init__(self, vocabulary_size: int, dim: int, negatives: int) -> None:
        super().__init__()
        self.vocabulary_size, self.negatives = vocabulary_size, negatives
        self.weight = nn.Parameter(torch.randn(vocabulary_size, dim) / math.sqrt(dim))
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    @property
    def samples(self) -> bool:
        """There is nothing to gain, and no end to the drawing, if every word is a negative."""
        return self.negatives < self.vocabulary_size

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """(tokens, dim), (tokens,) -> each token's loss. It is exact outside training."""
        if self.training and self.samples:
            negatives, draws = draw_negatives(self.negatives, self.vocabulary_size)
            return self.sampled_loss(hidden, targets, negatives.to(targets.device), draws)
        rows = max(1, _LOGITS_AT_ONCE // self.vocabulary_size)
        return torch.cat(
            [
                functional.cross_entropy(
                    functional.linear(part, self.weight, self.bias), part_targets, reduction="none"
                )
                for part, part_targets in zip(hidden.split(rows), targets.split(rows), strict=True)
            ]
        )

    def sampled_loss(
        self, hidden: Tensor, targets: Tensor, negatives: Tensor, draws: int
    ) -> Tensor:
        ids, sizes = torch.cat([targets, negatives]), [len(targets), len(negatives)]
        # One look-up for both, since each costs a gradient of the whole table's size.
        target_weight, negative_weight = functional.embedding(ids, self.weight).split(sizes)
        bias = self.bias.index_select(0, ids) - self._log_chance_drawn(ids, draws)
        target_bias, negative_bias = bias.split(sizes)

        target_logits = (hidden * target_weight).sum(dim=1) + target_bias  # (tokens,)
        negative_logits = functional.linear(hidden, negative_weight, negative_bias)
        negative_logits = negative_logits.masked_fill(targets[:, None] == negatives, -math.inf)
        logits = torch.cat([target_logits[:, None], negative_logits], dim=1)
        return -logits.log_softmax(dim=1)[:, 0]

    def _log_chance_drawn(self, ids: Tensor, draws: int) -> Tensor:
        """ln(1 - (1 - p)^draws), in a form that keeps its precision for the rarest words."""
        chance = torch.log1p(1 / (ids + 1)) / math.log(self.vocabulary_size + 1)
        return torch.log(-torch.expm1(draws * torch.log1p(-chance)))


def draw_negatives(count: int, vocabulary_size: int) -> tuple[Tensor, int]:
    """Draw log-uniform ids until `count` are distinct. Returns them and the number of draws."""
    drawn = torch.empty(0, dtype=torch.long)
    while True:
        uniform = torch.rand(max(2 * count, len(drawn)), dtype=torch.float64)
        more = torch.exp(uniform * math.log(vocabulary_size + 1)).long() - 1
        drawn = torch.cat([drawn, more.clamp(max=vocabulary_size - 1)])
        ids, which = drawn.unique(return_inverse=True)
        if len(ids) >= count:
            break
    first_draw = torch.empty_like(ids).scatter_reduce(
        0, which, torch.arange(len(drawn)), "amin", include_self=False
    )
    earliest = first_draw.sort().values[:count]
    return drawn[earliest], int(earliest[-1]) + 1
