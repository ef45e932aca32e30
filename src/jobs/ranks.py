"""A job that SLURM or torchrun started as several processes.

The first rank does the whole job: it alone reads notes, takes locks and writes. The others wait
for it to call them into a training, so they cannot fall out of step with its decisions.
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
"""How long ranks wait for each other within a training, as while the first ranks a split."""

_Work = Callable[[], object]


def launcher() -> ClusterEnvironment | None:
    """What started this process, if it is one of several."""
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


def joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


@contextmanager
def join(accelerator: str) -> Iterator[bool]:
    """Yields True on the first rank. The others serve it, and get False once it has finished."""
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
    _calls()
    if environment.global_rank() == 0:
        try:
            yield True
        except UserError:  # met outside a training, or by all ranks alike
            _share(None)
            raise
        _share(None)
    else:
        with _exit_if_out_of_step():
            while work := _share(None):
                with suppress(UserError):  # every rank meets it, and the first reports it
                    work()
        yield False
    distributed.destroy_process_group()


def together(own_work: _Work, others_work: _Work) -> None:
    """Run by the first rank. The others receive their work as a pickle."""
    with _exit_if_out_of_step():
        _share(others_work)
        own_work()


def _share(work: _Work | None) -> _Work | None:
    message = [work]
    distributed.broadcast_object_list(message, src=0, group=_calls())
    return message[0]


@cache
def _calls() -> Any:
    """A group that outwaits any preparation of data, and notices at once when a rank is gone."""
    return distributed.new_group(backend="gloo", timeout=timedelta(days=30))


@contextmanager
def _exit_if_out_of_step() -> Iterator[None]:
    """A launcher ends the other ranks, or requeues the job, only on a non-zero exit status."""
    try:
        yield
    except UserError:
        raise
    except Exception:
        log.exception("This rank failed, or lost another.")
        sys.exit("error: A rank failed. Run the command again to go on from the last checkpoint.")
