"""allennlp 2.10.1's own ELMo modules, without the rest of allennlp, which no longer imports."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

import torch
from torch import Tensor

_PACKAGES = ("", ".modules", ".nn", ".data", ".data.token_indexers")
_UNUSED = (
    *(".common", ".common.checks", ".common.file_utils", ".common.util"),
    *(".data.batch", ".data.fields", ".data.instance", ".data.vocabulary"),
    *(".data.tokenizers", ".data.tokenizers.token_class", ".data.token_indexers.token_indexer"),
)


class _Base:
    @classmethod
    def register(cls, *names: str, **options: object) -> Any:
        return lambda registered: registered


def _import_elmo() -> Any:
    for name in _PACKAGES:  # empty, so that their __init__.py does not run
        package = sys.modules[f"allennlp{name}"] = ModuleType(f"allennlp{name}")
        folder = distribution("allennlp").locate_file(package.__name__.replace(".", "/"))
        package.__path__ = [str(folder)]
    stand_in = MagicMock(FromParams=object, Registrable=_Base, TokenIndexer=_Base, cached_path=str)
    stand_in.FromParams, stand_in.IndexedTokenList = _Base, dict
    sys.modules.update({f"allennlp{name}": stand_in for name in _UNUSED})
    return import_module("allennlp.modules.elmo")


class AllennlpElmo:
    """From the folder of an exported ELMo."""

    def __init__(self, folder: Path, trains: bool) -> None:
        elmo = _import_elmo()
        self.bilm = elmo._ElmoBiLm(folder / "options.json", folder / "weights.hdf5", trains)
        self._spell = elmo.ELMoCharacterMapper().convert_word_to_char_ids

    def layers(self, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        """Each (sentences, positions, features), with the boundaries, from a zero state."""
        ids = [torch.tensor(list(map(self._spell, sentence))) for sentence in sentences]
        self.bilm._elmo_lstm.reset_states()
        return list(self.bilm(torch.nn.utils.rnn.pad_sequence(ids, True))["activations"])
