"""A pretrained encoder's vectors for phrases: its pooled last layer. It is never trained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medsyn.models.bert.pretrained import Pretrained
from medsyn.models.bert.strings import encode
from medsyn.models.vectors import Vectors
from medsyn.text.words import Phrase

_PHRASES_KEPT = 200_000
_MOST_RECURRING = 2000  # more at once are the terms of a build, which asks only once


class Backbone(Pretrained):
    """A frozen transformer that embeds a phrase without context."""

    def __init__(self, source: str) -> None:
        super().__init__(source, lowercase=None, key="model.backbone")
        self._kept: dict[Phrase, Vectors] = {}

    def vectors(self, phrases: Sequence[Phrase]) -> Vectors:
        """Return unit vectors, (phrases, features). They are cached, since most recur."""
        if len(phrases) > _MOST_RECURRING:
            return encode(self, _texts(phrases))
        if len(self._kept) > _PHRASES_KEPT:
            self._kept.clear()
        new = [phrase for phrase in phrases if phrase not in self._kept]
        self._kept.update(zip(new, encode(self, _texts(new)), strict=True))
        vectors = np.array([self._kept[phrase] for phrase in phrases], dtype=np.float32)
        return vectors.reshape(len(phrases), self.config.hidden_size)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.save_pooling(folder)


def _texts(phrases: Sequence[Phrase]) -> list[str]:
    return list(map(" ".join, phrases))
