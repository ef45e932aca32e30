import subprocess
import sys
from dataclasses import replace
from itertools import count

import pytest
from bench import ROOT, Bench, NoGpuError, markdown
from figures import PARTS, page_with, write_block
from measuring import run

# A child of a second thread holds 200 MB, which its fork shares, and each has 100 MB of its own.
FAMILY = """
import subprocess, sys, threading
child = '''
import os, time
shared = b"x" * 200_000_000
other = os.fork()
own = b"y" * 100_000_000
if other:
    os.wait()
else:
    time.sleep(1.5)
'''
threading.Thread(target=subprocess.run, args=[[sys.executable, "-c", child]]).start()
"""
WATCH = "import measuring, sys; print(measuring.run(sys.argv[1:], watch=True)['gigabytes'])"


def test_every_block_of_the_pages_has_a_part_and_the_reverse():
    pages = {page_with(name, ROOT / "docs") for name in PARTS}
    assert sum(page.read_text("utf-8").count("<!-- figures:") for page in pages) == len(PARTS)


def test_only_a_parts_own_block_is_rewritten(tmp_path):
    page, other = tmp_path / "speed.md", "<!-- figures: a-b -->old<!-- end -->"
    page.write_text(f"{other} <!-- figures: a -->\nold\n<!-- end --> {other}")
    write_block(page, "a", markdown([["Of", "Time"], [r"x\1", "2 s"]]))
    new = "\n\n| Of | Time |\n|---|--:|\n| x\\1 | 2 s |\n\n"
    assert page.read_text() == f"{other} <!-- figures: a -->{new}<!-- end --> {other}"


def test_a_block_without_its_end_does_not_take_in_the_next(tmp_path):
    (tmp_path / "speed.md").write_text("<!-- figures: a --> text <!-- figures: b --><!-- end -->")
    (tmp_path / "scale.md").touch()
    with pytest.raises(SystemExit, match="figures: a"):
        page_with("a", tmp_path)


def test_a_step_is_measured_again_only_for_other_code_or_another_machine(tmp_path):
    bench, measure = Bench(tmp_path, tmp_path, "a machine", "first"), count().__next__
    with pytest.raises(subprocess.CalledProcessError):
        bench.step("build", lambda: run([sys.executable, "-c", "exit(1)"]))
    assert bench.step("build", measure) == replace(bench).step("build", measure) == 0

    kept = replace(bench, code="second", keep=True, sources=set())
    assert kept.step("build", measure) == 0
    assert kept.caption() == "*Measured on a machine, with the code of first.*"
    assert replace(bench, code="second").step("build", measure, of_medsyn=False) == 0
    assert replace(bench, code="second").step("build", measure) == 1
    assert replace(kept, machine="another").step("build", measure) == 2


def test_a_measurement_copied_from_a_gpu_keeps_its_machine_and_code(tmp_path):
    here, measure = Bench(tmp_path, tmp_path, "a laptop", "second"), count().__next__
    with pytest.raises(NoGpuError):
        here.gpu_step("training", measure)
    there = Bench(tmp_path, tmp_path, "a server", "first", gpu="a GPU")
    assert there.gpu_step("training", measure) == here.gpu_step("training", measure) == 0
    expected = "*Measured on a GPU and a server, with the code of first.*"
    assert here.caption() == there.caption() == expected
    assert replace(there, code="second").gpu_step("training", measure) == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_that_of_all_descendants_with_shared_pages_once():
    command = [sys.executable, "-c", WATCH, sys.executable, "-c", FAMILY]  # apart from pytest's own
    assert 0.39 < float(subprocess.check_output(command, cwd=ROOT / "benchmarks")) < 0.47
