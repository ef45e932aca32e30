import os
import subprocess
import sys
from itertools import count, islice

import pytest

from medsyn import UserError
from medsyn.support.workers import Workers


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
