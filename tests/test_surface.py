"""A program written against any release keeps working."""

import json

import pytest
from hydra.utils import get_object

import medsyn
from helpers import STORED
from medsyn.cli import entry
from surface import commands, python_names, surface

RELEASES = sorted((STORED / "surface").glob("*.json"))


@pytest.fixture(scope="module")
def current():
    return surface()


def lost_since(release, current):
    """What the release offered and `current` lacks: whole names, and parts of those that remain."""
    released = json.loads(release.read_bytes())
    lost = set(released) - set(current)
    for name in released.keys() & current.keys():
        lost |= {f"{name} {part}" for part in set(released[name]) - set(current[name])}
    return lost


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_there(release, current):
    assert lost_since(release, current) == set()


def test_a_lost_command_flag_name_and_parameter_are_noticed(current, monkeypatch):
    def reduced_parser(whole=entry.parser):
        root = whole()
        [commands] = root._subparsers._group_actions
        commands._choices_actions = [a for a in commands._choices_actions if a.dest != "gaps"]
        commands.choices["cohort"]._option_string_actions["--since"].option_strings = ["--from"]
        return root

    monkeypatch.setattr(entry, "parser", reduced_parser)
    monkeypatch.setattr(medsyn, "__all__", set(medsyn.__all__) - {"load_results"})
    monkeypatch.setattr(medsyn.Index, "synonyms", lambda self, term, top, sentence: [])
    configs = {name: parts for name, parts in current.items() if "=" in name}
    configs |= {name: current[name] for name in ("medsyn train", "medsyn evaluate")}
    reduced = configs | dict(commands()) | dict(python_names())
    assert lost_since(STORED / "surface/811d8be.json", reduced) == {
        "medsyn gaps",
        "medsyn cohort --since",
        "medsyn:load_results",
        "medsyn:Index.synonyms 3:context",
    }


def test_every_target_can_be_imported(current):
    keys = [key for parts in current.values() for key in parts]
    targets = {key.partition("=")[2] for key in keys if "_target_=" in key}
    assert "medsyn.models.elmo.module.Elmo" in targets
    assert all(callable(get_object(target)) for target in targets)
