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
from medsyn.support.workers import Item, Result, Submit, Workers, pack, run_packed

_RETRIES = 5


class Cluster(Workers):
    """Workers on a Ray cluster. Only this process touches files, so no shared disk is needed."""

    def __init__(self, local_count: int | None) -> None:
        """Use as many workers as the connected Ray cluster has CPUs, and at least two."""
        super().__init__(max(2, int(ray.cluster_resources().get("CPU", 0))))
        self._local_count = local_count
        self._most_under_way = 2 * self.count  # so that one item travels while another is worked on

    @property
    def local(self) -> Workers:
        """Return workers on this machine alone, for steps not worth sending to the cluster."""
        return Workers(self._local_count)

    @contextmanager
    def _open_pool(
        self, step: Callable[[Item], Result], in_python: bool
    ) -> Iterator[Submit[Item, Result]]:
        """Yield a function that submits an item to run through `step` as a Ray task.

        A task's own exception is raised as it is, and a failure of Ray as a UserError.
        """
        # As bytes, since Ray would hand arrays over read-only.
        shared, task = ray.put(pack(step)), ray.remote(max_retries=_RETRIES)(_run_pickled)

        def submit(item: Item) -> Callable[[], Result]:
            """Start a Ray task for one item, and return a function that waits for its result."""
            sent: Future[bytes] = task.remote(_code_hash(), shared, pack(item)).future()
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
def connected(address: str, local_count: int | None) -> Iterator[Cluster]:
    """Connect to the Ray cluster at an address, and yield its workers until the block ends.

    `local_count` is the number of workers for the steps that stay on this machine.
    """
    if address == "local":  # Ray would start a head, which asks the cloud's metadata address
        raise UserError("--ray takes a running cluster's address. Without it, all cores are used.")
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError):
        raise UserError(f"No Ray cluster answers at {address}. Check `ray status`.") from None
    try:
        yield Cluster(local_count)
    finally:
        ray.shutdown()


def _run_pickled(code: str, step: bytes, item: bytes) -> bytes:
    """On a Ray node, run a pickled step on a pickled item, and return the pickled result.

    Raise a UserError if the node has another version of medsyn than the sender.
    """
    if code != _code_hash():
        raise UserError("A Ray node has another version of medsyn. Install the same on all.")
    return pack(run_packed(step, pickle.loads(item)))


def _code_hash() -> str:
    """Return a hash of the source files that Ray tasks run, to compare the nodes' versions."""
    return source_hash("data/**/*.py", "lexicon/**/*.py", "support/*.py", "text/**/*.py")
