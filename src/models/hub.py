"""Finds the folder of a pretrained model, and asks Hugging Face only for one that is not cached.

The libraries that load a model are given this folder and never its name. Given a name they make
requests even for a cached model, some with no time limit and some from threads of their own.
"""

import multiprocessing
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path, PurePosixPath

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import disable_progress_bars, validate_repo_id  # type: ignore[attr-defined]

from medsyn.support.errors import Setting, UserError
from medsyn.support.storage import read_json

SECONDS_TO_ANSWER = 10

_MODULES = "modules.json"
_MODULE_FOLDER = re.compile(r"(\w+_)?\d+_\w+")  # of sentence-transformers, such as 1_Pooling
_SETTINGS_AND_TOKENISERS = (".json", ".txt", ".model", ".codes")
_TOKENISERS = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # as transformers prefers them
_SHARD_NUMBER = re.compile(r"-\d+-of-\d+")


def folder_of(source: str, key: str, with_modules: bool = False) -> Path:
    """Return `source` if it is a folder, or else the cached copy of the model of that name.

    `key` is the setting that named it, for messages. `with_modules` also asks for what
    sentence-transformers puts on top of the encoder, which other programs do not cache.
    """
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    try:
        validate_repo_id(source)
        return _cached(source, with_modules) or _download(source)
    except errors.HFValidationError:
        problem = "is neither a folder nor a Hugging Face name. Set "
    except errors.GatedRepoError:
        problem = "is gated. Set HF_TOKEN to the token of an account that may read it, or set "
    except errors.RepositoryNotFoundError:
        problem = "is no folder, and Hugging Face has no public model of that name. Set "
    except Exception as error:  # the HTTP client's and the storage client's share no other base
        problem = (
            f"is not cached in {constants.HF_HUB_CACHE}, and could not be downloaded "
            f"({_reason(error)}). Copy that cache from a machine with a network, as "
            "docs/offline.md shows, or check HTTPS_PROXY, or set "
        )
    raise UserError(
        f"The pretrained model {source} {problem}", Setting(key), " to a folder with the model."
    )


def is_known_to_lack(name: str, file: str) -> bool:
    """Whether the cache records that a model has no such file, as against not having fetched it."""
    with suppress(errors.CachedRepoTreeNotFoundError):
        return all(entry.path != file for entry in hub.get_cached_repo_tree(name))
    return hub.try_to_load_from_cache(name, file) is hub._CACHED_NO_EXIST


def _cached(name: str, with_modules: bool) -> Path | None:
    """The model's folder in the cache, unless a download left it unfinished."""
    if not isinstance(config := hub.try_to_load_from_cache(name, "config.json"), str):
        return None
    folder = Path(config).parent
    if with_modules and not ((folder / _MODULES).is_file() or is_known_to_lack(name, _MODULES)):
        return None
    has_tokeniser = any(any(folder.glob(pattern)) for pattern in _TOKENISERS)
    return folder if has_tokeniser and any(_is_whole(folder / each) for each in _WEIGHTS) else None


def _is_whole(weights: Path) -> bool:
    """Whether the file is there, or else all the shards that stand for it."""
    if (index := Path(f"{weights}.index.json")).is_file():
        shards = read_json(index)["weight_map"].values()
        return all(weights.with_name(shard).is_file() for shard in shards)
    return weights.is_file()


def _download(name: str) -> Path:
    """Fetch what any of medsyn's models reads. The files that `_cached` goes by come last."""
    constants.HF_HUB_DISABLE_TELEMETRY = True  # its variable is read only on import
    files = _needed(_files_of(name))
    last = [file for file in files if _SHARD_NUMBER.sub("", file) in (*_WEIGHTS, _MODULES)]
    with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
        hub.snapshot_download(name, allow_patterns=[file for file in files if file not in last])
        return Path(hub.snapshot_download(name, allow_patterns=files))


def _files_of(name: str) -> list[str]:
    """The first request, which finds out whether the hub can be reached.

    A thread keeps the time, since the client's own limit applies to each of a host's addresses.
    """
    with ThreadPool(1) as pool:
        asked = pool.apply_async(hub.model_info, [name], {"timeout": 2 * SECONDS_TO_ANSWER})
        return [file.rfilename for file in asked.get(SECONDS_TO_ANSWER).siblings or []]


def _needed(files: Sequence[str]) -> list[str]:
    """Leave out the weights in other formats, which are often many times the model's size."""
    whole = {file: PurePosixPath(_SHARD_NUMBER.sub("", file)) for file in files}
    safe, pickled = _WEIGHTS
    return [
        file
        for file, path in whole.items()
        if len(path.parts) == 1 or _MODULE_FOLDER.fullmatch(path.parts[0])
        if path.suffix in _SETTINGS_AND_TOKENISERS
        or path.name == safe
        or (path.name == pickled and path.with_name(safe) not in whole.values())
    ]


def _reason(error: Exception) -> str:
    if isinstance(error, multiprocessing.TimeoutError):
        return f"no answer in {SECONDS_TO_ANSWER} seconds"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {first_line}"
