"""Runs two independent chains of small operations side by side, each on half of torch's threads.

Shared among all threads, every one of those operations would end with them waiting for each other.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


def side_by_side(works: Sequence[Callable[[], Result]]) -> list[Result]:
    """Their results. They run without gradients."""
    threads, is_inference = torch.get_num_threads(), torch.is_inference_mode_enabled()

    def run(work: Callable[[], Result]) -> Result:
        with torch.inference_mode(is_inference), torch.no_grad():  # both are a thread's own
            return work()

    if threads % len(works):
        return list(map(run, works))
    try:
        with (
            _libraries().limit(limits=threads // len(works), user_api="blas"),
            ThreadPoolExecutor(len(works), "", _use, (threads // len(works),)) as pool,
        ):
            return list(pool.map(run, works))
    finally:
        torch.set_num_threads(threads)  # which later threads start from


_libraries = cache(ThreadpoolController)


def _use(threads: int) -> None:
    torch.get_num_threads()  # the first call in a thread would undo the next line
    torch.set_num_threads(threads)
