"""For reading padded sentences backwards."""

import torch
from torch import Tensor


def reverse_sentences(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence of (sentences, positions, ...), leaving its padding last."""
    positions = torch.arange(values.shape[1], device=values.device)
    last = lengths[:, None] - 1
    mirrored = torch.where(positions <= last, last - positions, positions)
    trailing = (1,) * (values.ndim - 2)
    return values.gather(1, mirrored.view(*mirrored.shape, *trailing).expand_as(values))
