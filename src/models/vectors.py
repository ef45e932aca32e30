"""Models that give each mention a vector, and the cosine scorer that they share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Mention
from medsyn.models.interface import Model, Pooling, Scorer, View
from medsyn.support.errors import UserError

Vectors = NDArray[np.float32]
Transform = Callable[[Vectors], NDArray[np.float64]]


@runtime_checkable
class Embeds(Protocol):
    """A model with vectors, whether or not it scores by them alone."""

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors: ...


class VectorModel(Model):
    @abstractmethod
    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """(mentions, features). A mention's vector does not depend on the other mentions."""

    def embed_views(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        """`embed` for each view. Override it where the views can share one pass."""
        return [self.embed(mentions, view) for view in views]

    def scorer(self, view: View, pool: Sequence[Mention]) -> Scorer:
        return CosineScorer(self, view, pool, self.embed(pool, view))

    def scorers(self, views: Sequence[View], pool: Sequence[Mention]) -> Iterator[Scorer]:
        for view, vectors in zip(views, self.embed_views(pool, views), strict=True):
            yield CosineScorer(self, view, pool, vectors)


class CosineScorer(Scorer):
    """A zero vector scores 0 against everything."""

    def __init__(
        self,
        model: VectorModel,
        view: View,
        pool: Sequence[Mention],
        vectors: Vectors,
        fit_transform: Callable[[Vectors], Transform] | None = None,
    ) -> None:
        if not np.isfinite(vectors).all():
            raise UserError(
                "The model's vectors are not finite. Train it at a lower learning rate."
            )
        self._model, self._view = model, view
        self._transform = fit_transform(vectors) if fit_transform else None
        ids: dict[bytes, int] = {}
        columns = [ids.setdefault(vector.tobytes(), len(ids)) for vector in vectors]
        self.columns = np.array(columns, dtype=np.int64)
        self._column_of = dict(zip(pool, columns, strict=True))
        self._units = self._to_units(vectors[np.unique(self.columns, return_index=True)[1]])

    def score(self, queries: Sequence[Mention]) -> NDArray[np.float32]:
        columns = np.array([self._column_of.get(query, -1) for query in queries], dtype=np.int64)
        units = self._units[columns]  # (queries, features)
        if outsiders := [query for query in queries if query not in self._column_of]:
            units[columns < 0] = self._to_units(self._model.embed(outsiders, self._view))
        # A product's last bits vary with the block's shape. Rounding from float64 drops them.
        return (units @ self._units.T).astype(np.float32)

    def _to_units(self, vectors: Vectors) -> NDArray[np.float64]:
        units = self._transform(vectors) if self._transform else vectors.astype(np.float64)
        units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), np.finfo(np.float64).tiny)
        return units


def pool_words(word_vectors: Vectors, pooling: Pooling) -> Vectors:
    """(words, features) -> (features,)"""
    if pooling == "max":
        return np.asarray(word_vectors.max(axis=0))
    # Summed in float64, so that the same words in another order tie exactly.
    return np.asarray(word_vectors.mean(axis=0, dtype=np.float64), dtype=np.float32)


def pool_known_words(table: Vectors, rows: Sequence[list[int]], pooling: Pooling) -> Vectors:
    """Pool each mention's `rows` of `table`. A mention with no known word gets zeros."""
    vectors = np.zeros((len(rows), table.shape[1]), dtype=np.float32)
    for vector, known in zip(vectors, rows, strict=True):
        if known:
            vector[:] = pool_words(table[known], pooling)
    return vectors
