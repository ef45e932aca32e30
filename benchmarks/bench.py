"""What the parts of figures.py share: their inputs, their saved measurements, and tables."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import TypeVar, cast

from medsyn.support.storage import read_json, write_json

ROOT = Path(__file__).resolve().parents[1]

Table = list[list[str]]
"""The headings, and then the rows."""

_Result = TypeVar("_Result")


class NoGpuError(Exception):
    """A part needs a GPU, and so is skipped."""


@dataclass
class Bench:
    """One run of the benchmarks, which works in the folder `work`."""

    corpora: Path
    work: Path
    machine: str
    code: str
    """The commit that is measured."""
    rounds: int = 3
    tiny: bool = False
    """Whether this only tries the parts out, so that they should do as little as they can."""
    keep: bool = False
    """Whether a saved measurement of other code will do."""
    gpu: str = ""
    """The name of this machine's GPU, if it has one."""
    sources: set[tuple[str, str]] = field(default_factory=set)
    """The machine and the commit of each measurement that the present part has used."""

    def step(self, name: str, measure: Callable[[], _Result], of_medsyn: bool = True) -> _Result:
        """Return the measurement that is saved under `name`, or else take it and save it as JSON.

        One from another machine is taken again. So is one of other code, if it is `of_medsyn`.
        """
        path = self._path(name)
        saved = read_json(path) if path.exists() else {}
        is_stale = of_medsyn and not self.keep and saved.get("code") != self.code
        if is_stale or saved.get("machine") != self.machine:
            print(f"Measuring {name}", file=sys.stderr)
            path.unlink(missing_ok=True)  # since the step replaces the files that it stood for
            write_json(path, {"machine": self.machine, "code": self.code, "result": measure()})
            saved = read_json(path)
            print(f"{name}: {str(saved['result'])[:200]}", file=sys.stderr)
        if of_medsyn:
            self.sources.add((saved["machine"], saved["code"]))
        return cast(_Result, saved["result"])

    def gpu_step(self, name: str, measure: Callable[[], _Result]) -> _Result:
        """Take a step on the GPU. Without one, return what was saved elsewhere and copied here."""
        if self.gpu:
            return replace(self, machine=f"{self.gpu} and {self.machine}").step(name, measure)
        if not (path := self._path(name)).exists():
            raise NoGpuError(f"there is no GPU, and no {path} from a machine with one")
        saved = read_json(path)
        return replace(self, machine=saved["machine"], keep=True).step(name, measure)

    def caption(self) -> str:
        """Say where the measurements that the present part has used were taken, and of what."""
        places = (
            f"on {machine}, with the code of {' and '.join(code for _, code in own)}"
            for machine, own in groupby(sorted(self.sources), itemgetter(0))
        )
        return f"*Measured {', and '.join(places)}.*"

    def _path(self, name: str) -> Path:
        """Return the file of a saved measurement."""
        return self.work / "measured" / f"{name}.json"


def spread(values: Sequence[float], digits: int = 2) -> str:
    """Format the median of some rounds, with their range if there are several."""
    middle, low, high = (f"{pick(values):.{digits}f}" for pick in (median, min, max))
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle


def markdown(table: Table) -> str:
    """Format a table, with the columns of numbers aligned to the right."""
    columns = zip(*table[1:], strict=True)
    rule = ["--:" if all(re.match(r"\d|$", cell) for cell in own) else "---" for own in columns]
    headings, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([headings, f"|{'|'.join(rule)}|", *rows])
