"""The forward pass of a plain BERT that `Pretrained` saved."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from medsyn.models.embeddings import MAX_PIECES
from medsyn.models.quick.weights import mapped_weights
from medsyn.models.quick.wordpieces import tokenizer_for
from medsyn.support.arrays import Vectors, unit
from medsyn.support.probabilities import softmax
from medsyn.support.storage import read_json

_PLAIN = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
_FEW_TEXTS, _TEXTS_AT_ONCE, _ROWS_IN_CACHE = 16, 128, 32
_TAIL = (0.5307027145, -0.7265760135, 0.7107068705, -0.142248368, 0.127414796)
_FILES = ("model.safetensors", "tokenizer.json", "1_Pooling/config.json")
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "cls": lambda states: states[:, 0],
}


class QuickBert:
    """A BERT encoder in NumPy, which gives the same vectors as `Pretrained.encode`."""

    def __init__(self, folder: Path) -> None:
        """Load a saved BERT's config, weights, pooling and tokeniser from `folder`."""
        weights, tokenizer, pooling = (folder / name for name in _FILES)
        self._config, self._weights = read_json(folder / "config.json"), mapped_weights(weights)
        self._pool = _POOLINGS[read_json(pooling)["pooling_mode"]]
        self._saved_tokenizer, self._has_tokenised = tokenizer.read_bytes(), False

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """Load the BERT in `folder`, or return None if this NumPy version cannot run it.

        That is so for any other architecture, and for weights under older names.
        """
        config = read_json(folder / "config.json")
        is_plain = all(config.get(key, value) == value for key, value in _PLAIN.items())
        if not (is_plain and all((folder / name).exists() for name in _FILES)):
            return None
        return bert if "embeddings.LayerNorm.weight" in (bert := cls(folder))._weights else None

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """Embed each text with BERT as a unit vector, (texts, features)."""
        tokenizer = self._tokenizer_for(texts)
        pieces = [tokenizer.encode(text).ids for text in texts]
        order = sorted(range(len(texts)), key=lambda at: len(pieces[at]))
        vectors = np.empty((len(texts), self._config["hidden_size"]), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = order[start : start + _TEXTS_AT_ONCE]
            vectors[some] = self._pooled([pieces[at] for at in some])
        return unit(vectors)

    def _tokenizer_for(self, texts: Sequence[str]) -> Tokenizer:
        """Return the whole tokeniser, or for a first few texts a small one that loads sooner."""
        is_first, self._has_tokenised = not self._has_tokenised, True
        is_worth_it = is_first and len(texts) <= _FEW_TEXTS
        small = tokenizer_for(texts, self._saved_tokenizer) if is_worth_it else None
        return self._truncating(small) if small else self._tokenizer

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """The tokeniser with all its wordpieces."""
        return self._truncating(Tokenizer.from_buffer(self._saved_tokenizer))

    def _truncating(self, tokenizer: Tokenizer) -> Tokenizer:
        """Have a tokeniser give no padding, and no more pieces than the encoder reads."""
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(MAX_PIECES, self._config["max_position_embeddings"]))
        return tokenizer

    def _pooled(self, pieces: Sequence[Sequence[int]]) -> Vectors:
        """Run BERT over tokenised texts, shortest first, and return each one's pooled last layer.

        The texts lie end to end, without padding.
        """
        lengths, weights = list(map(len, pieces)), self._weights
        widths, counts = np.unique(lengths, return_counts=True)

        def by_length(rows: Vectors) -> list[Vectors]:
            """Split the tokens' rows into a (texts, positions, features) array per length."""
            parts = zip(np.split(rows, np.cumsum(widths * counts)[:-1]), widths, strict=True)
            return [part.reshape(-1, width, rows.shape[1]) for part, width in parts]

        positions = np.concatenate(list(map(np.arange, lengths)))
        states = weights["embeddings.word_embeddings.weight"][np.concatenate(pieces)]
        states += weights["embeddings.position_embeddings.weight"][positions]
        states += weights["embeddings.token_type_embeddings.weight"][0]
        states = self._layer_norm("embeddings", states)  # (pieces, features)
        for number in range(self._config["num_hidden_layers"]):
            layer, roles = f"encoder.layer.{number}", ("query", "key", "value")
            inputs = (self._linear(f"{layer}.attention.self.{role}", states) for role in roles)
            mixed = np.vstack(list(map(self._attend, *map(by_length, inputs))))
            states += self._linear(f"{layer}.attention.output.dense", mixed)
            states = self._layer_norm(f"{layer}.attention.output", states)
            hidden = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states += self._linear(f"{layer}.output.dense", hidden)
            states = self._layer_norm(f"{layer}.output", states)
        return np.vstack([self._pool(each) for each in by_length(states)])

    def _attend(self, *inputs: Vectors) -> Vectors:
        """Apply multi-head self-attention to the queries, keys and values of texts of one length.

        Each is (texts, positions, features), and the result is (pieces, features).
        """
        shape = *inputs[0].shape[:2], self._config["num_attention_heads"], -1
        queries, keys, values = (each.reshape(shape).swapaxes(1, 2) for each in inputs)
        weights = softmax(queries @ keys.swapaxes(2, 3) / keys.shape[3] ** 0.5, axis=3)
        return np.asarray((weights @ values).swapaxes(1, 2).reshape(-1, inputs[0].shape[2]))

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        """Apply the linear layer whose weights are stored under `name`."""
        outputs = inputs @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return np.asarray(outputs)

    def _layer_norm(self, name: str, states: Vectors) -> Vectors:
        """Apply the layer normalisation whose weights are stored under `name`."""
        spread = np.sqrt(states.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray((states - states.mean(axis=1, keepdims=True)) / spread * scale + shift)


def _gelu(hidden: Vectors) -> Vectors:
    """Apply the GELU activation in place, and return the array.

    The normal tail is Abramowitz and Stegun's 26.2.17, which is as exact as float32. SciPy's `erf`
    would take as long as the matrix products.
    """
    for rows in np.array_split(hidden, 1 + len(hidden) // _ROWS_IN_CACHE):
        size = np.abs(rows)
        step = 1 / (1 + 0.2316419 * size)
        tail = _TAIL[0] * step
        for factor in _TAIL[1:]:
            tail += factor
            tail *= step
        rows[:] = np.maximum(rows, 0) - tail * size * np.exp(-0.5 * size * size)
    return hidden
