"""Fits a `Network` to labelled pairs by gradient descent."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from medsyn.lexicon.scoring.network import Columns, Network
from medsyn.support.arrays import Vectors

_MEMBERS, _UNITS = 4, 24
_PER_SOURCE_DECAY, _POSITIVE_BOOST = 0.3, 8
_STEPS, _BATCH = 2000, 512
_LEARNING_RATE, _DECAY, _INPUT_DROPOUT = 0.01, 2e-4, 0.05


class Examples(NamedTuple):
    """Labelled pairs. Each array is (pairs,)."""

    features: Columns
    labels: Vectors
    weights: Vectors
    sources: NDArray[np.int64]
    """Each source gets a bias and linear weights of its own, to absorb how its labels differ.

    The network keeps those of source 0, and so is calibrated for it.
    """


def fit_network(examples: Examples, seed: int = 0) -> Network:
    """Fit a classifier to labelled pairs: several small networks, merged by their mean logit."""
    names = list(examples.features)
    inputs = np.array([examples.features[name] for name in names], dtype=np.float32).T
    means, scales = inputs.mean(axis=0), inputs.std(axis=0).clip(min=0.25)
    rows = torch.from_numpy((inputs - means) / scales)
    labels, sources = torch.from_numpy(examples.labels), torch.from_numpy(examples.sources)
    rng = torch.Generator().manual_seed(seed)
    hidden = 0.1 * torch.randn(len(names), _MEMBERS * _UNITS, generator=rng)
    output = 0.1 * torch.randn(_MEMBERS, _UNITS, generator=rng)
    direct, hidden_bias = torch.zeros(len(names), _MEMBERS), torch.zeros(_MEMBERS * _UNITS)
    biases = torch.full((int(sources.max()) + 1, _MEMBERS), -4.0)
    per_source = torch.zeros(len(biases) - 1, len(names))
    parameters = [each.requires_grad_() for each in (hidden, output, direct, hidden_bias, biases)]
    optimiser = torch.optim.Adam([*parameters, per_source.requires_grad_()], _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    weights = torch.from_numpy(examples.weights).double()
    # Synonyms are rare, so they are drawn more often and count less.
    boost = 1 + _POSITIVE_BOOST * labels
    drawn = torch.multinomial(weights * boost, _STEPS * _BATCH, replacement=True, generator=rng)
    for batch in drawn.split(_BATCH):
        noisy = rows[batch] * (torch.rand(_BATCH, len(names), generator=rng) > _INPUT_DROPOUT)
        noisy = noisy / (1 - _INPUT_DROPOUT)
        units = (noisy @ hidden + hidden_bias).relu().view(-1, _MEMBERS, _UNITS)
        logits = (units * output).sum(dim=2) + noisy @ direct + biases[sources[batch]]
        by_source = functional.pad(noisy @ per_source.T, (1, 0))  # zeros for source 0
        logits = logits + by_source.gather(1, sources[batch, None])
        targets = labels[batch, None].expand_as(logits)
        penalty = sum(each.square().sum() for each in (hidden, output, direct)) / _MEMBERS
        penalty = penalty + _PER_SOURCE_DECAY * per_source.square().sum()
        optimiser.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(logits, targets, 1 / boost[batch, None])
        (loss + _DECAY * penalty).backward()
        optimiser.step()
        schedule.step()
    return _merge_members(names, means, scales, *(each.detach().numpy() for each in parameters))


def _merge_members(names: list[str], means: Vectors, scales: Vectors, *weights: Vectors) -> Network:
    """Merge an ensemble's weights into one `Network` that gives their mean logit.

    The standardisation of the features is folded into its weights.
    """
    hidden, output, direct, hidden_bias, biases = weights
    hidden, direct = hidden / scales[:, None], direct.mean(axis=1) / scales
    return Network(
        names,
        np.vstack([hidden, hidden_bias - means @ hidden]),
        np.hstack([output.ravel() / _MEMBERS, direct, biases[0].mean() - means @ direct]),
    )
