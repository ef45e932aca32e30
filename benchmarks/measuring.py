"""Time and peak memory, on Linux."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

COMMAND = str(Path(sys.executable).with_name("medsyn"))

_Result = TypeVar("_Result")


def timed(work: Callable[[], _Result]) -> tuple[float, _Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def run(*command: str) -> float:
    """Returns the peak memory in gigabytes, of it and its workers together."""
    together = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            together = max(together, _resident_bytes(process.pid))
            time.sleep(0.02)
    if ended[1]:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(ended[1]), command)
    return max(together, ended[2].ru_maxrss * 1024) / 1e9


def _resident_bytes(process: int) -> int:
    folder = Path(f"/proc/{process}")
    try:
        own = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = (folder / f"task/{process}/children").read_text().split()
    except OSError:  # it has just ended
        return 0
    return own + sum(_resident_bytes(int(child)) for child in children)


def in_a_new_process(work: Callable[..., _Result], *arguments: object) -> _Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_gigabytes() -> float:
    """Of this process. `getrusage` would count what its parent held."""
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e9
