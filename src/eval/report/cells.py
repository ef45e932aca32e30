"""Groups a sweep's finished jobs into cells: one for each system and view, over all seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medsyn.eval.failures import read_failures
from medsyn.eval.files import ERROR, METRICS, OUTCOMES, jobs_with
from medsyn.eval.metrics import MetricValues, reciprocal_ranks
from medsyn.eval.ranking import QueryOutcome
from medsyn.eval.record import RECORD, JobRecord, flatten
from medsyn.eval.saved_results import outcomes_file, read_figures
from medsyn.models.interface import View
from medsyn.support.errors import UserError
from medsyn.support.storage import fingerprint, read_json


@dataclass(frozen=True)
class Run:
    """One view of a finished job."""

    folder: Path
    record: JobRecord
    view: View
    metrics: MetricValues
    outcomes: Path


@dataclass(frozen=True)
class Cell:
    """One system in one view, with a run for each seed."""

    label: str
    view: View
    runs: Sequence[Run]
    outcomes: Sequence[Sequence[Sequence[QueryOutcome]]] = ()
    """Indexed by run, part and query. Loaded only for the cells that are compared."""

    @property
    def record(self) -> JobRecord:
        """Return the job record of the first seed's run, which describes the system."""
        return self.runs[0].record

    def mean(self, key: str, part: str | None = None) -> float | None:
        """Average a metric over the runs, for one part or the whole split. None if undefined."""
        metrics = [run.metrics["parts"][part] if part else run.metrics for run in self.runs]
        values = [each[key] for each in metrics if each.get(key) is not None]
        return fmean(values) if values else None

    @property
    def mrr(self) -> float:
        """Return the MRR, averaged over the runs of all seeds."""
        return fmean(run.metrics["mrr"] for run in self.runs)

    @property
    def mrr_spread(self) -> float | None:
        """Return the standard deviation of the MRR over seeds, or None for a single seed."""
        return stdev(run.metrics["mrr"] for run in self.runs) if len(self.runs) > 1 else None

    def reciprocal_ranks(self) -> list[NDArray[np.float64]]:
        """Return each query's reciprocal rank, averaged over the seeds: an array for each part."""
        by_part = zip(*self.outcomes, strict=True)
        ranks = ([[outcome.rank for outcome in run] for run in part] for part in by_part)
        return [reciprocal_ranks(of_runs).mean(axis=0) for of_runs in ranks]


def read_cells(sweep: Path) -> list[Cell]:
    """Read a sweep's tuning results, grouped into one cell for each system and view.

    They are ordered by each system's first job, and then by view.
    """
    systems: dict[str, dict[View, dict[int | None, Run]]] = defaultdict(lambda: defaultdict(dict))
    for run in _read_runs(sweep):
        system = fingerprint(run.record.model_dump(mode="json", include={"choices", "reading"}))
        systems[system][run.view].setdefault(run.record.seed, run)
    by_system = [
        [Cell("", view, list(runs.values())) for view, runs in sorted(views.items())]
        for views in systems.values()
    ]
    records = [cells[0].record for cells in by_system]
    return [
        replace(cell, label=_label(cell.record, records)) for cells in by_system for cell in cells
    ]


def best_of_each_family(cells: Sequence[Cell]) -> list[Cell]:
    """Choose each family's trained cell with the highest MRR. A tie goes to the earlier cell."""
    families: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        if not cell.record.untrained:
            families[cell.record.family].append(cell)
    return [max(family, key=lambda cell: cell.mrr) for family in families.values()]


def _read_runs(sweep: Path) -> list[Run]:
    """Read the tuning results of the jobs in a sweep's folder, one for each job and view.

    The subfolders need not be numbered. Raises a UserError if there is no result, or if the jobs'
    splits differ.
    """
    if not sweep.is_dir():
        raise UserError(f"{sweep} is not a folder. Name the `out` of a sweep.")
    folders = [path.parent for path in sweep.glob(f"*/{METRICS}")]
    if (sweep / METRICS).exists() and not jobs_with(METRICS, sweep):  # else from before the sweep
        folders.append(sweep)
    folders.sort(key=lambda folder: (len(folder.name), folder.name))
    runs = [run for folder in folders for run in _read_job(folder) if run.record.split == "tune"]
    if not runs and (failures := read_failures(sweep)):
        first_job = jobs_with(ERROR, sweep)[0]
        raise UserError(f"No job in {sweep} finished. {failures[0]} Its log is in {first_job}.")
    if not runs:
        raise UserError(
            f"{sweep} holds no finished job on a tuning split. Name the `out` of a sweep that "
            "had data.tune."
        )
    for run in runs:
        first = runs[0].record
        if (run.record.parts, run.record.data.test) != (first.parts, first.data.test):
            raise UserError(
                f"{runs[0].folder} and {run.folder} have different tuning or test splits, which "
                "one table cannot compare. Give each dataset's sweep its own `out`."
            )
    return runs


def _read_job(folder: Path) -> list[Run]:
    """Read a finished job's result in each view that it scored, not only the one it chose.

    A view can then be chosen on the mean of all seeds.
    """
    try:
        record, metrics = JobRecord.read(folder), read_json(folder / METRICS)
        own = View(metrics["layer"], metrics["pooling"])
        runs = {own: Run(folder, record, own, metrics, folder / OUTCOMES)}
        if record.scored and (saved := folder / record.scored.folder).is_dir():
            for view, figures in read_figures(saved).items():
                if view in record.scored.views and view != own:
                    runs[view] = Run(folder, record, view, figures, outcomes_file(saved, view))
        return list(runs.values())
    except (ValueError, KeyError, FileNotFoundError):
        raise UserError(f"{folder} has a damaged {RECORD} or {METRICS}. Run it again.") from None


def _label(record: JobRecord, records: Sequence[JobRecord]) -> str:
    """Return the title, with the settings that distinguish it from other systems of that title."""
    peers = [r for r in records if (r.title, r.untrained) == (record.title, record.untrained)]
    differences = _differences(record.choices, [peer.choices for peer in peers])
    if "data" in differences:  # a hash, which says less than the keys behind it
        own, *others = (flatten(r.data.model_dump(mode="json"), "data") for r in (record, *peers))
        if keys := _differences(own, others):
            differences = {key: value for key, value in differences.items() if key != "data"} | keys
    settings = (f"{key}={value}" for key, value in differences.items())
    return ", ".join([record.title, *(["untrained"] if record.untrained else []), *settings])


def _differences(own: dict[str, Any], peers: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Return the settings in which a system differs from at least one of its peers."""
    return {key: value for key, value in own.items() if any(p.get(key) != value for p in peers)}
