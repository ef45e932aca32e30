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
    """Return a pretrained model's local folder: `source` itself, a cached copy, or a download.

    Raises `UserError` if it cannot be had. `key` is the setting that named it, for that message.
    `with_modules` also asks for what sentence-transformers puts on top of the encoder, which other
    programs do not cache.
    """
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    try:
        validate_repo_id(source)
        return _cached_folder(source, with_modules) or _download(source)
    except errors.HFValidationError:
        problem = "is neither a folder nor a Hugging Face name. Set "
    except errors.GatedRepoError:
        problem = "is gated. Set HF_TOKEN to the token of an account that may read it, or set "
    except errors.RepositoryNotFoundError:
        problem = "is no folder, and Hugging Face has no public model of that name. Set "
    except Exception as error:  # the HTTP client's and the storage client's share no other base
        problem = (
            f"is not cached in {constants.HF_HUB_CACHE}, and could not be downloaded "
            f"({_describe_failure(error)}). Copy that cache from a machine with a network, as "
            "docs/offline.md shows, or check HTTPS_PROXY, or set "
        )
    raise UserError(
        f"The pretrained model {source} {problem}", Setting(key), " to a folder with the model."
    )


def is_known_to_lack(name: str, file: str) -> bool:
    """Return whether the cache records that the hub's model has no such file.

    False may mean that the file exists, or that it was never asked for.
    """
    with suppress(errors.CachedRepoTreeNotFoundError):
        return all(entry.path != file for entry in hub.get_cached_repo_tree(name))
    return hub.try_to_load_from_cache(name, file) is hub._CACHED_NO_EXIST


def _cached_folder(name: str, with_modules: bool) -> Path | None:
    """Return the model's folder in the Hugging Face cache, or None if absent or incomplete."""
    if not isinstance(config := hub.try_to_load_from_cache(name, "config.json"), str):
        return None
    folder = Path(config).parent
    if with_modules and not ((folder / _MODULES).is_file() or is_known_to_lack(name, _MODULES)):
        return None
    has_tokeniser = any(any(folder.glob(pattern)) for pattern in _TOKENISERS)
    has_weights = any(_has_weights(folder / each) for each in _WEIGHTS)
    return folder if has_tokeniser and has_weights else None


def _has_weights(weights: Path) -> bool:
    """Return whether the weights file exists, or else every shard that its index lists."""
    if (index := Path(f"{weights}.index.json")).is_file():
        shards = read_json(index)["weight_map"].values()
        return all(weights.with_name(shard).is_file() for shard in shards)
    return weights.is_file()


def _download(name: str) -> Path:
    """Download the files that medsyn needs of a Hugging Face model, and return their folder.

    The weights and the list of modules come last, so that an interrupted download does not pass for
    a whole one.
    """
    constants.HF_HUB_DISABLE_TELEMETRY = True  # its variable is read only on import
    files = _needed_files(_list_hub_files(name))
    last = [file for file in files if _SHARD_NUMBER.sub("", file) in (*_WEIGHTS, _MODULES)]
    with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
        hub.snapshot_download(name, allow_patterns=[file for file in files if file not in last])
        return Path(hub.snapshot_download(name, allow_patterns=files))


def _list_hub_files(name: str) -> list[str]:
    """Ask Hugging Face for the names of a model's files, and give up after a few seconds.

    This first request finds out whether the hub can be reached. A thread keeps the time, since the
    client's own limit applies to each of a host's addresses.
    """
    with ThreadPool(1) as pool:
        asked = pool.apply_async(hub.model_info, [name], {"timeout": 2 * SECONDS_TO_ANSWER})
        return [file.rfilename for file in asked.get(SECONDS_TO_ANSWER).siblings or []]


def _needed_files(files: Sequence[str]) -> list[str]:
    """Select the files to download: configs, tokenisers, and the weights in one format.

    The weights in other formats are often many times the model's size.
    """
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


def _describe_failure(error: Exception) -> str:
    """Say in a few words why a download failed, for an error message."""
    if isinstance(error, multiprocessing.TimeoutError):
        return f"no answer in {SECONDS_TO_ANSWER} seconds"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {first_line}"
