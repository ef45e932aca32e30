"""The part of figures.py that times the steps on shards on one core, two cores and two Ray nodes.

A step's time is that of its pass over the shards: starting its workers, reading and sending the
shards, the work on them, and merging or storing the results. Each setting runs in a new process
that is confined to its cores. The Ray nodes are the tests' own, on loopback, and share the two
cores with that process.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from bench import ROOT, Bench, Table, spread
from build_notes import files_of
from builds import build, index_of
from measuring import in_a_new_process

from medsyn.api.notes import note_files
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.lexicon.abbreviations.meanings import MAX_MEANINGS, Meaning
from medsyn.lexicon.abbreviations.sense_counts import count_senses
from medsyn.lexicon.building.terms import find_terms
from medsyn.lexicon.shards.cleaned import in_batches
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.storage.table_file import load_table, with_slots
from medsyn.support.collecting import seldom_collecting
from medsyn.support.workers import Workers, open_workers

Seconds = dict[str, float]
"""By the step."""

_CORES = {"One core": 1, "Two cores": 2, "Two Ray nodes": 2}
_ONE, _TWO, _RAY = _CORES
_SURE = 0.9  # stands in for the judge's probability of a sense, which an index does not store


def cores(bench: Bench) -> Table:
    """Time the steps on the shards of text-large in each setting in turn, for some rounds."""
    if len(os.sched_getaffinity(0)) < 2:
        raise SystemExit("This part needs two cores.")
    build(bench, "large")  # whose senses are the ones to tell apart
    measure = partial(_time_round, files_of(bench, "large"), index_of(bench, "large"))
    rounds = [bench.step(f"cores-{turn}", measure) for turn in range(bench.rounds)]
    table = [["Step", *_CORES, "Speed-up on two cores", "Time on Ray, against two cores"]]
    for step in rounds[0][_ONE]:
        one, two, ray = (np.array([each[name][step] for each in rounds]) for name in _CORES)
        seconds = (f"{median(each):.1f} s" for each in (one, two, ray))
        table.append([step, *seconds, spread(list(one / two)), spread(list(ray / two))])
    return table


def _time_round(notes: Sequence[Path], index: Path) -> dict[str, Seconds]:
    """Return the seconds of each step in each setting."""
    found = {}
    for name, count in _CORES.items():
        with _on_cores(count):
            work = _time_on_ray if name == _RAY else _time_steps
            found[name] = in_a_new_process(work, notes, index, count)
    return found


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    """Confine this process, and those that it starts, to its first cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _time_on_ray(notes: Sequence[Path], index: Path, count: int) -> Seconds:
    """Time the steps on the tests' nodes, which lack the server that asks for cloud metadata."""
    sys.path.append(str(ROOT / "tests"))
    with import_module("servers").ray_cluster() as (_, address, environment):
        if not address:  # without which the steps would be timed on local workers
            raise SystemExit("The Ray nodes did not start.")
        os.environ.update(environment)  # which Ray reads as it is imported
        return _time_steps(notes, index, count, address)


def _time_steps(notes: Sequence[Path], index: Path, count: int, ray: str | None = None) -> Seconds:
    """Return the seconds of each step, of them all, and of the work between them."""
    with TemporaryDirectory() as scratch, open_workers(count, ray) as pool, seldom_collecting():
        store, files = ShardStore(Path(scratch), timed := _Timed(pool)), note_files(notes)
        tell_senses_apart, start = _sense_step(folder.current_build(index)), time.perf_counter()
        read = TrainingNotes(files, []).notes(files.new_stats(), clean=False)
        shards = Shards(store, store.clean(in_batches(read)))
        find_terms(shards, [])
        tell_senses_apart(shards)
        whole, steps = time.perf_counter() - start, sum(timed.seconds.values())
    return {**timed.seconds, "**All steps**": steps, "Between the steps": whole - steps}


def _sense_step(built: Path) -> Callable[[Shards], object]:
    """Return what tells the senses of a build's abbreviations apart in some shards."""
    table = with_slots(load_table(built / folder.JUDGE).table, built / folder.JUDGE)
    with closing(Store(built / folder.TERMS)) as store:
        senses = [each for each in store.sense_rows() if each.long_lemma >= 0]
    lemma_of, long_forms = {each.key: each.lemma for each in senses}, defaultdict(set)
    for each in senses:
        long_forms[each.lemma].add(each.long_lemma)
    meanings = {
        row: [Meaning([long], _SURE, True) for long in sorted(some)[:MAX_MEANINGS]]
        for row, some in long_forms.items()
    }
    rows = np.array(list(lemma_of.values()))
    return lambda shards: count_senses(shards, list(lemma_of), rows, table, meanings)


class _Timed(Workers):
    """Hands each step on to other workers, and adds up the time of its passes by their label."""

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers.count)
        self._workers, self.seconds = workers, defaultdict[str, float](float)

    @property
    def local(self) -> Workers:
        """Return the other workers' local ones, whose time is added up with these."""
        timed = _Timed(self._workers.local)
        timed.seconds = self.seconds
        return timed

    def map(
        self,
        step: Callable[[Any], Any],
        items: Iterable[Any],
        label: str | None = None,
        total: int | None = None,
        in_python: bool = False,
    ) -> Iterator[Any]:
        """Yield the other workers' results, and time the pass, with what is done with each."""
        name, start = (label or "Reading and cleaning").partition(",")[0], time.perf_counter()
        has_worked = False
        try:
            for result in self._workers.map(step, items, None, total, in_python):
                has_worked = True
                yield result
        finally:
            if has_worked:
                self.seconds[name] += time.perf_counter() - start

    def end_processes(self) -> None:
        """End the other workers' processes."""
        self._workers.end_processes()
