"""The experiment tracker's interface, and the filter on the settings that a tracker receives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_origin

from pytorch_lightning.loggers import CSVLogger, Logger

from medsyn.support.errors import UserError
from medsyn.support.settings import Settings

Shareable = dict[str, Any]
"""Settings that are safe to upload: numbers, booleans and medsyn's own names.

Free text is left out, since it could be a path.
"""

_PRECISIONS = ("32-true", "64-true", "16-mixed", "16-true", "bf16-mixed", "bf16-true")
_TRAINER_NUMBERS = ("devices", "num_nodes", "accumulate_grad_batches", "max_epochs", "max_steps")


@dataclass(kw_only=True)
class Tracker:
    """The default tracker, and the base of the others. It writes training curves to CSV files.

    It logs no results, since those are in the job's folder already.
    """

    lightning: dict[str, Callable[..., Logger]] = field(default_factory=dict)
    """More of Lightning's loggers for the curves, each waiting for its `save_dir`."""

    @contextmanager
    def run(self, out: Path, job: Path, settings: Shareable, tags: Sequence[str]) -> Iterator[None]:
        """Keep the tracker's run for one job open within the block. This one does nothing."""
        yield

    def loggers(self, training: Path, prefix: str) -> list[Logger]:
        """Return Lightning's loggers for a training. `prefix` marks a prerequisite's curves."""
        try:
            others = [logger(save_dir=training) for logger in self.lightning.values()]
        except (ModuleNotFoundError, TypeError) as error:
            raise UserError(f"Change the settings of logger: {error}") from None
        return [CSVLogger(training, name="logs"), *others]

    def log(self, numbers: Mapping[str, float], settings: Shareable | None = None) -> None:
        """Record a job's final metrics and more settings, within `run`. This one does nothing."""

    def log_sweep(self, out: Path, rows: Sequence[Shareable], tags: Sequence[str]) -> None:
        """Record a sweep's table, which has a row for each job. This one does nothing."""


def shareable(settings: Settings, prefix: str) -> Shareable:
    """Return the settings that are safe to upload: numbers, booleans and fixed choices.

    Nested ones are flattened, and each key starts with `prefix`.
    """
    shared: Shareable = {}
    for key, declared in type(settings).model_fields.items():
        value = getattr(settings, key)
        if isinstance(value, Settings):
            shared |= shareable(value, f"{prefix}{key}/")
        elif isinstance(value, int | float) or get_origin(declared.annotation) is Literal:
            shared[prefix + key] = value
    return shared


def shareable_of_trainer(options: Mapping[str, Any]) -> Shareable:
    """Return the few options of Lightning's Trainer that are on the allow-list for uploading."""
    keys = [key for key in _TRAINER_NUMBERS if isinstance(options.get(key), int)]
    if options.get("precision") in _PRECISIONS:
        keys.append("precision")
    return {f"trainer/{key}": options[key] for key in keys}
