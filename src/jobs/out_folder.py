"""Claims `out` before Hydra writes there."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from medsyn.jobs import ranks
from medsyn.support.errors import UserError, exit_on_user_error
from medsyn.support.outputs import claimed, names_in
from medsyn.support.permissions import share_new_files_like

MARK = ".medsyn-out"
_EARLIER_MARKS = {"run.json", "multirun.yaml"}


class _Claims(ExitStack):
    """Holds the lock on `out` until the command ends. Hydra calls no callback after an exit."""

    folder: Path
    """The `out` that was claimed last."""


claims = _Claims()


class OutFolder(Callback):
    """Refuses a folder that is in use or holds other things. Keeps an earlier run's permissions."""

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        _claim(Path(str(config.hydra.run.dir)), config.force)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        _claim(Path(str(config.hydra.sweep.dir)), config.force)


def _claim(out: Path, force: bool) -> None:
    with exit_on_user_error():  # Hydra would make any other error a warning
        names = names_in(out)
        is_earlier = MARK in names or any(map(_is_an_earlier_mark, (out / n for n in names)))
        if names and not (is_earlier or force):
            raise UserError(f"{out} holds other things than a run. Change out, or add force=true.")
        marks = (out / name for name in (MARK, *sorted(_EARLIER_MARKS)) if name in names)
        if is_earlier:
            share_new_files_like(next(marks))
        out.mkdir(parents=True, exist_ok=True)
        claims.folder = out.absolute()
        if ranks.is_first():
            claims.enter_context(claimed(out / MARK, shown=out))
        if MARK not in names:
            (out / MARK).touch()


def _is_an_earlier_mark(path: Path) -> bool:
    """The first release left no mark, but named itself in these."""
    return path.name in _EARLIER_MARKS and path.is_file() and b"medsyn" in path.read_bytes()
