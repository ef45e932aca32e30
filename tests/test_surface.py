"""A program written against any release keeps working."""

import json
from pathlib import Path

import pytest
from hydra.utils import get_object

from surface import surface

RELEASES = sorted((Path(__file__).parent / "stored/surface").glob("*.json"))


@pytest.fixture(scope="module")
def current():
    return surface()


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_there(release, current):
    released = json.loads(release.read_bytes())
    assert released.keys() - current.keys() == set()
    lost = {name: set(parts) - set(current[name]) for name, parts in released.items()}
    assert {name: parts for name, parts in lost.items() if parts} == {}


def test_every_target_can_be_imported(current):
    keys = [key for parts in current.values() for key in parts]
    targets = {key.partition("=")[2] for key in keys if "_target_=" in key}
    assert "medsyn.models.elmo.module.Elmo" in targets
    assert all(callable(get_object(target)) for target in targets)
