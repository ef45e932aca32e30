"""Identifies the code behind a result, so that a cache does not outlive it."""

import shutil
import subprocess
from pathlib import Path

from medsyn.models.interface import Model
from medsyn.models.own_code import source_files
from medsyn.models.postprocessing import unprocessed
from medsyn.support.storage import file_sha256, fingerprint, source_hash

_SHAPES_RESULTS = ("data/**/*.py", "eval/*.py", "models/**/*.py", "text/**/*.py", "training/*.py")


def code_hash(model: Model) -> str:
    """Hash the model's own source files, and those of medsyn's that train and score."""
    own = map(file_sha256, source_files(unprocessed(model)))
    return fingerprint([source_hash(*_SHAPES_RESULTS), *own])


def commit_of(model: Model) -> str | None:
    """Return the HEAD commit of the git checkout that tracks the model's code, or None."""
    file = next(iter(source_files(unprocessed(model))), Path(__file__)).resolve()
    if not shutil.which("git"):
        return None
    for question in (["ls-files", "--error-unmatch", file.name], ["rev-parse", "HEAD"]):
        answer = subprocess.run(["git", *question], cwd=file.parent, capture_output=True, text=True)
        if answer.returncode:
            return None
    return answer.stdout.strip()
