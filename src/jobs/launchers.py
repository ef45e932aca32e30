"""Works around three habits of Hydra's submitit launchers, which cannot be subclassed.

They end a sweep at its first killed job, and they ask for the same resources for every job. The
local one also hides all GPUs from a job, or gives it the machine's first ones.
"""

import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast
from unittest.mock import patch

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig
from submitit import AutoExecutor, Job
from submitit.core.utils import FailedJobError, UncompletedJobError

from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

_WITHOUT_GPU = "MEDSYN_WITHOUT_GPU"
_VISIBLE, _USERS_VISIBLE = "CUDA_VISIBLE_DEVICES", "MEDSYN_VISIBLE_DEVICES"
_ONE_CPU_TASK = {"nodes": 1, "tasks_per_node": 1}

GpuWork = Callable[[DictConfig], str | None]
"""Names the work for which a job needs a GPU, or None. Jobs with the same name share that work."""


def is_without_gpu() -> bool:
    """Return whether the launcher gave this job no GPU, whatever its trainer names."""
    return _WITHOUT_GPU in os.environ


def restore_visible_gpus() -> None:
    """In a job of the local launcher, put back the user's CUDA_VISIBLE_DEVICES.

    Call it before CUDA is initialised.
    """
    if os.environ.get("SUBMITIT_EXECUTOR") == "local":
        del os.environ[_VISIBLE]
        if (visible := json.loads(os.environ[_USERS_VISIBLE])) is not None:
            os.environ[_VISIBLE] = visible


@contextmanager
def patched(gpu_work: GpuWork) -> Iterator[None]:
    """Within the block, let a sweep outlive a killed job, and give GPUs only to jobs that use them.

    It also saves the user's CUDA_VISIBLE_DEVICES for the jobs, and words a refused submission.
    """
    os.environ[_USERS_VISIBLE] = json.dumps(os.environ.get(_VISIBLE))
    # Hydra runs a plugin's module again as it finds it, so an imported class would be another.
    slurm = next(c for c in Plugins.instance().discover(Launcher) if c.__name__ == "SlurmLauncher")
    results = Job.results
    launch: Callable[..., Sequence[JobReturn]] = cast(Any, slurm).launch
    done: set[str | None] = {None}

    def results_or_none(job: Job[JobReturn]) -> list[JobReturn]:
        """Return a submitted job's results, or log that it was killed and return an empty one."""
        try:
            return results(job)
        except UncompletedJobError as error:  # its error.txt stays, and fails the sweep at its end
            log.error(f"Job {job.job_id} was killed or refused. {str(error).strip()}")
            return [JobReturn(status=JobStatus.COMPLETED)]

    def launch_by_need(
        launcher: Any, job_overrides: Sequence[Sequence[str]], initial_job_idx: int
    ) -> Sequence[JobReturn]:
        """Launch a batch of SLURM jobs, with GPUs only for those whose GPU work is new."""
        if not launcher.params["gpus_per_node"]:
            return launch(launcher, job_overrides, initial_job_idx)
        needs = []
        for overrides in job_overrides:
            loader = launcher.hydra_context.config_loader
            work = gpu_work(loader.load_sweep_config(launcher.config, list(overrides)))
            needs.append(work not in done)
            done.add(work)
        with patch.object(AutoExecutor, "map_array", _in_two_arrays(needs, launcher.params)):
            return launch(launcher, job_overrides, initial_job_idx)

    with (
        patch.object(Job, "results", results_or_none),
        patch.object(slurm, "launch", launch_by_need),
    ):
        try:
            yield
        except FailedJobError as error:
            raise UserError(
                f"{str(error).strip()}\n\nA job was refused. Any others that were submitted go on: "
                "`medsyn report` shows their results, and this command resumes the rest."
            ) from None


def _in_two_arrays(needs_gpu: Sequence[bool], settings: dict[str, Any]) -> Callable[..., Any]:
    """Return a replacement for submitit's `map_array` that submits GPU and CPU jobs apart."""
    map_array = AutoExecutor.map_array

    def submit(executor: AutoExecutor, task: Any, *columns: Sequence[Any]) -> list[Job[Any]]:
        """Submit the jobs that need a GPU, then the others as CPU tasks that wait for them."""

        def array(with_gpu: bool) -> dict[int, Job[Any]]:
            """Submit the jobs with a GPU, or those without, as one array, keyed by position."""
            rows = [row for row, needs in enumerate(needs_gpu) if needs == with_gpu]
            own = ([column[row] for row in rows] for column in columns)
            return dict(zip(rows, map_array(executor, task, *own) if rows else [], strict=True))

        jobs = array(with_gpu=True)
        after = ":".join({job.job_id.partition("_")[0] for job in jobs.values()})
        del executor._executor.parameters["gpus_per_node"]  # None would leave it as it is
        executor.update_parameters(
            **_ONE_CPU_TASK,
            slurm_setup=[*(settings["setup"] or []), f"export {_WITHOUT_GPU}=1"],
            slurm_dependency=f"afterany:{after}" if after else None,
        )
        jobs |= array(with_gpu=False)
        return [jobs[row] for row in sorted(jobs)]

    return submit
