"""`medsyn report`: the paper's tables, tests and figure from a finished sweep."""

import logging
from contextlib import nullcontext
from pathlib import Path

from medsyn.eval.report.page import PAGE, write_report
from medsyn.jobs.out_folder import MARK
from medsyn.support.outputs import claimed
from medsyn.support.permissions import share_new_files_like


def report(sweep: Path) -> None:
    """Write the report of the sweep in the folder `sweep`, and print its path."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("medsyn").setLevel(logging.INFO)
    share_new_files_like(sweep / MARK)
    # A claim would make the folder of a mistyped sweep, which the report must find missing.
    with claimed(sweep / "report" / PAGE) if sweep.is_dir() else nullcontext():
        print(f"Wrote {write_report(sweep)}")
