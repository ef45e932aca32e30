"""Reads and writes the reference implementation's options.json and weights.hdf5."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import torch
from torch import Tensor

from medsyn.models.elmo.bilm import BiLm
from medsyn.models.elmo.settings import Architecture
from medsyn.models.elmo.word_encoder import NUM_CHARACTERS
from medsyn.support.errors import UserError
from medsyn.support.storage import file_sha256, read_json, write_bytes, write_json

_START_STATE = "medsyn_start_state"
"""The group in weights.hdf5 for our initial LSTM states. The reference loaders ignore it."""

# The reference never starts a sentence from zeros in training, so its weights expect the state
# that some earlier sentence left. Any ordinary text will do.
_WARM_UP = [
    "The patient was seen in the clinic today .",
    "She has no new complaints , and her examination is unchanged .",
    "We reviewed the results and discussed the plan .",
    "He will return in three months .",
]

_OPTIONS = {
    "character_dim": ("char_cnn", "embedding", "dim"),
    "max_characters": ("char_cnn", "max_characters_per_token"),
    "filters": ("char_cnn", "filters"),
    "num_highways": ("char_cnn", "n_highway"),
    "num_layers": ("lstm", "n_layers"),
    "cell_dim": ("lstm", "dim"),
    "projection_dim": ("lstm", "projection_dim"),
    "cell_clip": ("lstm", "cell_clip"),
    "projection_clip": ("lstm", "proj_clip"),
    "skip_connections": ("lstm", "use_skip_connections"),
}


@dataclass(frozen=True)
class ReferenceFiles:
    """The paths of an ELMo in the format of bilm-tf and allennlp."""

    options: Path
    weights: Path

    @classmethod
    def named(cls, options: str | None, weights: str | None) -> Self | None:
        """Return the options and weights files as a pair, or None if neither is given.

        Raises `UserError` if only one is.
        """
        if options is None and weights is None:
            return None
        if options is None or weights is None:
            raise UserError("Set both model.options and model.weights, or neither.")
        return cls(Path(options).expanduser(), Path(weights).expanduser())

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of the weights file."""
        return file_sha256(self.weights)

    def architecture(self) -> Architecture:
        """Read the architecture from options.json.

        `n_characters` is ignored: it says 261 or 262, and the table always has 261 rows.
        """
        try:
            options = read_json(self.options)
            values = {name: _look_up(options, keys) for name, keys in _OPTIONS.items()}
            activation = options["char_cnn"]["activation"]
            architecture = Architecture(**values, dropout=options.get("dropout", 0.1))
        except (ValueError, LookupError, TypeError):
            raise UserError(
                f"{self.options} is not the options.json of an ELMo that reads characters. "
                "Set model.options to the file that came with the weights."
            ) from None
        if activation != "relu":
            raise UserError(f"{self.options}: the activation is {activation}. Use relu weights.")
        return architecture

    @torch.no_grad()
    def load_into(self, bilm: BiLm, architecture: Architecture) -> None:
        """Copy the file's weights into `bilm`, and set its LSTMs' start states.

        They come from the file if it has them, and else from reading a few warm-up sentences.
        """
        if not h5py.is_hdf5(self.weights):
            raise UserError(f"{self.weights} is not an HDF5 file. Correct model.weights.")
        for layer in bilm.lstms:  # The file has no weights for codes, so they start as ignored.
            layer.get_parameter("input_weight").zero_()
        with h5py.File(self.weights, "r") as file:
            for name, pieces in _datasets(bilm, architecture):
                if name not in file or file[name].shape != torch.cat(pieces).shape:
                    raise UserError(
                        f"{self.weights} has no {name} of the size that {self.options} gives. "
                        "Use the options that came with the weights."
                    )
                stored = torch.from_numpy(file[name][...]).split([len(piece) for piece in pieces])
                for piece, values in zip(pieces, stored, strict=True):
                    piece.copy_(values)
            if _START_STATE not in file:
                for sentence in _WARM_UP:
                    bilm.run_stateful(sentence.split())
                return
            for name, state in bilm.lstms.named_buffers():
                state.copy_(torch.from_numpy(file[_START_STATE][name][...]))

    @torch.no_grad()
    def write(self, bilm: BiLm, architecture: Architecture) -> None:
        """Write `bilm` as the reference implementation's weights.hdf5 and options.json."""
        content = io.BytesIO()  # HDF5 cannot close a file cleanly once the disk is full
        with h5py.File(content, "w") as file:
            for name, pieces in _datasets(bilm, architecture):
                file[name] = torch.cat(pieces).numpy(force=True)
            if "CNN_proj" not in file:  # allennlp expects one even where the sizes agree
                file["CNN_proj/W_proj"] = np.eye(architecture.projection_dim, dtype=np.float32)
                file["CNN_proj/b_proj"] = np.zeros(architecture.projection_dim, dtype=np.float32)
            for name, state in bilm.lstms.named_buffers():
                file[f"{_START_STATE}/{name}"] = state.numpy(force=True)
        write_bytes(self.weights, content.getbuffer())
        # The loaders put a row for padding in front of the table, and count it.
        options: dict[str, Any] = {
            "char_cnn": {"activation": "relu", "n_characters": NUM_CHARACTERS + 1},
            "dropout": architecture.dropout,
        }
        for name, (*groups, key) in _OPTIONS.items():
            _look_up(options, groups, create=True)[key] = getattr(architecture, name)
        write_json(self.options, options)


def _datasets(bilm: BiLm, architecture: Architecture) -> Iterator[tuple[str, list[Tensor]]]:
    """Yield each HDF5 dataset's name, with the parameter views whose concatenation it stores."""
    encoder: Callable[[str], Tensor] = bilm.word_encoder.get_parameter
    yield "char_embed", [encoder("characters.weight")]
    for index in range(len(architecture.filters)):
        kernel = encoder(f"convolutions.{index}.weight")  # (count, character_dim, width)
        yield f"CNN/W_cnn_{index}", [kernel.permute(2, 1, 0)[None]]
        yield f"CNN/b_cnn_{index}", [encoder(f"convolutions.{index}.bias")]

    projects = sum(count for _, count in architecture.filters) != architecture.projection_dim
    linears = {"projection": "CNN_proj/{}_proj"} if projects else {}
    for index in range(architecture.num_highways):
        # The reference's "carry" gate weights the transformed branch, as our `gate` does.
        linears[f"highways.{index}.gate"] = f"CNN_high_{index}/{{}}_carry"
        linears[f"highways.{index}.transform"] = f"CNN_high_{index}/{{}}_transform"
    for name, dataset in linears.items():
        yield dataset.format("W"), [encoder(f"{name}.weight").T]
        yield dataset.format("b"), [encoder(f"{name}.bias")]

    for layer, lstm in enumerate(bilm.lstms):
        for direction in (0, 1):
            own = {name: parameter[direction] for name, parameter in lstm.named_parameters()}
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
            from_words = own["input_weight"][: architecture.projection_dim]
            yield f"{cell}/W_0", [from_words, own["hidden_weight"]]
            yield f"{cell}/B", [own["bias"][0]]
            yield f"{cell}/W_P_0", [own["projection"]]


def _look_up(options: Any, keys: tuple[str, ...] | list[str], create: bool = False) -> Any:
    """Follow `keys` down through nested dicts. With `create`, add the dicts that are missing."""
    for key in keys:
        options = options.setdefault(key, {}) if create else options[key]
    return options
