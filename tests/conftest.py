import logging
import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from helpers import read_gold, require, train
from medsyn.data.demo import write_demo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# `make check` leaves out the tests that use one of these fixtures, or are under one of these paths.
SLOW_FIXTURES = {"trained", "corpora", "browser"}
SLOW_PATHS = (
    "tests/cli/test_experiments.py",
    "tests/cli/test_train.py",
    "tests/data/versions/test_histories.py",
    "tests/eval/report/",
    "tests/jobs/",
    "tests/lexicon/building/",
    "tests/lexicon/table/test_term_types.py",
    "tests/models/test_contract.py",
    "tests/models/test_fusion.py",
    "tests/training/",
    "tests/cli/test_entry.py::test_the_scripts_print",
    "tests/lexicon/exports/test_exports.py::test_lucene",
    "tests/lexicon/exports/test_exports.py::test_with_an_analyser",
    "tests/models/elmo/test_lstm.py::test_the_fused_cell",
)


# These take longest, so they start first. Late, one would run on with the other core idle.
LONGEST = ("tests/jobs/", "tests/lexicon/test_real_notes.py", "tests/training/")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make check`")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.nodeid.startswith(SLOW_PATHS):
            item.add_marker("slow")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail a test that skips, unless it needs a GPU"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and "gpu" not in item.keywords:
        report.outcome, report.longrepr = "failed", f"Not allowed here. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test touches the user's cache or reaches wandb."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEDSYN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WANDB_MODE", "offline")
        for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("wandb")))
        yield


@pytest.fixture(scope="session")
def corpora(pytestconfig):
    folder = Path(os.environ.get("MEDSYN_CORPORA", pytestconfig.rootpath / "../shared/corpora"))
    if not folder.is_dir():
        pytest.skip("needs the open corpora: set MEDSYN_CORPORA to their folder")
    return folder.resolve()


@pytest.fixture(scope="module")
def browser():
    require(chromium := shutil.which("chromium"), "chromium on the PATH")
    from playwright.sync_api import sync_playwright  # which a GPU's node need not have

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(autouse=True)
def restore_logging():
    """Hydra points the root logger at the output of the test that ran it."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    yield
    root.handlers[:] = handlers
    root.setLevel(level)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Looks up the `out` folder of a tiny model, which trains on the demo once. Read only."""
    return cache(lambda name: train(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"), patients=30, seed=0)


@pytest.fixture(scope="session")
def demo_gold(demo):
    return read_gold(demo / "share/train", notes=demo / "mimic", link_admissions=True)
