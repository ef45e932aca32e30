"""Readies a sweep's folder: sets another sweep's results aside, and lists the cells to come."""

from collections.abc import Collection
from itertools import count
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from omegaconf import DictConfig

from medsyn.eval.failures import PLAN, write_failure
from medsyn.eval.files import ERROR, METRICS, jobs_with, remove_result
from medsyn.eval.record import RECORD
from medsyn.jobs.job import RUN
from medsyn.jobs.overrides import parse_overrides
from medsyn.support.errors import UserError
from medsyn.support.storage import read_json, write_json

_NOT_STARTED = UserError("It has not started.")


def start_sweep(sweep: Path, config: DictConfig) -> None:
    """Clear a sweep's folder of earlier results, and write the list of its jobs.

    Another sweep's results are moved aside, and a rerun's are deleted, so that none can pass for a
    new one. Trained models stay, for reuse. Each job is marked as not started.
    """
    overrides = sorted(each for each in config.hydra.overrides.task if not each.startswith("out="))
    is_rerun = (sweep / PLAN).exists() and read_json(sweep / PLAN)["overrides"] == overrides
    if jobs_with(METRICS, sweep) and not is_rerun:
        print(f"The earlier sweep's results are now in {_set_aside(sweep)}")
    for job in jobs_with(METRICS, sweep):
        remove_result(job)
    for name in (ERROR, RUN):
        for job in jobs_with(name, sweep):
            (job / name).unlink()
    for failure in sweep.glob(f"training/*/{ERROR}"):
        failure.unlink()
    cells = _cells(config)
    write_json(sweep / PLAN, {"overrides": overrides, "cells": cells})
    for number in range(len(cells)):
        write_failure(_NOT_STARTED, sweep / str(number))


def varies(sweep: Path, keys: Collection[str]) -> bool:
    """Return whether the jobs of a grid sweep differ in any of the config keys `keys`."""
    overrides = (each for cell in read_json(sweep / PLAN)["cells"] for each in cell.split())
    return any(each.lstrip("+").partition("=")[0] in keys for each in overrides)


def _set_aside(sweep: Path) -> Path:
    """Move an earlier sweep's jobs and report to a new folder under `earlier`, and return it."""
    aside = next(path for n in count(1) if not (path := sweep / "earlier" / str(n)).exists())
    aside.mkdir(parents=True)
    jobs = {job for name in (METRICS, ERROR, RUN) for job in jobs_with(name, sweep)}
    for path in (*jobs, *sweep.glob(PLAN), *sweep.glob("report")):
        path.rename(aside / path.name)
    for file in aside.glob(f"*/{RECORD}"):
        if scored := (record := read_json(file)).get("scored"):  # which stays with the trainings
            scored["folder"] = f"../../{scored['folder']}"
            write_json(file, record)
    return aside


def _cells(config: DictConfig) -> list[str]:
    """Return for each job of a grid the overrides that not all jobs share, as one string.

    A search chooses its settings as it goes, so it gives an empty list.
    """
    sweeper = config.hydra.sweeper
    if not sweeper["_target_"].endswith(".BasicSweeper"):
        return []
    arguments = [f"{key}={value}" for key, value in (sweeper.params or {}).items()]
    parsed = parse_overrides([*arguments, *config.hydra.overrides.task])
    [jobs] = BasicSweeper.split_arguments(parsed, None)
    shared = set(jobs[0]).intersection(*jobs)
    return [" ".join(each for each in job if each not in shared) for job in jobs]
