import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice

import pytest

from medsyn import UserError
from medsyn.support.workers import Workers, head_start


@pytest.mark.parametrize("in_python", [False, True])
def test_results_come_in_order_and_items_are_taken_only_as_needed(in_python):
    items = count(0, -1)
    results = Workers(2).map(abs, items, in_python=in_python)
    assert list(islice(results, 5)) == [0, 1, 2, 3, 4]
    assert next(items) > -9


def test_a_worker_that_dies_gives_one_message():
    with pytest.raises(UserError, match="--workers"):
        list(Workers(2).map(os._exit, [1, 1], in_python=True))


def test_a_script_without_a_guard_is_told_so_however_large_its_step(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from medsyn.support.workers import Workers\n"
        "large = bytes(10**7)\n"
        "list(Workers(2).map(large.count, [large, large], in_python=True))"
    )
    ended = subprocess.run([sys.executable, script], text=True, capture_output=True, timeout=60)
    assert "UserError: A worker could not start. In a script" in ended.stderr


def test_a_head_start_works_beside_the_caller_and_ends_with_the_block(tmp_path):
    with head_start(partial(os.mkfifo, pipe := tmp_path / "pipe")):
        while multiprocessing.active_children():
            time.sleep(0.01)
    assert pipe.is_fifo()
    with head_start(pipe.read_bytes):  # which would wait for ever
        [process] = multiprocessing.active_children()
    assert not process.is_alive()


def test_a_head_start_that_dies_at_once_does_not_hold_the_caller_up():
    script = (  # on standard input, from where no other process can import it
        "from functools import partial; from medsyn.support.workers import head_start\n"
        "with head_start(partial(len, bytes(10**7))): print('went on')"
    )
    run = partial(subprocess.run, text=True, capture_output=True, timeout=60)
    assert run([sys.executable, "-P", "-"], input=script).stdout == "went on\n"
