"""Models that give each mention a vector, and the cosine scorer that they share."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.data.cleaning import clean_mention
from medsyn.data.contexts import contexts_by_note
from medsyn.data.records import Mention, Note
from medsyn.models.interface import Model, Nearest, Pooling, Scorer, View
from medsyn.models.search.neighbours import TILE, exact_scores, nearest
from medsyn.support.errors import UserError

Vectors = NDArray[np.float32]
_Input = TypeVar("_Input", bound=str | tuple[Any, ...])
Transform = Callable[[Vectors], NDArray[np.float64]]
Inputs = Literal["words", "words and codes", "anything"]


class VectorModel(Model):
    """A model that embeds mentions, and scores them by cosine similarity."""

    def __init_subclass__(cls) -> None:
        """Wrap a subclass's `embed`, so that it also takes strings and needs no view."""
        super().__init_subclass__()
        if embed := vars(cls).get("embed"):
            cls.embed = _accepting_strings(embed)  # type: ignore[method-assign]

    @abstractmethod
    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Return a vector for each mention, which does not depend on the other mentions.

        A subclass supplies this method, and always receives cleaned mentions and a valid view.

        Args:
            mentions: Mentions in their notes, or plain strings.
            view: One of `views`. If left out, it is `view()`.

        Returns:
            A float32 array, (mentions, features).

        Examples:
            >>> from pathlib import Path
            >>> from medsyn import Mention, Note, load_model
            >>> [folder] = Path("index").glob("builds/*/model")  # or OUT/model of a training
            >>> model = load_model(folder)
            >>> len(model.embed(["dyspnea", "SOB"]))
            2
            >>> note = Note("n1", "Pt has SOB today.")
            >>> len(model.embed([Mention(note, ((7, 10),))], model.view(layer=0)))
            1
        """

    def embed_views(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        """Return the mentions' vectors in each of several views.

        Override it where the views can share one forward pass.
        """
        return [self.embed(mentions, view) for view in views]

    def inputs_of(self, view: View) -> Inputs:
        """Say what a mention's vector depends on, so that equal inputs are embedded once."""
        return "anything"

    def scorer(self, view: View, pool: Sequence[Mention]) -> Scorer:
        """Embed the pool in one view, and return a cosine scorer over it."""
        return next(self.cosine_scorers([view], pool))

    def scorers(self, views: Sequence[View], pool: Sequence[Mention]) -> Iterator[Scorer]:
        """Yield a cosine scorer over the pool for each view."""
        return self.cosine_scorers(views, pool)

    def cosine_scorers(
        self,
        views: Sequence[View],
        pool: Sequence[Mention],
        fit_transform: Callable[[Vectors], Transform] | None = None,
    ) -> Iterator[Scorer]:
        """Embed the pool in all the views at once, and yield a cosine scorer for each.

        `fit_transform` fits a transform to the pool's vectors, such as whitening.
        """
        distinct, rows = _deduplicate(pool, set(map(self.inputs_of, views)))
        embedded = self.embed_views(distinct, views)
        for view in views:  # each array is let go once its scorer is made
            yield CosineScorer(self, view, pool, embedded.pop(0), rows, fit_transform)


def _accepting_strings(embed: Callable[..., Vectors]) -> Callable[..., Vectors]:
    """Wrap an `embed` method so that it takes strings too, cleans its input and checks the view."""

    @wraps(embed, updated=())
    def embed_any(
        self: VectorModel, mentions: Iterable[Mention | str], view: View | None = None
    ) -> Vectors:
        """Embed strings or mentions, cleaned as in training, in the given or the default view."""
        if isinstance(mentions, str):
            raise UserError('Give embed a list, such as ["dyspnea"].')
        given = map(_as_mention, mentions)
        cleaned = map(clean_mention, given) if self.cleaner else given
        return embed(self, list(cleaned), self.view(*view) if view else self.view())

    del embed_any.__wrapped__  # so that help() shows this signature
    return embed_any


def _as_mention(item: Mention | str) -> Mention:
    """Turn a string into a mention that fills a note of its own; return a mention as it is."""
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
        """Give each distinct vector of the pool a column, and store it transformed and normalised.

        Raises `UserError` if a vector is not finite.
        """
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
            block = slice(start, start + TILE)
            self._units[block] = self._to_units(vectors[firsts[block]])

    def score(self, queries: Sequence[Mention]) -> NDArray[np.float32]:
        """Return each query's cosine with each column, embedding any query outside the pool."""
        columns = np.array([self._column_of.get(query, -1) for query in queries], dtype=np.int64)
        units = self._units[columns]  # (queries, features)
        if outsiders := [query for query in queries if query not in self._column_of]:
            units[columns < 0] = self._to_units(self._model.embed(outsiders, self._view))
        return exact_scores(units, self._units, self._model.device_name)

    def nearest(self, columns: NDArray[np.int64], depth: int) -> Iterator[Nearest] | None:
        """Yield each given column's `depth` closest columns, or return None for a small pool."""
        if len(self._units) <= 2 * TILE:
            return None
        return nearest(self._units, columns, depth, device=self._model.device_name)

    def _to_units(self, vectors: Vectors) -> NDArray[np.float64]:
        """Apply any fitted transform to the vectors, and scale them to length 1, in float64."""
        units = self._transform(vectors) if self._transform else vectors.astype(np.float64)
        units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), np.finfo(np.float64).tiny)
        return units


def _deduplicate(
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


def embed_distinct(inputs: Sequence[_Input], embed: Callable[[list[_Input]], Vectors]) -> Vectors:
    """Return a vector for each input, from one call of `embed` on the sorted, distinct inputs.

    Equal inputs thus get exactly the same vector, whatever their order.
    """
    rows = {each: row for row, each in enumerate(sorted(set(inputs)))}
    return embed(list(rows))[[rows[each] for each in inputs]]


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
