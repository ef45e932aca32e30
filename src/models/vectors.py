"""Models that give each mention a vector, and the cosine scorer that they share."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from medsyn.data.cleaning import clean_mention
from medsyn.data.contexts import contexts_by_note
from medsyn.data.records import Mention, Note
from medsyn.models.interface import Model, Nearest, Pooling, Scorer, View
from medsyn.models.search.neighbours import TILE, exact_scores, nearest
from medsyn.support.errors import UserError

Vectors = NDArray[np.float32]
Transform = Callable[[Vectors], NDArray[np.float64]]
Inputs = Literal["words", "words and codes", "anything"]


class VectorModel(Model):
    """A model that embeds mentions, and scores them by cosine similarity."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if embed := vars(cls).get("embed"):
            cls.embed = _for_users(embed)  # type: ignore[method-assign]

    @abstractmethod
    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Return (mentions, features). A mention's vector must not depend on the others.

        A caller may also pass strings and leave the view out. A subclass never sees either.
        """

    def embed_views(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        """Call `embed` for each view. Override it where the views can share one forward pass."""
        return [self.embed(mentions, view) for view in views]

    def inputs_of(self, view: View) -> Inputs:
        """Say what a mention's vector depends on, so that equal inputs are embedded once."""
        return "anything"

    def scorer(self, view: View, pool: Sequence[Mention]) -> Scorer:
        return next(self.cosine_scorers([view], pool))

    def scorers(self, views: Sequence[View], pool: Sequence[Mention]) -> Iterator[Scorer]:
        return self.cosine_scorers(views, pool)

    def cosine_scorers(
        self,
        views: Sequence[View],
        pool: Sequence[Mention],
        fit_transform: Callable[[Vectors], Transform] | None = None,
    ) -> Iterator[Scorer]:
        """Yield a scorer for each view. `fit_transform` fits a transform, such as whitening."""
        distinct, rows = _distinct(pool, set(map(self.inputs_of, views)))
        embedded = self.embed_views(distinct, views)
        for view in views:  # each array is let go once its scorer is made
            yield CosineScorer(self, view, pool, embedded.pop(0), rows, fit_transform)


def _for_users(embed: Callable[..., Vectors]) -> Callable[..., Vectors]:
    @wraps(embed, updated=())
    def lenient(
        self: VectorModel, mentions: Iterable[Mention | str], view: View | None = None
    ) -> Vectors:
        if isinstance(mentions, str):
            raise UserError('Give embed a list, such as ["dyspnea"].')
        given = map(_as_mention, mentions)
        shown = map(clean_mention, given) if self.cleaner else given
        return embed(self, list(shown), view or self.view())

    del lenient.__wrapped__  # so that help() shows this signature
    return lenient


def _as_mention(item: Mention | str) -> Mention:
    return Mention(Note(item, item), ((0, len(item)),)) if isinstance(item, str) else item


class CosineScorer(Scorer):
    """Scores by cosine similarity. A zero vector scores 0 against everything.

    `vectors` is (distinct inputs, features), and `rows` gives each pool mention's row in it.
    """

    def __init__(
        self,
        model: VectorModel,
        view: View,
        pool: Sequence[Mention],
        vectors: Vectors,
        rows: NDArray[np.int64],
        fit_transform: Callable[[Vectors], Transform] | None,
    ) -> None:
        if not np.isfinite(vectors).all():
            raise UserError(
                "The model's vectors are not finite. Train it at a lower learning rate."
            )
        self._model, self._view = model, view
        self._transform = fit_transform(vectors) if fit_transform else None
        ids: dict[bytes, int] = {}
        digests = (hashlib.sha256(vector.tobytes()).digest() for vector in vectors)
        columns = np.array([ids.setdefault(digest, len(ids)) for digest in digests], np.int64)
        self.columns = columns[rows]
        self._column_of = dict(zip(pool, self.columns.tolist(), strict=True))
        firsts = np.unique(columns, return_index=True)[1]
        self._units: Vectors = np.empty((len(firsts), vectors.shape[1]), np.float32)
        for start in range(0, len(firsts), TILE):
            self._units[start : start + TILE] = self._to_units(
                vectors[firsts[start : start + TILE]]
            )

    def score(self, queries: Sequence[Mention]) -> NDArray[np.float32]:
        columns = np.array([self._column_of.get(query, -1) for query in queries], dtype=np.int64)
        units = self._units[columns]  # (queries, features)
        if outsiders := [query for query in queries if query not in self._column_of]:
            units[columns < 0] = self._to_units(self._model.embed(outsiders, self._view))
        return exact_scores(units, self._units, self._model.device_name)

    def nearest(self, columns: NDArray[np.int64], depth: int) -> Iterator[Nearest] | None:
        if len(self._units) <= 2 * TILE:
            return None
        return nearest(self._units, columns, depth, device=self._model.device_name)

    def _to_units(self, vectors: Vectors) -> NDArray[np.float64]:
        units = self._transform(vectors) if self._transform else vectors.astype(np.float64)
        units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), np.finfo(np.float64).tiny)
        return units


def _distinct(
    pool: Sequence[Mention], inputs: set[Inputs]
) -> tuple[Sequence[Mention], NDArray[np.int64]]:
    """Return one mention for each distinct input, and each pool mention's index among those."""
    firsts = np.arange(len(pool))
    if "anything" in inputs:
        return pool, firsts
    seen: dict[Hashable, int] = {}
    for index, context in contexts_by_note(pool):
        codes = pool[index].note.codes if "words and codes" in inputs else ()
        firsts[index] = seen.setdefault((context.mention_words, codes), index)
    kept, rows = np.unique(firsts, return_inverse=True)
    return [pool[index] for index in kept], rows


def pool_words(word_vectors: Vectors, pooling: Pooling) -> Vectors:
    """Take the mean or the maximum over words: (words, features) -> (features,)."""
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
