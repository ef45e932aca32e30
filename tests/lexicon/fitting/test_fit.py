import random

import numpy as np
import pytest
from scipy.special import expit

from helpers import medsyn, refusal, write_files
from medsyn.data.records import Note
from medsyn.lexicon.fitting import planting
from medsyn.lexicon.fitting.contrastive import fit_matrix, training_groups
from medsyn.lexicon.fitting.descent import Examples, fit_network
from medsyn.lexicon.fitting.synsets import is_withheld
from medsyn.lexicon.index import open_index
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.storage.folder import current_build
from medsyn.support.arrays import unit
from medsyn.terminology.records import Name
from medsyn.terminology.synsets import Synset


def test_the_network_is_calibrated_for_the_first_source_alone():
    chance = np.random.default_rng(0)
    x, sources = chance.normal(size=40_000).astype(np.float32), np.arange(40_000) % 2
    labels = chance.random(len(x)) < expit(2 * x - 2 + 3 * sources)
    ones = np.ones_like(x)
    network = fit_network(Examples({"x": x}, labels * ones, ones, sources))
    grid = np.linspace(-1, 2, 7, dtype=np.float32)
    np.testing.assert_allclose(expit(network.logits({"x": grid})), expit(2 * grid - 2), atol=0.07)


def test_the_projection_drops_what_varies_within_a_concept():
    chance = np.random.default_rng(0)
    names = np.hstack([chance.normal(size=(60, 8)).repeat(2, 0), 2 * chance.normal(size=(120, 8))])
    matrix = fit_matrix(unit(names), [2] * 60)
    assert np.abs(matrix[8:]).sum() < np.abs(matrix[:8]).sum() / 2


def test_a_withheld_name_is_not_learned_from_in_any_vocabulary():
    code = next(code for number in range(99) if is_withheld(code := f"HP:{number}"))
    synsets = [
        Synset(each, [Name(each, text, "exact") for text in texts], "")
        for each, texts in {
            code: ["runny nose", "coryza"],
            "D:1": ["Coryza", "cold", "URI"],
        }.items()
    ]
    assert training_groups(synsets) == [["URI", "cold"]]


@pytest.mark.parametrize("name", ["misspelling", "clipping", "contraction", "acronym"])
def test_a_planted_variant_starts_as_its_term_does(name):
    made = {getattr(planting, name)(["cardiac", "catheter"], random.Random(n)) for n in range(99)}
    assert len(made) > 3
    assert {variant[0].lower() for variant in made} == {"c"}


@pytest.mark.parametrize(("share", "notes"), [(0, 1), (1, 9)])
def test_a_variant_goes_into_its_share_of_the_notes(share, notes):
    plant = planting.SyntheticVariant("heart failure", "HF", share)
    copy = planting.plant_variants(
        [Note(str(n), "Heart failure; heart.") for n in range(9)], [plant]
    )
    assert [note.text for note in copy].count("HF; heart.") == notes


@pytest.mark.slow
def test_a_judge_from_a_vocabulary_and_decisions_alone(
    lexicon_notes, index, judge, built, tmp_path
):
    from medsyn.data.demo.conditions import CONDITIONS

    rows = [f"{n},{name}" for n, each in enumerate(CONDITIONS) for name in each.names]
    table = write_files(tmp_path, {"ours.csv": "\n".join(["id,name", *rows])}) / "ours.csv"
    judge("dyspnea", "SOB")
    ours, out = ["--vocabulary", "none", "--vocabulary", table], tmp_path / "judge.safetensors"
    medsyn(
        "fit-judge", lexicon_notes, "--out", out, "--backbone", "none", "--decisions", index, *ours
    )
    assert not Judge.load(out).is_calibrated
    model = current_build(built) / "model"
    medsyn(
        "build", lexicon_notes, "--out", tmp_path / "new", "--model", model, "--judge", out, *ours
    )
    found = {
        each.term: each.score for each in open_index(tmp_path / "new").synonyms("vomiting", 30)
    }
    assert found["emesis"] > 0.5 > found.get("fever", 0)


@pytest.mark.parametrize(
    ("key", "problem"),
    [('{"seed": "gout"}', "key.jsonl, line 1: not a line of a key"), ("\n", "holds no seed")],
)
def test_a_faulty_key_is_refused(lexicon_notes, tmp_path, key, problem):
    path = write_files(tmp_path, {"key.jsonl": key}) / "key.jsonl"
    assert problem in refusal("fit-judge", lexicon_notes, "--out", tmp_path / "j", "--key", path)
