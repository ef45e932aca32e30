"""Runs the steps on shards as Ray tasks. Ray places them, and reruns those of a lost worker."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

import ray
from ray.exceptions import RayError, RayTaskError

from medsyn.support.errors import UserError
from medsyn.support.storage import source_hash
from medsyn.support.workers import Item, Result, Submit, Workers

_RETRIES = 5


class Cluster(Workers):
    """Only this process reads and writes files, so the nodes need no shared disk."""

    def __init__(self, here: int | None) -> None:
        super().__init__(max(2, int(ray.cluster_resources().get("CPU", 0))))
        self._here = here

    @property
    def local(self) -> Workers:
        return Workers(self._here)

    @contextmanager
    def _pool(
        self, step: Callable[[Item], Result], in_python: bool
    ) -> Iterator[Submit[Item, Result]]:
        # As bytes, since Ray would hand arrays over read-only.
        shared, task = ray.put(pickle.dumps(step)), ray.remote(max_retries=_RETRIES)(_run)

        def submit(item: Item) -> Callable[[], Result]:
            sent: Future[bytes] = task.remote(_code(), shared, pickle.dumps(item)).future()
            return lambda: pickle.loads(sent.result())

        try:
            yield submit
        except RayTaskError as error:
            raise error.cause from None
        except RayError as error:
            raise UserError(
                f"Ray gave up on a shard ({type(error).__name__}). Check the nodes and their "
                "memory, and run the command again."
            ) from None


@contextmanager
def connected(address: str, here: int | None) -> Iterator[Cluster]:
    """`here` is the number of threads for the steps that stay on this machine."""
    if address == "local":  # Ray would start a head, which asks the cloud's metadata address
        raise UserError("--ray takes a running cluster's address. Without it, all cores are used.")
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError):
        raise UserError(f"No Ray cluster answers at {address}. Check `ray status`.") from None
    try:
        yield Cluster(here)
    finally:
        ray.shutdown()


def _run(code: str, step: bytes, item: bytes) -> bytes:
    if code != _code():
        raise UserError("A Ray node has another version of medsyn. Install the same on all.")
    return pickle.dumps(pickle.loads(step)(pickle.loads(item)))


def _code() -> str:
    return source_hash("data/**/*.py", "lexicon/**/*.py", "support/*.py", "text/**/*.py")
