"""Embeds all the terms of a build on the CPU, with torch but without transformers or Lightning.

Importing those two would take longer than embedding a small collection's terms.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from medsyn.models.ops.matmul import TILE
from medsyn.models.ops.threads import one_thread
from medsyn.models.quick.bert import QuickBert
from medsyn.models.quick.int8 import Dense, FeedForward, Step, has_quick_int8
from medsyn.support.arrays import Vectors, unit
from medsyn.support.workers import Workers

_ROWS = 8 * TILE  # of a batch. Many more would not stay in the processor's cache.
_LONGEST_SAMPLE = 8  # wordpieces
_LEAST_COSINE = 0.995  # the mean, with float32

_Pieces = Sequence[Sequence[int]]


class _Batch(NamedTuple):
    """Tokenised texts end to end, shortest first. Spare rows give all batches one shape."""

    texts: _Pieces
    size: int

    def by_length(self, rows: Tensor) -> Iterator[Vectors]:
        """Yield a view of the wordpieces' rows for each length, (texts, positions, features)."""
        end = 0
        for length, alike in groupby(map(len, self.texts)):
            start, end = end, end + length * len(list(alike))
            yield rows.numpy()[start:end].reshape(-1, length, rows.shape[1])


class _Layer(NamedTuple):
    """One transformer layer."""

    heads: int
    to_roles: Step
    """Gives the queries, keys and values side by side."""
    mix: Step
    first_norm: Step
    feed_forward: Step
    second_norm: Step

    def __call__(self, rows: Tensor, batch: _Batch) -> Tensor:
        """Apply self-attention and then the feed-forward network, each with its residual."""
        rows = self.first_norm(self.mix(self._attend(rows, batch)).add_(rows))
        return self.second_norm(self.feed_forward(rows))

    def in_bytes(self, sample: Tensor, batch: _Batch) -> "_Layer":
        """Return this float layer with its products in bytes, for rows like those of `sample`."""
        to_roles, mix, feed_forward = self.to_roles, self.mix, self.feed_forward
        assert isinstance(to_roles, Dense)
        assert isinstance(mix, Dense)
        assert isinstance(feed_forward, FeedForward)
        attended = self._attend(sample, batch)
        return self._replace(
            to_roles=to_roles.in_bytes(sample),
            mix=mix.in_bytes(attended),
            feed_forward=feed_forward.in_bytes(self.first_norm(mix(attended).add_(sample))),
        )

    def _attend(self, rows: Tensor, batch: _Batch) -> Tensor:
        """Apply multi-head self-attention within each text.

        For a few positions, NumPy's products take a quarter of the time of torch's attention. The
        keys are the first axis of the scores, so that the softmax runs along long rows.
        """
        attended = torch.zeros_like(rows)
        for roles, out in zip(*map(batch.by_length, [self.to_roles(rows), attended]), strict=True):
            texts, length, _ = roles.shape
            by_role = roles.reshape(texts, length, 3, self.heads, -1)
            queries, keys, values = by_role.transpose(2, 0, 3, 1, 4)  # (texts, heads, length, size)
            scores = torch.empty(length, texts, self.heads, length)
            np.matmul(keys, queries.swapaxes(2, 3), out=scores.permute(1, 2, 0, 3).numpy())
            weights = scores.mul_(keys.shape[3] ** -0.5).softmax(dim=0).permute(1, 2, 3, 0)
            by_head = out.reshape(texts, length, self.heads, -1).swapaxes(1, 2)
            np.matmul(weights.numpy(), values, out=by_head)
        return attended


class BulkBert(QuickBert):
    """`QuickBert` for thousands of texts, whose products are in bytes where that is quicker.

    For MiniLM, the cosine of its vectors with those of float32 is then about 0.998. A model that
    bytes would change much more stays in float32.
    """

    def __init__(self, folder: Path, may_round: bool = True) -> None:
        """Load a saved BERT, and round it to bytes if that may be done and does no harm."""
        super().__init__(folder)
        self._embedding_norm = self._norm("embeddings")
        self._layers = list(map(self._layer, range(self._config["num_hidden_layers"])))
        with one_thread():
            self.is_in_bytes = may_round and has_quick_int8() and self._try_bytes()

    def __call__(self, texts: Sequence[str], threads: int = 1) -> Vectors:
        """Embed each text as a unit vector, (texts, features).

        Each of the `threads` takes batches of its own.
        """
        pieces = self._tokenise(texts)
        order = sorted((at for at, ids in enumerate(pieces) if ids), key=lambda at: len(pieces[at]))
        batches = _in_batches([pieces[at] for at in order], _ROWS)
        vectors = np.zeros((len(texts), self._config["hidden_size"]), dtype=np.float32)
        if order:
            with one_thread():
                embedded = Workers(threads).map(self._embed, batches)
                vectors[order] = np.vstack(list(embedded))
        return vectors

    def _tokenise(self, texts: Sequence[str]) -> _Pieces:
        """Return the wordpieces of each text."""
        return [self._tokenizer.encode(text).ids for text in texts]

    def _embed(self, batch: _Batch) -> Vectors:
        """Return the unit vector of each text of a batch."""
        rows = self._inputs(batch)
        for layer in self._layers:
            rows = layer(rows, batch)
        return unit(np.vstack(list(map(self._pool, batch.by_length(rows)))))

    def _inputs(self, batch: _Batch) -> Tensor:
        """Return what a batch's wordpieces enter the first layer as, (size, features)."""
        ids, positions = np.zeros((2, batch.size), dtype=np.int64)
        used = sum(lengths := list(map(len, batch.texts)))
        ids[:used] = list(chain.from_iterable(batch.texts))
        positions[:used] = list(chain.from_iterable(map(range, lengths)))
        rows = self._weights["embeddings.word_embeddings.weight"][ids]
        rows += self._weights["embeddings.position_embeddings.weight"][positions]
        rows += self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._embedding_norm(torch.from_numpy(rows).float())

    def _try_bytes(self) -> bool:
        """Fit layers in bytes to random texts, and keep them if they suit others. Say if so."""
        sample, check = self._random_batch(0, _ROWS), self._random_batch(1, _ROWS // 4)
        floats, rows, expected = self._layers, self._inputs(sample), self._embed(check)
        self._layers = []
        for layer in floats:
            self._layers.append(layer.in_bytes(rows, sample))
            rows = self._layers[-1](rows, sample)
        cosines = (self._embed(check._replace(size=_ROWS)) * expected).sum(axis=1)
        if not (is_close := bool(cosines.mean() >= _LEAST_COSINE)):
            self._layers = floats
        return is_close

    def _random_batch(self, seed: int, size: int) -> _Batch:
        """Return a batch of texts of random wordpieces, which suit a model of any language."""
        random, tokenizer = np.random.default_rng(seed), self._tokenizer
        lengths = random.integers(1, _LONGEST_SAMPLE, size // 3)
        drawn = [random.integers(tokenizer.get_vocab_size(), size=n).tolist() for n in lengths]
        batch = next(_in_batches(self._tokenise(list(map(tokenizer.decode, drawn))), size))
        return batch._replace(texts=sorted(filter(None, batch.texts), key=len))

    def _layer(self, number: int) -> _Layer:
        """Return one of the saved layers, in float32."""
        name = f"encoder.layer.{number}"
        widen, narrow = (self._dense(f"{name}.{each}.dense") for each in ("intermediate", "output"))
        return _Layer(
            self._config["num_attention_heads"],
            self._dense(*(f"{name}.attention.self.{role}" for role in ("query", "key", "value"))),
            self._dense(f"{name}.attention.output.dense"),
            self._norm(f"{name}.attention.output"),
            FeedForward(widen, narrow),
            self._norm(f"{name}.output"),
        )

    def _dense(self, *names: str) -> Dense:
        """Return the linear layers that are stored under some names, side by side."""
        return Dense(self._tensor("weight", names), self._tensor("bias", names))

    def _norm(self, name: str) -> Step:
        """Return the layer normalisation that is stored under `name`."""
        scale, shift = (self._tensor(f"LayerNorm.{part}", [name]) for part in ("weight", "bias"))
        options = {"weight": scale, "bias": shift, "eps": self._config["layer_norm_eps"]}
        return partial(functional.layer_norm, normalized_shape=scale.shape, **options)

    def _tensor(self, part: str, names: Sequence[str]) -> Tensor:
        """Return a copy of one part of some stored modules, one below the other."""
        return torch.from_numpy(np.concatenate([self._weights[f"{name}.{part}"] for name in names]))


def _in_batches(texts: _Pieces, size: int) -> Iterator[_Batch]:
    """Cut a list of tokenised texts into batches of at most `size` wordpieces."""
    start = used = 0
    for at, pieces in enumerate(texts):
        if used + len(pieces) > size:
            yield _Batch(texts[start:at], size)
            start, used = at, 0
        used += len(pieces)
    yield _Batch(texts[start:], size)
