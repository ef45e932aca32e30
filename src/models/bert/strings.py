"""Encodes short strings, without a sentence, in batches of like length."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.preprocessing import normalize

from medsyn.data.corpus.batches import group_by_length
from medsyn.models.bert.pretrained import Pretrained
from medsyn.models.embeddings import MAX_PIECES
from medsyn.support.arrays import Vectors
from medsyn.support.progress import progress

_BATCH_PIECES = 2048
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
    for group in progress(group_by_length(lengths, _BATCH_PIECES), "Embedding", "batches"):
        vectors[group] = (
            encoder.pooled([pieces[index] for index in group]).float().numpy(force=True)
        )
    return np.asarray(normalize(vectors, copy=False))
