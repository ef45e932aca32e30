"""Trainings that differ only in their length. A longer one goes on from a shorter one's end."""

import logging
from pathlib import Path

from medsyn.models.store import read_checkpoint
from medsyn.support.errors import UserError
from medsyn.support.storage import atomic_folder, link_or_copy, read_json, write_json

log = logging.getLogger(__name__)

_FILE, _INHERITED = "lineage.json", "went_on_from.json"


def record_lineage(folder: Path, lineage: str) -> None:
    """`lineage` is a hash of all that shapes the training's weights, but for its limits."""
    write_json(folder / _FILE, lineage)


def went_on(folder: Path) -> bool:
    """Whether a training began as a shorter one, and so had another schedule than a whole one."""
    return (folder / _INHERITED).exists()


def inherit(folder: Path, lineage: str, max_epochs: int, max_steps: int) -> None:
    """Give a new training the checkpoints of the one that got furthest within its limits."""
    if (folder / "checkpoints").exists():
        return
    steps = {}
    for last in sorted(folder.parent.glob("*/checkpoints/last.ckpt")):
        if (file := last.parents[1] / _FILE).exists() and read_json(file) == lineage:
            try:
                checkpoint = read_checkpoint(last)
            except UserError:  # that is the other training's to report
                continue
            epochs = checkpoint["loops"]["fit_loop"]["epoch_progress"]["total"]["started"]
            step = checkpoint["global_step"]
            if step and epochs <= max_epochs and (max_steps < 0 or step <= max_steps):
                steps[last] = step
    if steps:
        last = max(steps, key=steps.__getitem__)
        log.info(f"Going on from step {steps[last]:,} of {last.parents[1]}")
        write_json(folder / _INHERITED, {"training": last.parents[1].name, "step": steps[last]})
        with atomic_folder(folder / "checkpoints") as partial:
            for path in last.parent.glob("[!.]*.ckpt"):
                link_or_copy(str(path), str(partial / path.name))
