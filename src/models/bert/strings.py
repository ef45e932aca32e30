"""Encodes short strings, without a sentence, in batches of like length."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sklearn.preprocessing import normalize

from medsyn.models.bert.pretrained import Pretrained
from medsyn.models.embeddings import MAX_PIECES
from medsyn.models.ops.matmul import TILE
from medsyn.support.arrays import Integers, Vectors
from medsyn.support.progress import progress

_BATCH_PIECES = 1536
_TEXTS_AT_ONCE = 2048  # the tokeniser returns much more than the pieces


def wordpieces(encoder: Pretrained, texts: Sequence[str]) -> list[list[int]]:
    pieces, limit = [], min(MAX_PIECES, encoder.max_length)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = list(texts[start : start + _TEXTS_AT_ONCE])
        pieces += encoder.tokenizer(some, truncation=True, max_length=limit)["input_ids"]
    return pieces


@torch.inference_mode()
def encode(encoder: Pretrained, texts: Sequence[str]) -> Vectors:
    """Return unit vectors, (texts, features)."""
    vectors = np.zeros((len(texts), encoder.config.hidden_size), dtype=np.float32)
    if not texts:
        return vectors
    pieces = wordpieces(encoder, texts)
    lengths = np.array(list(map(len, pieces)), dtype=np.int64)
    for group in progress(list(_batches(lengths)), "Embedding", "batches"):
        vectors[group] = (
            encoder.pooled([pieces[index] for index in group]).float().numpy(force=True)
        )
    return np.asarray(normalize(vectors, copy=False))


def _batches(lengths: Integers) -> Iterator[Integers]:
    """The longest first. A multiple of half a tile of texts is whole tiles of pieces."""
    order, step = np.argsort(-lengths, kind="stable"), TILE // 2
    while len(order):
        group, order = np.split(order, [step * max(1, _BATCH_PIECES // (step * lengths[order[0]]))])
        yield group
