import multiprocessing
import os
import subprocess
import sys
from itertools import count, islice
from operator import call

import pytest

from medsyn import UserError
from medsyn.support.workers import Workers, open_workers


@pytest.mark.parametrize("in_python", [False, True])
def test_results_come_in_order_and_items_are_taken_only_as_needed(in_python):
    items = count(0, -1)
    results = Workers(2).map(abs, items, in_python=in_python)
    assert list(islice(results, 5)) == [0, 1, 2, 3, 4]
    assert next(items) > -9


def test_processes_serve_step_after_step_until_the_workers_are_closed():
    with open_workers(2, None) as workers:
        first = set(workers.map(call, [os.getpid] * 2, in_python=True))
        started = {each.pid: each for each in multiprocessing.active_children()}
        assert first | set(workers.map(call, [os.getpid] * 2, in_python=True)) <= started.keys()
    assert not any(started[each].is_alive() for each in first)


def test_a_worker_that_dies_gives_one_message_and_is_replaced():
    with open_workers(2, None) as workers:
        with pytest.raises(UserError, match="was killed"):
            list(workers.map(os._exit, [1, 1], in_python=True))
        assert list(workers.map(abs, [-1, -2], in_python=True)) == [1, 2]


def test_a_script_without_a_guard_is_told_so_however_large_its_step(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from medsyn.support.workers import Workers\n"
        "large = bytes(10**7)\n"
        "list(Workers(2).map(large.count, [large, large], in_python=True))"
    )
    ended = subprocess.run([sys.executable, script], text=True, capture_output=True, timeout=60)
    assert "UserError: A worker could not start. In a script" in ended.stderr
