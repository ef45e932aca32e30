"""Time and peak memory, on Linux."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from threading import Event
from typing import TypedDict, TypeVar

COMMAND = str(Path(sys.executable).with_name("medsyn"))

_SECONDS_BETWEEN_POLLS, _POLLS_BETWEEN_READINGS, _GROWTH = 0.1, 50, 1.01

_Result = TypeVar("_Result")


class Usage(TypedDict):
    """What a command took, with all the processes that it started."""

    seconds: float
    processor_seconds: float
    gigabytes: float


def timed(work: Callable[[], _Result]) -> tuple[float, _Result]:
    """Return the seconds that `work` takes by the clock, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def run(command: Sequence[str | Path], watch: bool = False) -> Usage:
    """Run a command and return its usage. The time does not depend on any polling.

    The memory is the peak of its largest process, or with `watch` of all its processes together.
    """
    ended, start = Event(), time.perf_counter()
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, stdout=subprocess.DEVNULL) as own:
        try:
            together = pool.submit(_peak_bytes, own.pid, ended) if watch else None
            _, status, used = os.wait4(own.pid, 0)
            seconds, own.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        finally:
            ended.set()
            own.kill()  # if we were interrupted
    if own.returncode:
        raise subprocess.CalledProcessError(own.returncode, command)
    peak = max(together.result() if together else 0, used.ru_maxrss * 1024) / 1e9
    return Usage(seconds=seconds, processor_seconds=used.ru_utime + used.ru_stime, gigabytes=peak)


def _peak_bytes(process: int, ended: Event) -> int:
    """Return the peak of the summed PSS of a process and its descendants, once it has `ended`.

    PSS counts a page that they share once, but takes over 10 ms a gigabyte to read. So RSS is
    polled, and PSS is read only if that points to a new peak, or if the last reading is stale.
    """
    peak = repeated = age = 0
    seen, read = {process}, set[int]()
    while not ended.wait(_SECONDS_BETWEEN_POLLS):
        # Not at first sight, since between vfork and exec a child shows all its parent's memory.
        family = seen & (seen := _with_descendants(process))
        resident, age = sum(_bytes(each, "status", "VmRSS") for each in family), age + 1
        if family != read or age > _POLLS_BETWEEN_READINGS or resident - repeated > _GROWTH * peak:
            together = sum(_bytes(each, "smaps_rollup", "Pss") for each in family)
            peak, repeated, read, age = max(peak, together), resident - together, family, 0
    return peak


def _with_descendants(process: int) -> set[int]:
    """Return the ids of a process and its descendants, whichever of their threads started them."""
    children = []
    with suppress(OSError):  # it has just ended
        for thread in Path(f"/proc/{process}/task").iterdir():
            with suppress(OSError):
                children += (thread / "children").read_text().split()
    return {process}.union(*(_with_descendants(int(child)) for child in children))


def _bytes(process: int, file: str, field: str) -> int:
    """Return a size from a process's file in /proc, or 0 if the process has ended."""
    with suppress(OSError, IndexError):
        text = Path(f"/proc/{process}/{file}").read_text()
        return 1024 * int(re.findall(rf"\n{field}:\s*(\d+)", text)[0])
    return 0


def in_a_new_process(work: Callable[..., _Result], *arguments: object) -> _Result:
    """Return what `work` gives in a process of its own, whose memory and threads end with it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_gigabytes() -> float:
    """Return the peak memory of this process. `getrusage` would count what its parent held."""
    return _bytes(os.getpid(), "status", "VmHWM") / 1e9
