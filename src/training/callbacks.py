"""Lightning callbacks that set up each process, report progress and score the tuning split."""

import logging
import math
import multiprocessing
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import TQDMProgressBar
from pytorch_lightning.callbacks.progress.tqdm_progress import Tqdm

from medsyn.data.corpus.loader import StepBatch
from medsyn.data.gold.part import GoldPart
from medsyn.eval.scoring import score_views, tuning_metrics
from medsyn.models.interface import Model
from medsyn.support.progress import ProgressLines

log = logging.getLogger(__name__)


class ProcessSetup(Callback):
    """Sets up a spawned rank's logging, keeps the SIGTERM handler, and ends an orphaned rank."""

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        """Remember the SIGTERM handler and, in a spawned rank, send medsyn's log to stdout."""
        self._on_sigterm = signal.getsignal(signal.SIGTERM)
        if multiprocessing.parent_process():  # a spawned rank inherits none of this
            logging.basicConfig(format="%(message)s", stream=sys.stdout)
            logging.getLogger("medsyn").setLevel("INFO" if trainer.is_global_zero else "ERROR")

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Tell the model its device, and put back the SIGTERM handler that Lightning replaced."""
        assert isinstance(pl_module, Model)
        pl_module.use_device(str(pl_module.device))  # for what Lightning does not move
        # Lightning's handler exits with status 0, and before submitit can requeue the job.
        if signal.getsignal(signal.SIGTERM) != self._on_sigterm:
            signal.signal(signal.SIGTERM, self._on_sigterm)

    def on_train_batch_start(self, *hook_arguments: Any, **named: Any) -> None:
        """Exit if this is a spawned rank whose parent process has died."""
        # The training's lock died with the parent, so a rerun may be writing the checkpoints.
        if (parent := multiprocessing.parent_process()) and not parent.is_alive():
            sys.exit(1)


class TrainingProgress(TQDMProgressBar):
    """Shows a training's progress: as a bar on a terminal, and otherwise as occasional lines."""

    def on_train_start(self, *hook_arguments: Any) -> None:
        """Log the training's length, and start a bar or, without a terminal, lines of progress."""
        steps, epoch = self.trainer.estimated_stepping_batches, self.trainer.num_training_batches
        log.info("Training for %s steps. One epoch has %s batches.", f"{steps:,}", f"{epoch:,}")
        self._lines = None
        if self.is_enabled and not (sys.stdout.isatty() and sys.stderr.isatty()):
            self.disable()
            total = int(steps) if 0 < steps < math.inf else None
            self._lines = ProgressLines("Training", "steps", total, self.trainer.global_step)
        super().on_train_start(*hook_arguments)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, *hook_arguments: Any, **named: Any
    ) -> None:
        """Advance the bar, or print a line with the step and the latest metrics if one is due."""
        super().on_train_batch_end(trainer, pl_module, *hook_arguments, **named)
        if self._lines and self._lines.is_due():
            metrics = self.get_metrics(trainer, pl_module).items()
            remarks = [f"{name} {value:.3f}" for name, value in metrics]
            self._lines.print(trainer.global_step, *remarks)

    def init_validation_tqdm(self) -> Tqdm:
        """Show no validation bar: validation is brief, and ranking has its own."""
        return Tqdm(disable=True)

    def get_metrics(self, trainer: Trainer, pl_module: LightningModule) -> dict[str, Any]:
        """Return the metrics to show beside the progress, without the logger's version number."""
        metrics = super().get_metrics(trainer, pl_module)
        return {name: value for name, value in metrics.items() if name != "v_num"}


class Throughput(Callback):
    """Logs `train/throughput`: items a second over all ranks, without validation time."""

    def __init__(self, every_n_steps: int) -> None:
        """Set how many steps lie between two logs of the throughput."""
        self._every = every_n_steps

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Start the clock and the item count for measuring throughput."""
        self._start(trainer)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Start a new interval, so that the time spent validating is not counted."""
        self._start(trainer)

    def on_train_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: StepBatch,
        index: int,
    ) -> None:
        """Count the batch's items, and every n steps log all ranks' items per second."""
        self._size += batch.size
        step = trainer.global_step
        if self._every and step > self._step and step % self._every == 0:
            own = torch.tensor(float(self._size), device=pl_module.device)
            size = float(trainer.strategy.reduce(own, reduce_op="sum"))
            pl_module.log("train/throughput", size / (time.perf_counter() - self._started))
            self._start(trainer)

    def _start(self, trainer: Trainer) -> None:
        """Reset the item count, step and clock from which throughput is measured."""
        self._size, self._step, self._started = 0, trainer.global_step, time.perf_counter()


class TuningCallback(Callback):
    """Ranks the tuning split at each validation.

    Logs `tune/L<layer>_<pooling>/<metric>`, and the best view's MRR as `tune/mrr`.
    """

    def __init__(self, parts: Sequence[GoldPart]) -> None:
        """Keep the parts of the tuning split, to rank at each validation."""
        self._parts = parts

    def on_train_batch_end(self, trainer: Trainer, *args: object, **kwargs: object) -> None:
        """Ask the trainer to stop at the last step, which makes it validate once more."""
        # Lightning validates before an early stop, but not at `max_steps`. Make the two alike,
        # so that the final weights always compete for best checkpoint.
        if trainer.global_step >= trainer.estimated_stepping_batches:
            trainer.should_stop = True

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Rank the tuning split in each view on rank 0, and log its metrics on every rank."""
        if trainer.sanity_checking:
            return
        assert isinstance(pl_module, Model)
        metrics = {}
        if trainer.is_global_zero:  # a share of the split would be another pool
            results = score_views(pl_module, pl_module.views, self._parts)
            metrics = tuning_metrics({result.view: result.metrics for result in results})
        for name, value in trainer.strategy.broadcast(metrics).items():
            pl_module.log(name, value, prog_bar=name == "tune/mrr")
