"""The forward pass of a plain BERT that `Pretrained` saved."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from medsyn.models.embeddings import MAX_PIECES
from medsyn.support.arrays import Vectors, unit
from medsyn.support.storage import read_json

_PLAIN = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
_FILES = ("model.safetensors", "tokenizer.json", "1_Pooling/config.json")
_POOLINGS = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
}


class QuickBert:
    """Gives the vectors of `strings.encode`."""

    def __init__(self, folder: Path) -> None:
        weights, tokenizer, pooling = (folder / name for name in _FILES)
        self._config, self._weights = read_json(folder / "config.json"), load_file(weights)
        self._pool = _POOLINGS[read_json(pooling)["pooling_mode"]]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(MAX_PIECES, self._config["max_position_embeddings"]))

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """None for any other architecture, or for weights under older names."""
        config = read_json(folder / "config.json")
        is_plain = all(config.get(key, value) == value for key, value in _PLAIN.items())
        if not (is_plain and all((folder / name).exists() for name in _FILES)):
            return None
        return bert if "embeddings.LayerNorm.weight" in (bert := cls(folder))._weights else None

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """(texts, features), of unit length. The texts lie end to end, each attending to itself."""
        pieces = [self._tokenizer.encode(text).ids for text in texts]
        lengths, weights = list(map(len, pieces)), self._weights
        positions, cuts = np.concatenate(list(map(np.arange, lengths))), np.cumsum(lengths)[:-1]
        states = weights["embeddings.word_embeddings.weight"][np.concatenate(pieces)]
        states += weights["embeddings.position_embeddings.weight"][positions]
        states += weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normed("embeddings", states)  # (pieces, features)
        for number in range(self._config["num_hidden_layers"]):
            layer, roles = f"encoder.layer.{number}", ("query", "key", "value")
            inputs = (self._linear(f"{layer}.attention.self.{role}", states) for role in roles)
            mixed = np.vstack(list(map(self._attend, *(np.split(each, cuts) for each in inputs))))
            states += self._linear(f"{layer}.attention.output.dense", mixed)
            states = self._normed(f"{layer}.attention.output", states)
            hidden = self._linear(f"{layer}.intermediate.dense", states)
            states += self._linear(f"{layer}.output.dense", hidden * (1 + erf(hidden / 2**0.5)) / 2)
            states = self._normed(f"{layer}.output", states)
        return unit(np.array(list(map(self._pool, np.split(states, cuts)))))

    def _attend(self, *inputs: Vectors) -> Vectors:
        shape = len(inputs[0]), self._config["num_attention_heads"], -1
        queries, keys, values = (each.reshape(shape).swapaxes(0, 1) for each in inputs)
        weights = softmax(queries @ keys.swapaxes(1, 2) / keys.shape[2] ** 0.5, axis=2)
        return np.asarray((weights @ values).swapaxes(0, 1).reshape(inputs[0].shape))

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        return np.asarray(
            inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        )

    def _normed(self, name: str, states: Vectors) -> Vectors:
        spread = np.sqrt(states.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray((states - states.mean(axis=1, keepdims=True)) / spread * scale + shift)
