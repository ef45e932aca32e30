"""The jobs of a sweep that gave no result, and the settings that tell which cells they were."""

from collections import defaultdict
from pathlib import Path

from medsyn.eval.files import ERROR, jobs_with
from medsyn.support.errors import message_of
from medsyn.support.storage import atomic_text, read_json

PLAN = "sweep.json"
"""The sweep's `overrides`, and as `cells` the settings that vary, for each job of a grid."""


def write_failure(error: Exception, folder: Path) -> None:
    """Write the error's message to error.txt in `folder`."""
    with atomic_text(folder / ERROR) as file:
        file.write(message_of(error))


def read_failures(sweep: Path) -> list[str]:
    """Return a message for each distinct error of a sweep, naming the cells that it ended."""
    cells = dict(enumerate(read_json(sweep / PLAN)["cells"])) if (sweep / PLAN).exists() else {}
    jobs: dict[str, list[int]] = defaultdict(list)
    for job in jobs_with(ERROR, sweep):
        jobs[(job / ERROR).read_text(encoding="utf-8")].append(int(job.name))
    messages = []
    for message, numbers in jobs.items():
        named = "; ".join(f"{number}: {cells[number]}" for number in numbers if cells.get(number))
        failure = f"Job {', '.join(map(str, numbers))} failed: {message}"
        messages.append(f"{failure} ({named})" if named else failure)
    return messages
