"""Selects each family's best system on the tuning split, and scores those on the test split."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from medsyn.data.gold.part import GoldPart
from medsyn.data.gold.splits import read_split
from medsyn.eval.linking import Linker
from medsyn.eval.report.cells import Cell, Run, best_of_each_family, read_cells
from medsyn.eval.saved_results import SavedResults, read_outcomes
from medsyn.eval.scoring import Result, score_views
from medsyn.models.postprocessing import MAPS
from medsyn.support.errors import UserError
from medsyn.support.storage import file_sha256, fingerprint

log = logging.getLogger(__name__)


class Study:
    """A finished sweep, with the gold splits, outcomes and test scores that its report needs."""

    def __init__(self, sweep: Path) -> None:
        """Read a sweep's results and gold splits. Raise a UserError if the tuning split changed."""
        self._sweep = sweep
        self.cells = read_cells(sweep)
        record = self.cells[0].record
        self.caveat = record.data.caveat
        self.tune = read_split(record.data, "tune")
        self.test = read_split(record.data, "test")
        if [part.fingerprint for part in self.tune] != record.parts:
            paths = ", ".join(
                str(path) for part in record.data.tune.values() for path in part.paths
            )
            raise UserError(f"{paths}: changed since the sweep ranked it. Run the sweep again.")

    @cached_property
    def chosen(self) -> list[Cell]:
        """Return each model family's best system and view on the tuning split, with outcomes."""
        return [self.with_outcomes(cell) for cell in best_of_each_family(self.cells)]

    @cached_property
    def compared(self) -> tuple[str, Sequence[GoldPart], list[Cell]]:
        """Return the name and parts of the split to compare on, and the chosen systems' results.

        That is the test split, or without one the tuning split. Only the chosen systems are ever
        scored on the test split.
        """
        if not self.test:
            return "tuning", self.tune, self.chosen
        return "test", self.test, list(map(self._tested, self.chosen))

    def with_outcomes(self, cell: Cell) -> Cell:
        """Return the cell with its tuning outcomes loaded from disk."""
        outcomes = [read_outcomes(run.outcomes, self.tune) for run in cell.runs]
        return replace(cell, outcomes=outcomes)

    def _tested(self, cell: Cell) -> Cell:
        """Return the cell with the metrics and outcomes of the test split."""
        results = [self._on_test(cell, run) for run in cell.runs]
        runs = [replace(run, metrics=r.metrics) for run, r in zip(cell.runs, results, strict=True)]
        return replace(cell, runs=runs, outcomes=[result.outcomes for result in results])

    def _on_test(self, cell: Cell, run: Run) -> Result:
        """Return one run's result on the test split, which is scored once and then cached."""

        def score() -> list[Result]:
            """Load the run's model, and score its view on the test split, with any linking."""
            log.info("Scoring %s, %s, on the test split", cell.label, cell.view)
            model = run.record.open_model(run.folder)
            [result] = score_views(model, [cell.view], self.test, run.record.reading)
            if sources := run.record.link_to:
                result = Linker(sources, self.test).linked(result, model, run.record.reading)
            return [result]

        inputs = run.record.model_dump(
            mode="json", include={"choices", "code", "weights", "reading", "link_to"}
        )
        maps = [file_sha256(file) for file in run.folder.glob(MAPS)]
        vocabularies = [
            file_sha256(path) for path in map(Path, run.record.link_to) if path.is_file()
        ]
        key = fingerprint(
            [inputs, maps + vocabularies, cell.view, [part.fingerprint for part in self.test]]
        )
        folder = self._sweep / "test" / f"{run.record.model}-{key}"
        return SavedResults(folder, self.test, score).result(cell.view)
