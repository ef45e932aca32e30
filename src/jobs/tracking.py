"""Where a job's numbers go, and which of its settings may go with them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_origin

from pytorch_lightning.loggers import CSVLogger, Logger

from medsyn.support.settings import Settings

Shareable = dict[str, Any]
"""Numbers, switches and medsyn's own names. Free text could be a path, so it stays home."""

_PRECISIONS = ("32-true", "64-true", "16-mixed", "16-true", "bf16-mixed", "bf16-true")
_TRAINER_NUMBERS = ("devices", "num_nodes", "accumulate_grad_batches", "max_epochs", "max_steps")


class Tracker:
    """Writes each training's curves to a CSV file. A job's result is in its folder already."""

    @contextmanager
    def run(self, out: Path, job: Path, identity: str, settings: Shareable) -> Iterator[None]:
        """Around one job. Another attempt at the same job has the same `identity`."""
        yield

    def loggers(self, training: Path, prefix: str) -> list[Logger]:
        """`prefix` tells a prerequisite's curves from those of the job's own model."""
        return [CSVLogger(training, name="logs")]

    def log(self, numbers: Mapping[str, float], settings: Shareable | None = None) -> None:
        """Within `run`."""

    def log_sweep(self, out: Path, rows: Sequence[Shareable]) -> None:
        """A row for each job."""


def shareable(settings: Settings, prefix: str) -> Shareable:
    shared: Shareable = {}
    for key, field in type(settings).model_fields.items():
        value = getattr(settings, key)
        if isinstance(value, Settings):
            shared |= shareable(value, f"{prefix}{key}/")
        elif isinstance(value, int | float) or get_origin(field.annotation) is Literal:
            shared[prefix + key] = value
    return shared


def shareable_of_trainer(options: Mapping[str, Any]) -> Shareable:
    keys = [key for key in _TRAINER_NUMBERS if isinstance(options.get(key), int)]
    keys += ["precision"] * (options.get("precision") in _PRECISIONS)
    return {f"trainer/{key}": options[key] for key in keys}
