"""Runs two independent chains of small operations side by side, each on half of torch's threads.

Shared among all threads, every one of those operations would end with them waiting for each other.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


def run_in_parallel(tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run the tasks at once, each on an equal share of torch's threads, and return their results.

    They run without gradients, and one after another if the threads do not divide evenly.
    """
    threads, is_inference = torch.get_num_threads(), torch.is_inference_mode_enabled()

    def run(task: Callable[[], Result]) -> Result:
        """Run one task without gradients, and in inference mode if the calling thread is."""
        with torch.inference_mode(is_inference), torch.no_grad():  # both are a thread's own
            return task()

    if threads % len(tasks):
        return list(map(run, tasks))
    try:
        with (
            _libraries().limit(limits=threads // len(tasks), user_api="blas"),
            ThreadPoolExecutor(len(tasks), "", _set_threads, (threads // len(tasks),)) as pool,
        ):
            return list(pool.map(run, tasks))
    finally:
        torch.set_num_threads(threads)  # which later threads start from


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch on one thread during the block.

    Its sums are then rounded in the same way on any number of cores.
    """
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


_libraries = cache(ThreadpoolController)


def _set_threads(threads: int) -> None:
    """Set how many threads torch uses in the current worker thread."""
    torch.get_num_threads()  # the first call in a thread would undo the next line
    torch.set_num_threads(threads)
