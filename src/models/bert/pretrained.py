"""Opens a transformers encoder by hub name or folder, and detects its casing and length limit."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer

from medsyn.models.hub import folder_of, is_known_to_lack
from medsyn.models.ops.matmul import Linear
from medsyn.support.errors import Setting, UserError
from medsyn.support.storage import file_sha256, files_in, fingerprint, read_json, write_json

log = logging.getLogger(__name__)

# An uncased vocabulary has capitals only in tokens such as [CLS].
_CASED_SHARE = 0.01
_NAMED = 5
_POOLING = "1_Pooling/config.json"


def folder_or_name(source: str) -> str:
    """A folder with its "~" expanded, or else a hub name as it is."""
    folder = Path(source).expanduser()
    return str(folder) if folder.is_dir() else source


class Pretrained:
    """A pretrained encoder and its tokeniser, loaded on first use and without remote code."""

    def __init__(self, source: str, lowercase: bool | None, key: str = "model.pretrained") -> None:
        """`key` is the setting that named `source`, for messages."""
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
        return folder_of(self._source, self._key)

    @cached_property
    def config(self) -> Any:
        config = self._open(AutoConfig)
        if config.is_encoder_decoder or not hasattr(config, "max_position_embeddings"):
            raise UserError(f"{self._source} is not a BERT-like encoder. Change ", self._key, ".")
        return config

    @cached_property
    def network(self) -> Any:
        network, loading = self._open(AutoModel, dtype=torch.float32, output_loading_info=True)
        if missing := sorted(key for key in loading["missing_keys"] if "pooler." not in key):
            raise UserError(
                f"{self._source} lacks {len(missing)} of its encoder's weights, which would be "
                f"random: {', '.join(missing[:_NAMED])}. Copy it again, or change ",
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
        tokenizer = self._open(AutoTokenizer)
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
        tokenizer = self._open(AutoTokenizer, do_lower_case=self.lowercase)
        if (tokenizer.tokenize("AS") == tokenizer.tokenize("as")) != self.lowercase:
            raise UserError(
                f"The tokeniser of {self._source} cannot change its casing. "
                f"Set model.lowercase={str(not self.lowercase).lower()}."
            )
        return tokenizer

    @cached_property
    def max_length(self) -> int:
        """The input limit in tokens, from the model: a tokeniser without a config claims 1e30."""
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)  # RoBERTa's positions start after it
        return int(self.config.max_position_embeddings - (0 if padding is None else padding + 1))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the folder's files, or the hub's commit hash."""
        if (folder := Path(self._source)).is_dir():
            files = (file for file in files_in(folder) if file.parent == folder)
            return fingerprint([file_sha256(file) for file in files])
        return self.folder.name  # snapshots/COMMIT

    @cached_property
    def pooling(self) -> str:
        """How sentence-transformers pools its last layer: "mean", unless the model says so."""
        fields = self._pooling_fields()
        modes = [key.split("_")[2] for key in fields if "pooling_mode_" in key and fields[key]]
        match fields.get("pooling_mode", modes or "mean"):
            case ("mean" | "cls" | "max") as mode:
                return str(mode)
            case [("mean" | "cls" | "max") as mode]:
                return str(mode)
        raise UserError(
            f"{self._source} pools neither by the mean, the maximum nor [CLS]. Change ",
            self._key,
            ".",
        )

    def pooled(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        """Return the last layer under the model's own pooling, (sequences, dim)."""
        inputs = self._inputs(sequences)
        states: Tensor = self.network(**inputs).last_hidden_state
        is_piece = inputs["attention_mask"].bool()[..., None]  # (sequences, positions, 1)
        if self.pooling == "cls":
            return states[:, 0]
        if self.pooling == "max":
            return states.masked_fill(~is_piece, -torch.inf).amax(dim=1)
        return (states * is_piece).sum(dim=1) / is_piece.sum(dim=1)

    def use_device(self, device: str) -> None:
        self.device = device
        if "network" in vars(self):
            self.network.to(device)

    def save(self, folder: Path) -> None:
        with quiet():
            self.network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def save_pooling(self, folder: Path) -> None:
        """Without a list of modules, sentence-transformers would pool by the mean."""
        size = self.config.hidden_size
        write_json(
            folder / _POOLING, {"word_embedding_dimension": size, "pooling_mode": self.pooling}
        )
        modules = [
            {
                "idx": at,
                "name": str(at),
                "path": path,
                "type": f"sentence_transformers.models.{kind}",
            }
            for at, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
        ]
        write_json(folder / "modules.json", modules)

    @torch.inference_mode()
    def hidden_states(self, sequences: Sequence[Sequence[int]], depth: int) -> list[Tensor]:
        """Return layers 0 to `depth`, each (sequences, positions, dim), and skip higher ones."""
        inputs = self._inputs(sequences)
        if depth >= len(self._blocks):
            return list(self.network(**inputs, output_hidden_states=True).hidden_states)
        states: list[Tensor] = []

        def keep_input(_: nn.Module, arguments: tuple[Tensor, ...], named: dict[str, Any]) -> None:
            states.append(arguments[0] if arguments else named["hidden_states"])
            if len(states) > depth:
                raise _DeepEnoughError

        with ExitStack() as hooks, suppress(_DeepEnoughError):
            for block in self._blocks:
                hooks.enter_context(block.register_forward_pre_hook(keep_input, with_kwargs=True))
            self.network(**inputs)
        return states

    def _inputs(self, sequences: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        rows = [torch.tensor(sequence, dtype=torch.int64) for sequence in sequences]
        ids = pad_sequence(rows, True, padding_value=self.tokenizer.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True)
        device = self.network.device
        return {"input_ids": ids.to(device), "attention_mask": mask.to(device)}

    @cached_property
    def _blocks(self) -> list[nn.Module]:
        """The transformer blocks. Empty if layers share one block; all layers then always run."""
        lists = (module for module in self.network.modules() if isinstance(module, nn.ModuleList))
        return next(
            (list(each) for each in lists if len(each) == self.config.num_hidden_layers), []
        )

    def _pooling_fields(self) -> Any:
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

    def _open(self, kind: Any, **options: object) -> Any:
        try:
            with quiet():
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


class _DeepEnoughError(Exception):
    """Raised by a hook to end a forward pass early, for which transformers has no setting."""


@contextmanager
def quiet() -> Iterator[None]:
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
