"""Weights in the reference's format, and outputs that other implementations computed from them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from helpers import SMALL_DEMO, marked, medsyn, metrics_in, refusal, tiny_model, train, with_words
from medsyn.models.elmo.embedding import MentionEmbedder
from medsyn.models.interface import View
from medsyn.models.store import load_model

TOLERANCE = 1e-5
STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(scope="module")
def folder(corpora):
    return corpora / "elmo-reference"


@pytest.fixture(scope="module")
def bilm(folder):
    return tiny_model("elmo", *naming(folder, "lm_weights.hdf5")).eval().bilm


def naming(folder, weights="weights.hdf5"):
    return [f"model.options={folder}/options.json", f"model.weights={folder / weights}"]


def expected(path, dataset):
    with h5py.File(path) as file:
        return file[dataset][...]


@torch.no_grad()
def test_word_vectors_match(folder, bilm):
    words = (folder / "vocab_test.txt").read_text(encoding="utf-8").split()
    vectors = expected(folder / "elmo_token_embeddings.hdf5", "embedding")
    np.testing.assert_allclose(bilm.word_encoder(words), vectors, rtol=0, atol=TOLERANCE)


@torch.no_grad()
def test_top_layer_matches_with_state_carried_along_each_stream(folder, bilm):
    streams = json.loads((folder / "sentences.json").read_bytes())
    for stream, sentences in enumerate(streams):
        for state in bilm.lstms.buffers():
            state.zero_()
        for step, sentence in enumerate(sentences):
            directions = np.hstack(expected(folder / f"lm_embeddings_{stream}.hdf5", str(step)))
            # Embedding takes the tuned path, from the state at which `run_stateful` left off.
            [(_, layers)] = MentionEmbedder(bilm, None, 512).sentences([(sentence.split(), ())], 2)
            for found in (layers[2], bilm.run_stateful(sentence.split())):
                np.testing.assert_allclose(found, directions, rtol=0, atol=TOLERANCE)


def test_exported_weights_are_those_that_gave_our_vectors_in_allennlp(tmp_path):
    # allennlp/ is an export of the stored ELMo, with what allennlp 2.10.1 computed from it.
    medsyn("export-elmo", STORED / "folder-1/elmo", "--out", tmp_path)
    recorded = STORED / "allennlp"
    assert (tmp_path / "options.json").read_text() == (recorded / "options.json").read_text()
    with h5py.File(recorded / "weights.hdf5") as file:
        names = []
        file.visititems(lambda name, item: names.append(name) if hasattr(item, "shape") else None)
    for name in names:
        found = expected(tmp_path / "weights.hdf5", name)
        np.testing.assert_array_equal(found, expected(recorded / "weights.hdf5", name))

    output = json.loads((recorded / "output.json").read_bytes())
    words, model = output["words"], load_model(STORED / "folder-1/elmo")
    mentions = [
        marked(" ".join([*words[:n], f"«{w}»", *words[n + 1 :]])) for n, w in enumerate(words)
    ]
    for layer, vectors in enumerate(output["layers"]):
        found = model.embed(mentions, View(layer, "avg"))
        np.testing.assert_allclose(found, vectors, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("characters", [261, 262])
@pytest.mark.parametrize("name", ["elmo", "elmo_med2vec_out"])
def test_export_and_import_keep_the_vectors(trained, demo_gold, tmp_path, name, characters):
    medsyn("export-elmo", trained(name) / "model", "--out", tmp_path)
    options = tmp_path / "options.json"
    assert '"n_characters": 262' in options.read_text()
    options.write_text(options.read_text().replace("262", str(characters)))
    model = load_model(trained(name) / "model")
    imported = tiny_model("elmo", "model.cell_dim=99", *naming(tmp_path))
    for view in model.views:
        vectors = model.embed(demo_gold.mentions, view)
        np.testing.assert_array_equal(imported.embed(demo_gold.mentions, view), vectors)


def test_an_encoder_without_a_projection_survives_the_trip(tmp_path):
    model = with_words(tiny_model("elmo", "model.projection_dim=16"), "pain")
    model.export(tmp_path)
    vectors = [
        m.embed([marked("no «pain»")], (2, "avg"))
        for m in (model, tiny_model("elmo", *naming(tmp_path)))
    ]
    np.testing.assert_array_equal(*vectors)


def test_foreign_weights_start_each_sentence_from_one_warmed_up_state(folder, tmp_path):
    model = tiny_model("elmo", *naming(folder, "lm_weights.hdf5"))
    assert all(lstm.start_cell.any() for lstm in model.bilm.lstms)
    model.export(tmp_path)
    models = [model, model, tiny_model("elmo", *naming(tmp_path))]
    first, *others = (each.embed([marked("no «pain»")], (2, "avg")) for each in models)
    assert all((first == other).all() for other in others)


@pytest.mark.parametrize("name", ["elmo", "elmo_med2vec_in"])
def test_imported_weights_are_where_further_training_starts(name, tmp_path):
    files = naming(STORED / "allennlp")
    view = ["layer=2", "pooling=avg"]
    medsyn("evaluate", "model=elmo", *files, *view, *SMALL_DEMO, f"out={tmp_path}/imported")
    before = metrics_in(tmp_path / "imported")["mrr"]
    unmoved = train(name, tmp_path / "unmoved", *files, *view, "model.epochs=0")
    further = train(name, tmp_path / "further", *files, *view, "model.epochs=1")
    assert metrics_in(unmoved)["mrr"] == pytest.approx(before, abs=0.01)
    assert metrics_in(further)["mrr"] != metrics_in(unmoved)["mrr"]


def test_what_the_format_cannot_hold_or_does_not_fit_is_refused(trained, tmp_path):
    assert "cannot hold" in refusal(
        "export-elmo", trained("elmo_med2vec_in") / "model", "--out", tmp_path
    )
    assert "Name an ELMo" in refusal("export-elmo", trained("ngram") / "model", "--out", tmp_path)
    medsyn("export-elmo", trained("elmo") / "model", "--out", tmp_path)
    options, weights = naming(tmp_path)
    for files, cause in [
        ([options], "Set both"),
        ([options, naming(STORED / "allennlp")[1]], "has no char_embed of the size"),
        ([options, f"model.weights={tmp_path}/options.json"], "is not an HDF5 file"),
        ([f"model.options={tmp_path}/weights.hdf5", weights], "is not the options.json"),
    ]:
        assert cause in refusal("evaluate", "model=elmo", *files, f"out={tmp_path}/out")
