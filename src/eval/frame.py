"""A run's or a sweep's results as a table, for notebooks."""

from pathlib import Path
from typing import Any

import pandas as pd

from medsyn.eval.files import METRICS, RECORD, jobs_with
from medsyn.eval.record import RECORD_FORMAT, JobRecord, flatten
from medsyn.support.errors import UserError
from medsyn.support.storage import read_json, require_format

_LABELS = {"title", "seed", "untrained", "supervised", "tags", "code", "commit"}


def load_results(out: Path | str) -> pd.DataFrame:
    """Return a row for each finished job in `out`, with its metrics and settings.

    Columns are named as in metrics.json, a part's as `PART.mrr`, and settings as they are typed.
    """
    folder = Path(out).expanduser()
    jobs = jobs_with(METRICS, folder) or [file.parent for file in folder.glob(METRICS)]
    if not jobs:
        raise UserError(f"{folder} holds no finished job. Name the `out` of a run or a sweep.")
    return pd.DataFrame(map(_row, jobs))


def _row(job: Path) -> dict[str, Any]:
    fields, metrics = read_json(job / RECORD), read_json(job / METRICS)
    require_format(fields["format"], RECORD_FORMAT, job, wording="was written by")
    record, parts = JobRecord.model_validate(fields), metrics.pop("parts")
    row: dict[str, Any] = record.model_dump(include=_LABELS) | metrics | record.reading.model_dump()
    for name, own in parts.items() if len(parts) > 1 else ():
        row |= flatten(own, name)
    row |= flatten(record.data.model_dump(mode="json"), "data")
    return row | record.choices | {"folder": str(job)}
