"""The output layer that both directions share, with its sampled-softmax loss and perplexity."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchmetrics import MeanMetric

from medsyn.models.ops.matmul import is_plain_cpu, linear, product, product_dtype
from medsyn.models.ops.memory import large_empty, rows_at_once, to_device

_LOGITS_AT_ONCE = 2**24
_MASKED = -1e30  # finite, so that a row with nothing else still has a gradient


class SampledSoftmax(nn.Module):
    """A softmax over the vocabulary that trains against log-uniformly sampled negatives.

    Word ids must be in descending order of frequency, since the sampler assumes Zipf's law.
    """

    def __init__(self, vocabulary_size: int, dim: int, negatives: int) -> None:
        """Create a random output vector and a zero bias for each word."""
        super().__init__()
        self.vocabulary_size, self.negatives = vocabulary_size, negatives
        self.weight = nn.Parameter(torch.randn(vocabulary_size, dim) / math.sqrt(dim))
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    @property
    def uses_sampling(self) -> bool:
        """Whether training samples negatives. If they would cover the vocabulary, it does not."""
        return self.negatives < self.vocabulary_size

    @torch.no_grad()
    def start_from_counts(self, counts: Tensor) -> None:
        """Set the bias to the log of each word's frequency, counting an unseen word once."""
        counts = counts.clamp(min=1)
        self.bias.copy_((counts / counts.sum()).log())

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """Return each token's loss: sampled softmax in training, and else exact cross-entropy.

        `hidden` is (tokens, dim). `targets` is (tokens,), on the host.
        """
        if self.training and self.uses_sampling:
            negatives, draws = draw_negatives(self.negatives, self.vocabulary_size)
            return self.sampled_loss(hidden, targets, negatives, draws)
        targets = to_device(targets, hidden.device)
        rows = max(1, _LOGITS_AT_ONCE // self.vocabulary_size)
        losses = []
        for part, part_targets in zip(hidden.split(rows), targets.split(rows), strict=True):
            logits = linear(part, self.weight, self.bias)
            losses.append(functional.cross_entropy(logits, part_targets, reduction="none"))
        return torch.cat(losses)

    def sampled_loss(
        self, hidden: Tensor, targets: Tensor, negatives: Tensor, draws: int
    ) -> Tensor:
        """Return each token's sampled-softmax loss against the shared `negatives`, (tokens,).

        Logits are corrected for the probability that `draws` draws include the word. A negative
        that equals a token's target is masked for that token.
        """
        ids = to_device(torch.cat([targets, negatives]), hidden.device)
        sizes = [len(targets), len(negatives)]
        # One look-up for both, since each costs a gradient of the whole table's size.
        target_weight, negative_weight = functional.embedding(ids, self.weight).split(sizes)
        bias = self.bias.index_select(0, ids) - self._log_prob_drawn(ids, draws)
        target_bias, negative_bias = bias.split(sizes)

        target_logits = (hidden * target_weight).sum(dim=1) + target_bias  # (tokens,)
        column_of = torch.full((self.vocabulary_size,), -1)
        column_of[negatives] = torch.arange(len(negatives))
        log_negatives: Tensor = _LogSumExp.apply(  # type: ignore[no-untyped-call]
            *(each.to(product_dtype(hidden)) for each in (hidden, negative_weight)),
            negative_bias,
            to_device(column_of[targets], hidden.device),
        )
        return functional.softplus(log_negatives - target_logits)

    def _log_prob_drawn(self, ids: Tensor, draws: int) -> Tensor:
        """Return the log probability that `draws` log-uniform draws include each word.

        That is ln(1 - (1 - p)^draws), in a form that stays precise for the rarest words.
        """
        probability = torch.log1p(1 / (ids + 1)) / math.log(self.vocabulary_size + 1)
        return torch.log(-torch.expm1(draws * torch.log1p(-probability)))


class _LogSumExp(torch.autograd.Function):
    """The logsumexp of each row of `hidden @ weight.T + bias`, with at most one column masked.

    `left_out` has each row's masked column, or -1. This holds one (tokens, negatives) array, where
    autograd would make six.
    """

    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, left_out: Tensor
    ) -> Tensor:
        """Return each row's logsumexp over the negatives' logits, less its one masked column.

        The softmax is saved for the backward pass.
        """
        probs, totals = large_empty(hidden, len(hidden), len(weight)), []
        rows = rows_at_once(hidden, len(weight))
        parts = (each.split(rows) for each in (hidden, left_out[:, None], probs))
        for part, columns, own in zip(*parts, strict=True):
            if is_plain_cpu(part):
                logits = product(part, weight.T, bias)
            else:
                logits = product(part, weight.T).to(bias.dtype).add_(bias)
            logits.scatter_add_(1, columns.clamp(min=0), (columns >= 0).to(logits) * _MASKED)
            exact = logits.softmax(dim=1)
            totals.append(logits.amax(dim=1) - exact.amax(dim=1).log())
            own.copy_(exact)
        context.save_for_backward(hidden, weight, probs)
        return torch.cat(totals)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        """Return the gradients of the hidden states, weights and bias, from the saved softmax."""
        hidden, weight, probs = context.saved_tensors
        scale = gradient[:, None].to(hidden.dtype)
        both = product(torch.cat([hidden * scale, scale], dim=1).T, probs)  # (dim + 1, negatives)
        return product(probs, weight) * scale, both[:-1].T, both[-1], None


def draw_negatives(count: int, vocabulary_size: int) -> tuple[Tensor, int]:
    """Draw log-uniform word ids until `count` are distinct; return them and the draw count."""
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


class Perplexity(MeanMetric):
    """The exponential of the mean loss per token. torchmetrics' own needs every logit at once."""

    def __init__(self) -> None:
        """Set up a running mean that keeps NaN losses."""
        # The default would drop NaN losses, and so hide a broken model.
        super().__init__(nan_strategy="disable")

    def compute(self) -> Tensor:
        """Return the perplexity: the exponential of the mean loss so far."""
        return super().compute().exp()
