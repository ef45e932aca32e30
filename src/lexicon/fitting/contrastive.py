"""Learns the projection from synsets, with each concept's siblings as its hard negatives."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from medsyn.lexicon.fitting.synsets import withheld_bags
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.projection import Projection, probe_of
from medsyn.support.arrays import Vectors
from medsyn.support.progress import progress
from medsyn.terminology.synsets import Synset
from medsyn.text.lemmas import bag_of

_MAX_WORDS, _MAX_NAMES, _MAX_SYNSETS = 5, 8, 40_000
_STEPS, _RUNS, _RUN = 1500, 16, 32
_TEMPERATURE, _LEARNING_RATE, _STAY = 0.07, 2e-3, 2e-3


def fit_projection(synsets: Sequence[Synset], encoder: TermEncoder) -> Projection:
    groups = training_groups(synsets)
    vectors = encoder([TermInput(text, []) for group in groups for text in group]).meaning
    return Projection(fit_matrix(vectors, list(map(len, groups))), probe_of(encoder))


def training_groups(synsets: Sequence[Synset]) -> list[list[str]]:
    """Each concept's shortest names, with siblings side by side."""
    withheld, groups = withheld_bags(synsets), []
    for each in sorted(synsets, key=lambda each: (each.parent, each.code)):
        texts = (name.text for name in each.names if len(name.text.split()) <= _MAX_WORDS)
        names = sorted((text for text in texts if bag_of(text) not in withheld), key=len)
        if len(names) > 1:
            groups.append(names[:_MAX_NAMES])
    return groups[:: 1 + len(groups) // _MAX_SYNSETS]


def fit_matrix(vectors: Vectors, sizes: Sequence[int]) -> Vectors:
    """(features, features). `vectors` has the names of each group in turn.

    The loss is InfoNCE, and a penalty keeps the map near the identity.
    """
    names, identity = torch.from_numpy(vectors), torch.eye(vectors.shape[1])
    change = torch.zeros_like(identity, requires_grad=True)
    optimiser = torch.optim.Adam([change], _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    starts, chance = np.cumsum([0, *sizes]).tolist(), random.Random(0)
    for _ in progress(range(_STEPS if sizes else 0), "Fitting the projection", "steps"):
        firsts = (chance.randrange(len(sizes)) for _ in range(_RUNS))
        groups = sorted({(first + step) % len(sizes) for first in firsts for step in range(_RUN)})
        rows = [chance.sample(range(starts[group], starts[group + 1]), 2) for group in groups]
        left, right = functional.normalize(names[rows,] @ (identity + change), dim=2).unbind(1)
        logits, targets = left @ right.T / _TEMPERATURE, torch.arange(len(groups))
        loss = functional.cross_entropy(logits, targets) + functional.cross_entropy(
            logits.T, targets
        )
        optimiser.zero_grad()
        (loss + _STAY * change.square().sum()).backward()
        optimiser.step()
        schedule.step()
    return np.asarray((identity + change).detach().numpy())
