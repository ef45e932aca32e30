"""`medsyn report`: the paper's tables, tests and figure from a finished sweep."""

import logging
from pathlib import Path

from medsyn.jobs.sweep import report_on


def report(sweep: Path) -> None:
    """Write the report of the sweep in the folder `sweep`, and print its path."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("medsyn").setLevel(logging.INFO)
    print(f"Wrote {report_on(sweep)}")
