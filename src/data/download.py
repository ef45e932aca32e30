"""Downloads a public corpus from its publisher, and checks every file that is used."""

import logging
import sys
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pooch

from medsyn.support.errors import UserError
from medsyn.support.storage import build_once, file_sha256, fingerprint

log = logging.getLogger(__name__)

_SECONDS = (10, 60)  # to connect, which a firewall may never let happen, and then to answer
_BY_HAND = "Download the corpus yourself, unpack it, and set data.root to the folder."


def download_corpus(cache: Path, urls: list[str], sha256: dict[str, str]) -> Path:
    """Download the zip archives at `urls` once, and return a folder with the files in `sha256`.

    The checksums are those of the unpacked files, because publishers repack their archives.
    """
    return build_once(cache / "downloads" / fingerprint(sha256), partial(_fetch, urls, sha256))


def _fetch(urls: list[str], sha256: dict[str, str], folder: Path) -> None:
    """Download each zip archive, unpack the wanted files into a folder, and raise a `UserError` if
    one is missing or has a wrong checksum.
    """
    for url in urls:
        log.info("Downloading %s", url)
        try:
            with TemporaryDirectory() as scratch:
                archive = Path(scratch) / "corpus.zip"
                download = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_SECONDS)
                download(url, str(archive), None)
                _unpack(archive, set(sha256), folder)
        except (OSError, zipfile.BadZipFile) as error:
            raise UserError(f"Could not download {url} ({error}). {_BY_HAND}") from None
    for name, expected in sha256.items():
        if not (folder / name).exists():
            raise UserError(f"The download holds no {name}. {_BY_HAND}")
        if file_sha256(folder / name) != expected:
            raise UserError(f"The downloaded {name} does not match its checksum. {_BY_HAND}")


def _unpack(archive: Path, names: set[str], folder: Path) -> None:
    """Extract the files with the given names from a zip archive, without their subfolders."""
    with zipfile.ZipFile(archive) as members:
        for member in members.namelist():
            if (name := PurePosixPath(member).name) in names:
                (folder / name).write_bytes(members.read(member))
