import sys
import time

import pytest

from medsyn.support.progress import ProgressLines, progress


@pytest.fixture
def wait(monkeypatch):
    """Moves a clock that otherwise stands still."""
    waits = []
    monkeypatch.setattr(time, "monotonic", lambda: sum(waits))
    monkeypatch.setattr(ProgressLines, "_last_line_at", 0)
    return waits.append


def test_a_log_gets_a_plain_line_every_half_minute_and_none_for_quick_work(wait, capsys):
    for _ in progress(range(20), "Sorting", "notes"):
        wait(1)
    for _ in progress(range(70), "Reading", "notes"):
        wait(1)
    for _ in progress(iter(range(30)), "Counting", "notes"):
        wait(1)
    assert capsys.readouterr() == (
        "",
        "Reading: 30 of 70 notes, 00:40 left\nReading: 60 of 70 notes, 00:10 left\n"
        "Counting: 30 notes\n",
    )


def test_nested_work_prints_no_more_lines_than_one_loop(wait, capsys):
    for _ in progress(range(3), "Reading", "files"):
        for _ in progress(range(40), "Reading", "notes"):
            wait(1)
    assert len(capsys.readouterr().err.splitlines()) == 3


def test_a_terminal_gets_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for _ in progress(range(3), "Reading", "notes"):
        time.sleep(0.3)
    assert "\rReading:  67%" in capsys.readouterr().err
