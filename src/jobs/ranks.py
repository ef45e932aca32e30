"""Coordinates a job that SLURM or torchrun started as several processes.

Rank 0 runs the whole job: it alone reads notes, takes locks and writes. The other ranks wait until
it sends them a training to run, so they cannot fall out of step with its decisions.
"""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from typing import Any

import torch
from lightning_fabric.plugins.environments.cluster_environment import ClusterEnvironment
from lightning_fabric.plugins.environments.slurm import SLURMEnvironment
from lightning_fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from torch import distributed

from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

RANK_TIMEOUT = timedelta(hours=2)
"""How long ranks wait for each other in training, as while rank 0 scores the tuning split."""

_Work = Callable[[], object]


def launcher() -> ClusterEnvironment | None:
    """Return the torchrun or SLURM environment if this process is one of several, or else None."""
    if TorchElasticEnvironment.detect():
        torchrun = TorchElasticEnvironment()
        return torchrun if torchrun.world_size() > 1 else None
    # Only srun sets this. SLURM_NTASKS is also set for a batch script's one process.
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", "1")) == 1:
        return None
    try:
        return SLURMEnvironment(auto_requeue=False)  # submitit or SLURM itself requeues
    except RuntimeError as error:
        raise UserError(str(error)) from None


def is_first() -> bool:
    """Return whether this process is rank 0, or the only one."""
    environment = launcher()
    return environment is None or environment.global_rank() == 0


def joined() -> bool:
    """Return whether this process belongs to a distributed process group."""
    return distributed.is_available() and distributed.is_initialized()


@contextmanager
def join(accelerator: str) -> Iterator[bool]:
    """Join the process group, if there is one, and yield whether this is rank 0.

    The other ranks first run whatever rank 0 sends through `together`, until it has finished.
    """
    environment = launcher()
    if environment is None:
        yield True
        return
    os.environ.update(MASTER_ADDR=environment.main_address, MASTER_PORT=str(environment.main_port))
    distributed.init_process_group(
        "nccl" if accelerator != "cpu" and torch.cuda.is_available() else "gloo",
        rank=environment.global_rank(),
        world_size=environment.world_size(),
        timeout=RANK_TIMEOUT,
    )
    _broadcast_group()
    if environment.global_rank() == 0:
        try:
            yield True
        except UserError:  # met outside a training, or by all ranks alike
            _broadcast(None)
            raise
        _broadcast(None)
    else:
        with _exit_if_out_of_step():
            while work := _broadcast(None):
                with suppress(UserError):  # every rank meets it, and the first reports it
                    work()
        yield False
    distributed.destroy_process_group()


def together(own_work: _Work, others_work: _Work) -> None:
    """From rank 0, send the other ranks a function to run, and run this rank's own beside them."""
    with _exit_if_out_of_step():
        _broadcast(others_work)
        own_work()


def _broadcast(work: _Work | None) -> _Work | None:
    """Broadcast rank 0's `work`, and return it on every rank. None tells the others to stop."""
    message = [work]
    distributed.broadcast_object_list(message, src=0, group=_broadcast_group())
    return message[0]


@cache
def _broadcast_group() -> Any:
    """Return the gloo process group over which rank 0 sends work to the other ranks.

    Its timeout outlasts any data preparation, and gloo still notices at once when a rank dies.
    """
    return distributed.new_group(backend="gloo", timeout=timedelta(days=30))


@contextmanager
def _exit_if_out_of_step() -> Iterator[None]:
    """Exit with a non-zero status on an unexpected error.

    Only then does a launcher end the other ranks, or requeue the job.
    """
    try:
        yield
    except UserError:
        raise
    except Exception:
        log.exception("This rank failed, or lost another.")
        sys.exit("error: A rank failed. Run the command again to go on from the last checkpoint.")
