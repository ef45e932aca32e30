"""A pretrained encoder's vectors for phrases: the mean of its last layer. It is never trained."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from medsyn.data.corpus.batches import group_by_length
from medsyn.models.bert.pretrained import Pretrained
from medsyn.models.vectors import Vectors
from medsyn.support.progress import progress
from medsyn.text.words import Phrase

_BATCH_PIECES = 2048
_MAX_PIECES = 64
_PHRASES_KEPT = 200_000
_MOST_RECURRING = 30_000  # more at once are the terms of a build, which asks only once
_TEXTS_AT_ONCE = 2048  # the tokeniser returns much more than the pieces


class Backbone(Pretrained):
    """A frozen transformer that embeds a phrase without context, by mean pooling."""

    def __init__(self, source: str) -> None:
        super().__init__(source, lowercase=None, key="model.backbone")
        self._kept: dict[Phrase, Vectors] = {}

    def vectors(self, phrases: Sequence[Phrase]) -> Vectors:
        """Return unit vectors, (phrases, features). They are cached, since most recur."""
        if len(phrases) > _MOST_RECURRING:
            return _encode(self, phrases)
        if len(self._kept) > _PHRASES_KEPT:
            self._kept.clear()
        new = [phrase for phrase in phrases if phrase not in self._kept]
        self._kept.update(zip(new, _encode(self, new), strict=True))
        vectors = np.array([self._kept[phrase] for phrase in phrases], dtype=np.float32)
        return vectors.reshape(len(phrases), self.config.hidden_size)


def _encode(backbone: Pretrained, phrases: Sequence[Phrase]) -> Vectors:
    vectors = np.zeros((len(phrases), backbone.config.hidden_size), dtype=np.float32)
    if not phrases:
        return vectors
    texts, limit = list(map(" ".join, phrases)), min(_MAX_PIECES, backbone.max_length)
    pieces = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        pieces += backbone.tokenizer(some, truncation=True, max_length=limit)["input_ids"]
    lengths = np.array(list(map(len, pieces)), dtype=np.int64)
    for group in progress(group_by_length(lengths, _BATCH_PIECES), "Embedding", "batches"):
        rows = [pieces[index] for index in group]
        last = backbone.hidden_states(rows, backbone.config.num_hidden_layers)[-1].numpy()
        vectors[group] = [
            states[: len(row)].sum(axis=0) for row, states in zip(rows, last, strict=True)
        ]
    return np.asarray(normalize(vectors, copy=False))
