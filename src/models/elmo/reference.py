"""Reads a BiLM from the reference implementation's options.json and weights.hdf5."""

from pathlib import Path

import h5py
import torch
from torch import Tensor

from medsyn.models.elmo.bilm import BiLm
from medsyn.models.elmo.settings import Architecture
from medsyn.support.errors import UserError
from medsyn.support.storage import read_json


def read_reference_bilm(options: Path, weights: Path) -> BiLm:
    architecture = _read_architecture(options)
    bilm = BiLm(architecture)
    with h5py.File(weights, "r") as file:
        bilm.load_state_dict(_encoder_state(file, architecture) | _lstm_state(file, architecture))
    return bilm.eval()


def _read_architecture(path: Path) -> Architecture:
    options = read_json(path)
    # n_characters is ignored: it says 261 or 262, and the table always has 261 rows.
    cnn, lstm = options["char_cnn"], options["lstm"]
    if cnn["activation"] != "relu":
        raise UserError(f"{path}: the activation is {cnn['activation']}. Only relu is supported.")
    return Architecture(
        character_dim=cnn["embedding"]["dim"],
        max_characters=cnn["max_characters_per_token"],
        filters=cnn["filters"],
        num_highways=cnn["n_highway"],
        num_layers=lstm["n_layers"],
        cell_dim=lstm["dim"],
        projection_dim=lstm["projection_dim"],
        cell_clip=lstm["cell_clip"],
        projection_clip=lstm["proj_clip"],
        skip_connections=lstm["use_skip_connections"],
        dropout=options.get("dropout", 0.1),
    )


def _encoder_state(file: h5py.File, architecture: Architecture) -> dict[str, Tensor]:
    state = {"characters.weight": _read(file, "char_embed")}
    for index in range(len(architecture.filters)):
        kernel = _read(file, f"CNN/W_cnn_{index}")  # (1, width, character_dim, count)
        state[f"convolutions.{index}.weight"] = kernel[0].permute(2, 1, 0)
        state[f"convolutions.{index}.bias"] = _read(file, f"CNN/b_cnn_{index}")

    # The reference's "carry" gate weights the transformed branch, as our `gate` does.
    linears = {"projection": "CNN_proj/{}_proj"} if "CNN_proj" in file else {}
    for index in range(architecture.num_highways):
        linears[f"highways.{index}.gate"] = f"CNN_high_{index}/{{}}_carry"
        linears[f"highways.{index}.transform"] = f"CNN_high_{index}/{{}}_transform"
    for name, dataset in linears.items():
        state[f"{name}.weight"] = _read(file, dataset.format("W")).T
        state[f"{name}.bias"] = _read(file, dataset.format("b"))
    return {f"word_encoder.{name}": tensor for name, tensor in state.items()}


def _lstm_state(file: h5py.File, architecture: Architecture) -> dict[str, Tensor]:
    state = {}
    for layer in range(architecture.num_layers):
        cells = [f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell" for direction in (0, 1)]
        gates, bias, projection = (
            torch.stack([_read(file, f"{cell}/{name}") for cell in cells])
            for name in ("W_0", "B", "W_P_0")
        )
        input_weight, hidden_weight = gates.chunk(2, dim=1)
        state[f"lstms.{layer}.input_weight"] = input_weight
        state[f"lstms.{layer}.hidden_weight"] = hidden_weight
        state[f"lstms.{layer}.bias"] = bias[:, None]
        state[f"lstms.{layer}.projection"] = projection
    return state


def _read(file: h5py.File, dataset: str) -> Tensor:
    return torch.from_numpy(file[dataset][...])
