import shutil

import numpy as np
import pytest

from helpers import logged, marked, medsyn, refusal, write_jsonl
from medsyn import load_model


@pytest.fixture
def model(trained, tmp_path):
    return load_model(shutil.copytree(trained("med2vec") / "model", tmp_path / "moved"))


def test_code_vectors_are_never_negative_and_are_found_by_code(model):
    assert model.network.code_weight.min() < 0 <= model.code_vectors(model.codes).min()
    heart, breath = model.code_vectors(["4280", "78605"])
    assert (heart != breath).any()
    np.testing.assert_array_equal(model.code_vectors(["78605"])[0], breath)
    with pytest.raises(KeyError, match="04280"):
        model.code_vectors(["04280"])


def test_a_mention_is_ranked_by_its_notes_codes_alone(model):
    mentions = [
        marked("«CHF»", codes=("4280", "78605")),
        marked("«gout»", codes=("78605", "unknown", "4280")),
        marked("«CHF»", codes=("4280",)),
        marked("«CHF»"),
    ]
    for view in model.views:
        first, same_codes, fewer_codes, no_codes = model.embed(mentions, view)
        assert (first == same_codes).all()
        assert (first != fewer_codes).any()
        assert not no_codes.any()
    vectors = model.code_vectors(["4280", "78605"])
    np.testing.assert_allclose(model.embed(mentions, (0, "avg"))[0], vectors.mean(0), atol=1e-6)
    np.testing.assert_array_equal(model.embed(mentions, (0, "max"))[0], vectors.max(0))


@pytest.mark.parametrize("preset", ["laptop", "original"])
def test_it_trains_on_the_real_mimic_demo_tables_with_no_notes(corpora, tmp_path, capsys, preset):
    data = ["data=files", f"data.admissions={corpora}/mimic3-demo", "trainer.log_every_n_steps=1"]
    options = ["model.demographics=true", "model.group_labels=icd9", "model.batch_admissions=129"]
    medsyn("train", "model=med2vec", f"preset={preset}", *data, *options, f"out={tmp_path}")
    assert "129 with codes; 29 follow another" in capsys.readouterr().out
    losses = [float(row["train/loss"]) for row in logged(tmp_path, "med2vec")]
    assert losses[-1] < losses[0]
    assert {"0389", "V5861", "E8497"} < set(load_model(tmp_path / "model").codes)


@pytest.mark.parametrize("name", ["med2vec", "elmo_med2vec_in"])
def test_data_without_codes_is_refused(tmp_path, name):
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"id": "1", "text": "No codes."}])
    command = ["train", f"model={name}", "data=files", f"data.notes={notes}", f"out={tmp_path}/o"]
    assert "Med2vec trains on admissions' codes, and there are none" in refusal(*command)
