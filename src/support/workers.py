"""Runs a step on each shard of the work, on all cores. The results come in the shards' order."""

import atexit
import gc
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from medsyn.support.errors import UserError
from medsyn.support.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Item], Callable[[], Result]]
"""Starts work on an item, and returns what waits for its result."""

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_KILLED = (
    "A worker was killed, perhaps for lack of memory. Run the command again, or lower --workers."
)
_NOT_STARTED = (
    "A worker could not start. In a script, make this call under "
    '`if __name__ == "__main__":`. Or set --workers to 1.'
)


class Workers:
    """Runs steps in parallel on `count` cores, or on all that a container or scheduler allows.

    A step is a picklable function of its item alone. It reads and writes no file, so that it can as
    well run on another machine, or a second time.
    """

    def __init__(self, count: int | None = None) -> None:
        """Use `count` workers, or by default one for each core that this process may use."""
        self.count = count or _cores()
        self._most_under_way = self.count + 1  # which bounds the memory of items and results
        self._processes: ProcessPoolExecutor | None = None

    @property
    def local(self) -> "Workers":
        """Return workers that run on this machine, which these already do.

        They are for a step whose data would take longer to send to a cluster than to work on.
        """
        return self

    def map(
        self,
        step: Callable[[Item], Result],
        items: Iterable[Item],
        label: str | None = None,
        total: int | None = None,
        in_python: bool = False,
    ) -> Iterator[Result]:
        """Apply `step` to each item in parallel, and return an iterator over the results, in order.

        A step that spends its time `in_python` gets processes, which then wait for the next such
        step until `end_processes`. One in NumPy gets threads. A `label` shows a progress bar.
        """
        results = self._map_in_order(step, iter(items), in_python)
        return iter(progress(results, label, "parts", total)) if label else results

    def end_processes(self) -> None:
        """End any worker processes, to free their memory. A later step starts new ones."""
        processes, self._processes = self._processes, None
        if processes:
            processes.shutdown(cancel_futures=True)

    def _map_in_order(
        self, step: Callable[[Item], Result], items: Iterator[Item], in_python: bool
    ) -> Iterator[Result]:
        """Yield the result of `step` for each item in order, with only a few under way at once.

        With a single item or a single core, no pool is started.
        """
        first = list(islice(items, 2))
        if len(first) < 2 or self.count < 2:
            yield from map(step, chain(first, items))
            return
        with self._open_pool(step, in_python) as submit:
            waiting = deque(map(submit, first))
            del first
            for item in items:
                waiting.append(submit(item))
                if len(waiting) >= self._most_under_way:
                    yield waiting.popleft()()
            while waiting:
                yield waiting.popleft()()

    @contextmanager
    def _open_pool(
        self, step: Callable[[Item], Result], in_python: bool
    ) -> Iterator[Submit[Item, Result]]:
        """Start a pool of threads or processes, and yield a function that submits one item.

        That function returns another, which waits for the result. A process that is killed, or
        cannot start, gives a UserError.
        """
        if not in_python:
            # Each worker has a core, on which the threads of a matrix product would only spin.
            with threadpool_limits(1, "blas"), ThreadPoolExecutor(self.count) as threads:
                yield lambda item: threads.submit(step, item).result
            return
        try:
            packed, pool = pack(step), self._processes or self._start_processes()
            yield lambda item: pool.submit(run_packed, packed, item).result
        except BaseException as error:
            self.end_processes()
            if isinstance(error, BrokenExecutor):
                raise UserError(_KILLED) from None
            raise

    def _start_processes(self) -> ProcessPoolExecutor:
        """Start the worker processes, and wait for one to answer, or else raise a UserError.

        To hand much data to a process that died as it started, as one does in a script with no
        guard for `__main__`, would take for ever.
        """
        pool = self._processes = ProcessPoolExecutor(
            self.count, get_context("spawn"), _start_worker
        )
        try:
            first, *_ = [pool.submit(int) for _ in range(self.count)]  # each starts a process
            first.result()
        except BrokenExecutor:
            raise UserError(_NOT_STARTED) from None
        return pool


def _cores() -> int:
    """Return how many cores this process may use, within any limit of its container."""
    from joblib import cpu_count  # slow to import, which each worker would wait for

    return int(cpu_count())


def pack(value: object) -> bytes:
    """Pickle a value, in the protocol that copies an array only once."""
    return pickle.dumps(value, protocol=5)


def run_packed(step: bytes, item: object) -> Any:
    """In a process that does nothing else, apply a pickled step to an item."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # steps make many objects, and few cycles
    return _unpacked(step)(item)


@lru_cache(maxsize=1)
def _unpacked(step: bytes) -> Any:
    """Unpickle a step, once for all the items that a process is given."""
    return pickle.loads(step)


@contextmanager
def open_workers(count: int | None, ray: str | None) -> Iterator[Workers]:
    """Yield workers on this machine's cores, or on the Ray cluster at the address `ray`."""
    if not ray:
        workers = Workers(count)
        try:
            yield workers
        finally:
            workers.end_processes()
    elif find_spec("ray"):
        from medsyn.support.cluster import connected

        with connected(ray, count) as workers:
            yield workers
    else:
        raise UserError("--ray needs an extra: pip install 'medsyn[ray]'.")


def _start_worker() -> None:
    """Set up a worker process: ignore Ctrl-C, and make it exit quickly, and with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the pool
    atexit.register(gc.freeze)  # which spares a last pass over all its objects
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Wait for the parent process to end, and then exit this worker.

    A pool's workers would otherwise wait for ever for a parent that was killed.
    """
    if parent := parent_process():
        parent.join()
        os._exit(1)
