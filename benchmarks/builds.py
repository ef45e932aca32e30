"""The parts of figures.py that time builds, updates and queries. docs/scale.md has the method."""

import compileall
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

from bench import ROOT, Bench, Table, spread
from build_notes import PLANTED, files_of, folder_of, sizes_of
from measuring import COMMAND, Usage, run

from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.store import Store
from medsyn.support.storage import build_once, files_in

OURS, RELEASE = "medsyn", "811d8be"
_HEADINGS = [OURS, f"Release {RELEASE}", "Ratio"]
_KNOWN, _UNKNOWN = "a term of the index", "a term that the notes lack"
_ABSENT = ("hart failur", "short of breth", "swollen left pinky toe", "QXLT", "sugar diabetes")
_TINY_MODEL = ROOT / "tests/stored/index-2/builds/b3ba7a2bcc46/model"

_Rounds = dict[str, list[list[float]]]
"""For each kind of query, the seconds that each term took in each round."""


def small(bench: Bench) -> Table:
    """Time builds of Open-i and mtsamples, in turns with the release."""
    table = [["", *_HEADINGS], ["Open-i, with an empty cache", _time(_fill_cache(bench)), "", ""]]
    for title, name in (("Open-i", "openi"), ("mtsamples", "mtsamples")):
        rounds = [
            [build(bench, name, side, turn)["seconds"] for side in (OURS, RELEASE)]
            for turn in range(bench.rounds)
        ]
        table.append([title, *_compare(rounds, 1)])
    return table


def queries(bench: Bench) -> Table:
    """Time queries from a cold start, in turns with the release, each on its own index."""
    found = _queries(bench, "mtsamples", [OURS, RELEASE])
    table = [["", *_HEADINGS]]
    for kind in (_KNOWN, _UNKNOWN):
        sides = (map(median, found[side][kind]) for side in (OURS, RELEASE))
        table.append([kind, *_compare(list(zip(*sides, strict=True)), 2)])
    return table


def large(bench: Bench) -> Table:
    """Measure a build of text-large, gensim just after it, and then an update and queries."""
    own = build(bench, "large")
    command = [sys.executable, ROOT / "benchmarks/gensim_peer.py", *files_of(bench, "large")]
    peer = bench.step("large-gensim", lambda: run(list(map(str, command))))
    return [
        *_build_rows(bench, "large"),
        ["gensim's Phrases and Word2vec", _time(peer)],
        ["the build's time over gensim's", f"{own['seconds'] / peer['seconds']:.2f}"],
        *_use_rows(bench, "large"),
    ]


def ten_times(bench: Bench) -> Table:
    """Measure a build of ten times that text, an update and queries."""
    table = _build_rows(bench, "ten-times") + _use_rows(bench, "ten-times")
    term = store_of(index_of(bench, "ten-times")).find(PLANTED)
    found = f"{term.notes if term else 0} of {sizes_of(bench, 'ten-times')['planted']}"
    return [*table, ["notes found with a term that is planted in the last 1%", found]]


def ten_times_release(bench: Bench) -> Table:
    """Compare that build with the release's."""
    both = [build(bench, "ten-times", side) for side in (OURS, RELEASE)]
    return [
        ["", *_HEADINGS],
        ["build", *_compare([[each["seconds"] for each in both]], 0)],
        ["memory", *_compare([[each["gigabytes"] for each in both]], 2, "GB")],
    ]


def billion(bench: Bench) -> Table:
    """Estimate a build of a billion words, on the line through the two large builds."""
    names = ("large", "ten-times")
    few, many = (sizes_of(bench, name)["words"] for name in names)

    def extended(low: float, high: float) -> float:
        """Return a figure at a billion words, from its values for the two builds."""
        return high + max(high - low, 0) * (1e9 - many) / (many - few)

    built = [build(bench, name) for name in names]
    shards = [files_in(index_of(bench, name) / folder.SHARDS) for name in names]
    disk = [sum(file.stat().st_size for file in files) / 1e9 for files in shards]
    return [
        ["", "Estimate"],
        ["build, on these cores", f"{extended(*(b['seconds'] for b in built)) / 3600:.1f} hours"],
        ["memory", f"{extended(*(b['gigabytes'] for b in built)):.0f} GB"],
        ["`shards/`", f"{extended(*disk):.0f} GB"],
    ]


def build(bench: Bench, name: str, side: str = OURS, turn: int = 0) -> Usage:
    """Return the usage of a default build of a collection, whose index is at `index_of`."""
    _fill_cache(bench)
    is_large, index = name in ("large", "ten-times"), index_of(bench, name, side, turn)
    measure = partial(run_build, bench, files_of(bench, name), index, side, watch=is_large)
    # The release's longest build is too slow to repeat whenever medsyn changes.
    return bench.step(index.name, measure, of_medsyn=side == OURS or not is_large)


def index_of(bench: Bench, name: str, side: str = OURS, turn: int = 0) -> Path:
    """Return where a build of a collection puts its index."""
    return bench.work / "indexes" / f"{name}-{side}-{turn}"


def store_of(index: Path) -> Store:
    """Open the terms of an index, in a way that changes none of its files."""
    return Store(folder.current_build(index) / folder.TERMS)


def run_build(
    bench: Bench, notes: Sequence[Path], index: Path, side: str = OURS, watch: bool = False
) -> Usage:
    """Build an index from nothing."""
    shutil.rmtree(index, ignore_errors=True)
    flags = ["--model", str(_TINY_MODEL), "--vocabulary", "none"] * bench.tiny
    return run([*command_of(bench, side), "build", *notes, "--out", index, *flags], watch)


def run_update(index: Path, notes: Path, copy: Path, judge_all: bool = False) -> Usage:
    """Update a copy of an index."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(index, copy)
    if judge_all:
        shutil.rmtree(folder.current_build(copy) / folder.UPDATE_CACHE)
    os.sync()  # or the update would wait for the copy to reach the disk
    return run([COMMAND, "build", notes, "--out", copy, "--update"], watch=True)


def _fill_cache(bench: Bench) -> Usage:
    """Return the usage of a first build, which fills the cache for all the others."""

    def measure() -> Usage:
        """Empty the cache, and build."""
        shutil.rmtree(bench.work / "cache", ignore_errors=True)
        compileall.compile_dir(ROOT / "src", quiet=1)
        return run_build(bench, files_of(bench, "openi"), index_of(bench, "first"))

    return bench.step("empty-cache", measure)


def command_of(bench: Bench, side: str) -> list[str]:
    """Return a side's `medsyn`. Another commit's comes from git, and runs on the same libraries."""

    def unpack(target: Path) -> None:
        """Write that commit's package and its bytecode."""
        for source, prefix in (("src", "medsyn"), ("conf", "medsyn/conf")):
            archive = ["git", "archive", f"--prefix={prefix}/", f"{side}:{source}"]
            content = subprocess.check_output(archive, cwd=ROOT)
            subprocess.run(["tar", "-x"], input=content, cwd=target, check=True)
        compileall.compile_dir(target, quiet=1)

    if side == OURS:
        return [COMMAND]
    return ["env", f"PYTHONPATH={build_once(bench.work / side, unpack)}", COMMAND]


def _queries(bench: Bench, name: str, sides: Sequence[str]) -> dict[str, _Rounds]:
    """Return each side's times for queries, each in a new process, on its index of a collection."""
    for side in sides:
        build(bench, name, side)

    def ask(side: str, term: str) -> float:
        """Return the seconds of one query."""
        index = index_of(bench, name, side)
        return run([*command_of(bench, side), "synonyms", index, "--", term])["seconds"]

    def measure() -> dict[str, _Rounds]:
        """Ask the sides in turns, for each kind of query, round and term."""
        found: dict[str, _Rounds] = {side: {} for side in sides}
        for kind, terms in _terms([store_of(index_of(bench, name, s)) for s in sides]).items():
            for side in sides:
                ask(side, terms[0])  # which brings its files into memory
            for _ in range(bench.rounds):
                turns = [[ask(side, t) for side in sides] for t in terms[: 1 if bench.tiny else 10]]
                for side, seconds in zip(sides, zip(*turns, strict=True), strict=True):
                    found[side].setdefault(kind, []).append(list(seconds))
        return found

    return bench.step(f"{name}-queries-{bench.rounds}-rounds", measure)


def _terms(stores: Sequence[Store]) -> dict[str, list[str]]:
    """Choose terms that all indexes have, the five commonest and five at random, and none has."""
    others = [{term.text for term in store.terms()} for store in stores[1:]]
    terms = sorted(stores[0].terms(), key=lambda term: -term.notes)
    known = [term.text for term in terms if all(term.text in other for other in others)]
    unknown = [text for text in _ABSENT if not any(store.find(text) for store in stores)]
    return {_KNOWN: known[:5] + random.Random(0).sample(known, 5), _UNKNOWN: unknown}


def _build_rows(bench: Bench, name: str) -> Table:
    """Return the headings and the rows that describe a large build."""
    own = build(bench, name)
    return [
        ["", f"{sizes_of(bench, name)['words'] / 1e6:.0f}M words"],
        ["terms", f"{len(store_of(index_of(bench, name)).terms()):,}"],
        ["memory", f"{own['gigabytes']:.2f} GB"],
        ["build", _time(own)],
    ]


def _use_rows(bench: Bench, name: str) -> Table:
    """Return the rows for an update of a large build's index, and for queries of it."""
    more, copy = folder_of(bench, name) / "more.jsonl", index_of(bench, "updated")
    update = partial(run_update, index_of(bench, name), more, copy)
    updates = [bench.step(f"{name}-update-{turn}", update) for turn in range(bench.rounds)]
    seconds, whole = [each["seconds"] for each in updates], build(bench, name)["seconds"]
    rows = [
        ["an update with 1% more text", f"{median(seconds):.1f} s"],
        ["its time over the build's", spread([each / whole for each in seconds], 3)],
        ["its memory", f"{max(each['gigabytes'] for each in updates):.2f} GB"],
    ]
    for kind, rounds in _queries(bench, name, [OURS])[OURS].items():
        by_term = list(map(median, zip(*rounds, strict=True)))
        rows.append([f"{kind}: median, worst", f"{median(by_term):.2f} s, {max(by_term):.2f} s"])
    return rows


def _compare(rounds: Sequence[Sequence[float]], digits: int, unit: str = "s") -> list[str]:
    """Format the medians of two sides, and their ratio, from a pair of figures for each round."""
    medians = (f"{median(side):,.{digits}f} {unit}" for side in zip(*rounds, strict=True))
    return [*medians, spread([own / other for own, other in rounds])]


def _time(usage: Usage) -> str:
    """Format a command's time by the clock."""
    return f"{usage['seconds']:,.0f} s"
