"""Opens a transformers encoder by hub name or folder, runs it on wordpieces, and saves it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer

from medsyn.models.embeddings import MAX_PIECES
from medsyn.models.hub import folder_of, is_known_to_lack
from medsyn.models.ops.matmul import TILE, Linear
from medsyn.support.arrays import Integers, Vectors
from medsyn.support.errors import Setting, UserError
from medsyn.support.progress import progress
from medsyn.support.storage import file_sha256, files_in, fingerprint, read_json, write_json

log = logging.getLogger(__name__)

# An uncased vocabulary has capitals only in tokens such as [CLS].
_CASED_SHARE = 0.01
_MISSING_WEIGHTS_SHOWN = 5
_BATCH_PIECES = 1536
_TEXTS_AT_ONCE = 2048  # the tokeniser returns much more than the pieces
_POOLING = "1_Pooling/config.json"
_MODULES = [
    {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
    {"idx": 1, "name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
]


def folder_or_name(source: str) -> str:
    """Return the path with "~" expanded if `source` is a folder, and else the hub name as it is."""
    folder = Path(source).expanduser()
    return str(folder) if folder.is_dir() else source


class Pretrained:
    """A pretrained encoder and its tokeniser, loaded on first use and without remote code."""

    def __init__(self, source: str, lowercase: bool | None, key: str = "model.pretrained") -> None:
        """Remember a hub name or folder, and load nothing yet.

        `key` is the setting that named `source`, for error messages.
        """
        self._source = folder_or_name(source)
        self._lowercase, self._key = lowercase, Setting(key)
        self.device = "cpu"

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the network, which fails to pickle once used. Other ranks reopen it."""
        return {
            key: value for key, value in vars(self).items() if key not in ("network", "_blocks")
        }

    @cached_property
    def folder(self) -> Path:
        """The local folder with the model's files, which are downloaded if they are not cached."""
        return folder_of(self._source, self._key)

    @cached_property
    def config(self) -> Any:
        """The model's transformers config. Raises `UserError` unless it is a BERT-like encoder."""
        config = self._load(AutoConfig)
        if config.is_encoder_decoder or not hasattr(config, "max_position_embeddings"):
            raise UserError(f"{self._source} is not a BERT-like encoder. Change ", self._key, ".")
        return config

    @cached_property
    def network(self) -> Any:
        """The encoder's torch module, loaded in float32, on the device and in evaluation mode.

        Its linear layers are swapped for faster ones. Raises `UserError` if weights are missing.
        """
        network, loading = self._load(AutoModel, dtype=torch.float32, output_loading_info=True)
        if missing := sorted(key for key in loading["missing_keys"] if "pooler." not in key):
            raise UserError(
                f"{self._source} lacks {len(missing)} of its encoder's weights, which would be "
                f"random: {', '.join(missing[:_MISSING_WEIGHTS_SHOWN])}. Copy it again, or change ",
                self._key,
                ".",
            )
        for module in network.modules():
            if type(module) is nn.Linear:
                module.__class__ = Linear
        return network.to(self.device).eval()

    @cached_property
    def lowercase(self) -> bool:
        """Whether to lower-case the input.

        Unless set, it is inferred from the vocabulary: tokeniser configs are often missing or
        wrong.
        """
        tokenizer = self._load(AutoTokenizer)
        pieces = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
        if not pieces:
            raise UserError(
                f"{self._source} has no tokeniser. Add its vocab.txt or tokenizer.json."
            )
        is_cased = sum(piece != piece.lower() for piece in pieces) > _CASED_SHARE * len(pieces)
        if self._lowercase is False and not is_cased:
            raise UserError(f"{self._source} knows no capitals. Set model.lowercase=true.")
        return bool(self._lowercase) or not is_cased

    @cached_property
    def tokenizer(self) -> Any:
        """The model's tokeniser, with the chosen casing. A `UserError` if it refuses that."""
        tokenizer = self._load(AutoTokenizer, do_lower_case=self.lowercase)
        if (tokenizer.tokenize("AS") == tokenizer.tokenize("as")) != self.lowercase:
            raise UserError(
                f"The tokeniser of {self._source} cannot change its casing. "
                f"Set model.lowercase={str(not self.lowercase).lower()}."
            )
        return tokenizer

    @cached_property
    def max_length(self) -> int:
        """The most tokens that the encoder can read at once.

        It comes from the network, since a tokeniser without a config claims 1e30.
        """
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)  # RoBERTa's positions start after it
        return int(self.config.max_position_embeddings - (0 if padding is None else padding + 1))

    @cached_property
    def fingerprint(self) -> str:
        """A hash that identifies the model: of its folder's files, or else its hub commit."""
        if (folder := Path(self._source)).is_dir():
            files = (file for file in files_in(folder) if file.parent == folder)
            return fingerprint([file_sha256(file) for file in files])
        return self.folder.name  # snapshots/COMMIT

    @cached_property
    def pooling(self) -> str:
        """The pooling that the model's sentence-transformers config names: mean, cls or max.

        It is "mean" if there is no such config. Any other pooling raises `UserError`.
        """
        fields = self._pooling_config()
        modes = [key.split("_")[2] for key in fields if "pooling_mode_" in key and fields[key]]
        match fields.get("pooling_mode", modes or "mean"):
            case (("mean" | "cls" | "max") as mode) | [("mean" | "cls" | "max") as mode]:
                return str(mode)
        raise UserError(
            f"{self._source} pools neither by the mean, the maximum nor [CLS]. Change ",
            self._key,
            ".",
        )

    def wordpieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokenise each string into wordpiece ids, truncated to the limit for a phrase."""
        pieces, limit = [], min(MAX_PIECES, self.max_length)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            block = list(texts[start : start + _TEXTS_AT_ONCE])
            pieces += self.tokenizer(block, truncation=True, max_length=limit)["input_ids"]
        return pieces

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Vectors:
        """Embed each string on its own as a unit vector, without gradients: (texts, features)."""
        vectors = np.zeros((len(texts), self.config.hidden_size), dtype=np.float32)
        if not texts:
            return vectors
        pieces = self.wordpieces(texts)
        lengths = np.array(list(map(len, pieces)), dtype=np.int64)
        for rows in progress(list(_batches_by_length(lengths)), "Embedding", "batches"):
            vectors[rows] = self.pooled([pieces[row] for row in rows]).float().numpy(force=True)
        return np.asarray(normalize(vectors, copy=False))

    def pooled(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        """Run the encoder on token ids, and pool its last layer in the model's own way.

        Returns (sequences, dim).
        """
        inputs = self._padded_inputs(sequences)
        states: Tensor = self.network(**inputs).last_hidden_state
        is_piece = inputs["attention_mask"].bool()[..., None]  # (sequences, positions, 1)
        if self.pooling == "cls":
            return states[:, 0]
        if self.pooling == "max":
            return states.masked_fill(~is_piece, -torch.inf).amax(dim=1)
        return (states * is_piece).sum(dim=1) / is_piece.sum(dim=1)

    def use_device(self, device: str) -> None:
        """Set the encoder's device, and move the network there if it is already loaded."""
        self.device = device
        if "network" in vars(self):
            self.network.to(device)

    def save(self, folder: Path, with_pooling: bool = True) -> None:
        """Write the network and the tokeniser in transformers' layout.

        `with_pooling` adds the files without which sentence-transformers would pool by the mean.
        """
        with silence_transformers():
            self.network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        if with_pooling:
            size = self.config.hidden_size
            pooling = {"word_embedding_dimension": size, "pooling_mode": self.pooling}
            write_json(folder / _POOLING, pooling)
            write_json(folder / "modules.json", _MODULES)

    @torch.inference_mode()
    def hidden_states(self, sequences: Sequence[Sequence[int]], depth: int) -> list[Tensor]:
        """Run the encoder on token ids as far as layer `depth`, and return each layer's states.

        Each is (sequences, positions, dim), from layer 0. Higher layers are skipped where possible.
        """
        inputs = self._padded_inputs(sequences)
        if depth >= len(self._blocks):
            return list(self.network(**inputs, output_hidden_states=True).hidden_states)
        states: list[Tensor] = []

        def keep_input(_: nn.Module, arguments: tuple[Tensor, ...], named: dict[str, Any]) -> None:
            """Record the states that enter a block, and stop the forward pass once deep enough."""
            states.append(arguments[0] if arguments else named["hidden_states"])
            if len(states) > depth:
                raise _DeepEnoughError

        with ExitStack() as hooks, suppress(_DeepEnoughError):
            for block in self._blocks:
                hooks.enter_context(block.register_forward_pre_hook(keep_input, with_kwargs=True))
            self.network(**inputs)
        return states

    def _padded_inputs(self, sequences: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        """Pad token ids into the network's `input_ids` and `attention_mask`, on its device."""
        rows = [torch.tensor(sequence, dtype=torch.int64) for sequence in sequences]
        ids = pad_sequence(rows, True, padding_value=self.tokenizer.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True)
        device = self.network.device
        return {"input_ids": ids.to(device), "attention_mask": mask.to(device)}

    @cached_property
    def _blocks(self) -> list[nn.Module]:
        """The network's transformer blocks, in order.

        The list is empty if the layers share one block. All layers then always run.
        """
        lists = (module for module in self.network.modules() if isinstance(module, nn.ModuleList))
        return next(
            (list(each) for each in lists if len(each) == self.config.num_hidden_layers), []
        )

    def _pooling_config(self) -> Any:
        """Read the model's sentence-transformers pooling config, or return {} if it has none.

        Warns if the file may only be missing from the cache.
        """
        if (path := self.folder / _POOLING).is_file():
            return read_json(path)
        if not (Path(self._source).is_dir() or is_known_to_lack(self._source, _POOLING)):
            log.warning(
                "Warning: the cached copy of %s does not say how it pools, so the mean is used. "
                "To download all of it, delete %s.",
                self._source,
                self.folder.parents[1],
            )
        return {}

    def _load(self, kind: Any, **options: object) -> Any:
        """Load a config, tokeniser or network from the local folder, or raise `UserError`.

        `kind` is a transformers Auto class. No remote code runs.
        """
        try:
            with silence_transformers():
                return kind.from_pretrained(
                    str(self.folder), local_files_only=True, trust_remote_code=False, **options
                )
        except (OSError, ValueError, SafetensorError) as error:
            raise UserError(
                f"Could not open the pretrained model {self._source} "
                f"({str(error).strip().splitlines()[0].rstrip('.')}). Set ",
                self._key,
                " to the Hugging Face name or the folder of a transformers encoder.",
            ) from None


def _batches_by_length(lengths: Integers) -> Iterator[Integers]:
    """Yield the indices of texts in batches of similar length, the longest texts first.

    A batch has a multiple of half a tile of texts, so that its wordpieces fill whole tiles of the
    matrix product.
    """
    order, step = np.argsort(-lengths, kind="stable"), TILE // 2
    while len(order):
        size = step * max(1, _BATCH_PIECES // (step * lengths[order[0]]))
        yield order[:size]
        order = order[size:]


class _DeepEnoughError(Exception):
    """Raised by a hook to end a forward pass early, for which transformers has no setting."""


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Silence transformers' bars, and its warning about heads that an encoder does not use."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(logging.ERROR)
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, arguments, named: bar(*arguments, **named | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        transformers.logging.set_tqdm_hook(hook)
