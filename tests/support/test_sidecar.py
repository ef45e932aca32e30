import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from medsyn.support.sidecar import Sidecar


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_work_shares_one_other_process_until_it_rests():
    with closing(Sidecar(is_wanted=True)) as sidecar:
        sidecar.submit(partial(print, "which is no answer", flush=True))
        first, second = sidecar.submit(os.getpid), sidecar.submit(os.getpid)
        sidecar.rest()
        third = sidecar.submit(os.getpid)
        assert first() == second()
        assert len({os.getpid(), first(), third()}) == 3
        assert (is_alive(first()), is_alive(third())) == (False, True)
    assert not is_alive(third())


def test_work_that_fails_there_gives_the_caller_its_error(capfd):
    with closing(Sidecar(is_wanted=True)) as sidecar:
        failed, later = sidecar.submit(partial(int, "no number")), sidecar.submit(os.getpid)
        with pytest.raises(ValueError, match="no number"):
            failed()
        assert later() == os.getpid()
    assert not capfd.readouterr().err


def test_the_caller_does_the_work_of_a_process_that_was_killed():
    with closing(Sidecar(is_wanted=True)) as sidecar:
        os.kill(sidecar.submit(os.getpid)(), signal.SIGKILL)
        assert sidecar.submit(partial(len, bytes(10**7)))() == 10**7


def test_closing_does_not_wait_for_the_work():
    with closing(Sidecar(is_wanted=True)) as sidecar:
        pid = sidecar.submit(os.getpid)()
        sidecar.submit(partial(time.sleep, 10**6))
    assert not is_alive(pid)


def test_it_does_not_run_a_script_again_and_ends_with_one_that_is_killed(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import functools, os, sys, time; from medsyn.support.sidecar import Sidecar\n"
        "print('once', file=sys.stderr); sidecar = Sidecar(True)\n"
        "assert sidecar.submit(os.getpid)() != os.getpid()\n"
        "sidecar.submit(functools.partial(time.sleep, 100)); time.sleep(0.1); os._exit(0)"
    )
    # The sidecar shares the script's stderr, which is read until both have ended.
    ended = subprocess.run([sys.executable, script], text=True, capture_output=True, timeout=60)
    assert ended.stderr == "once\n"
