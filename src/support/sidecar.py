"""A second process for work that needs a large library, whose memory goes when that ends."""

import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from subprocess import PIPE, Popen
from threading import Thread
from typing import IO, Any, NoReturn, TypeVar

Result = TypeVar("Result")

# It ignores Ctrl-C from the start, since its parent ends it.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
)


class Sidecar:
    """Does pieces of work in turn beside the caller, in a process that starts when it is needed.

    It only saves time. Work that fails there, or whose process dies, is done again by the caller,
    who so gets its result or its error. The same goes for all work if it is not `is_wanted`.
    """

    def __init__(self, is_wanted: bool) -> None:
        self.is_wanted = is_wanted
        self._queue, self._started = ThreadPoolExecutor(1), list[_Process]()
        self._current: _Process | None = None

    def submit(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Queue picklable work, and return a function that waits for its result."""
        if not self.is_wanted:
            return cache(work)
        if not self._current:
            self._current = _Process()
            self._started.append(self._current)
        waiting = [work]  # until it has succeeded, since it may be large
        answer = self._queue.submit(self._current.ask, waiting)
        return cache(lambda: answer.result() if not answer.exception() else waiting[0]())

    def rest(self) -> None:
        """End the process once it has done the queued work. Later work starts another."""
        if self._current:
            self._queue.submit(self._current.end)
        self._current = None

    def close(self) -> None:
        """End the process at once, and drop the queued work."""
        self._queue.shutdown(wait=False, cancel_futures=True)
        for process in self._started:
            process.kill()
        self._queue.shutdown()
        for process in self._started:
            process.end()


class _Process:
    """A process that does the work that it is sent.

    It is none of multiprocessing's, which would run a user's script again unless that has a guard.
    """

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)]
        environment = os.environ | {"TQDM_POSITION": "1"}  # its progress goes below the caller's
        self._process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment)
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self.kill = self._process.kill

    def ask(self, waiting: list[Callable[[], Any]]) -> Any:
        """Have the work in a list of one done, and empty the list. Raise an error if that fails."""
        _send(waiting[0], self._requests)
        result = pickle.load(self._answers)
        waiting.clear()
        return result

    def end(self) -> None:
        """Kill the process, which is quicker than its own exit, and wait until it has gone."""
        with suppress(OSError), self._process:  # of closing a pipe that has unsent bytes
            self.kill()


def serve() -> NoReturn:
    """In a sidecar's process, send back the result of each piece of work, until one fails.

    It ends with its input, and so with a parent that was killed, even in the middle of some work.
    """
    answers, requests = os.fdopen(os.dup(1), "wb"), SimpleQueue[Callable[[], Any]]()
    incoming = os.fdopen(os.dup(0), "rb")
    # On Windows, importing a native library hangs while a thread waits on the standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # so that nothing is printed among the answers

    def listen() -> None:
        """Queue each piece of work as it comes."""
        with suppress(Exception):
            while True:
                requests.put(pickle.load(incoming))
        os._exit(1)

    Thread(target=listen).start()
    try:
        while True:
            _send(requests.get()(), answers)
    finally:
        os._exit(1)


def _send(message: object, pipe: IO[bytes]) -> None:
    """Pickle an object into a pipe, without holding any of it back."""
    pickle.dump(message, pipe)
    pipe.flush()
