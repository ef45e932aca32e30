import csv

import numpy as np
import pytest

from helpers import SMALL_DEMO, corpus_of, medsyn, metrics_in, refusal, train, training
from medsyn import load_model, load_results
from medsyn.models.api import check_model
from medsyn.models.postprocessing import Affine, sample_phrases


def whitening(vectors):
    return Affine.fit(vectors, "whiten").apply


def test_whitening_centres_and_decorrelates_whatever_the_order_and_repeats():
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(4000, 3)) @ [[3, 1, 0], [0, 2, 1], [0, 0, 1]] + 9).astype("float32")
    white = whitening(vectors)(vectors)
    np.testing.assert_allclose(white.T @ white / len(white), np.eye(3), atol=0.03)
    padded = np.vstack([vectors[::-1], vectors[:500], np.zeros((9, 3), "float32")])
    np.testing.assert_allclose(whitening(padded)(vectors), white)
    assert not whitening(padded)(padded[-1:]).any()


def test_whitening_a_small_pool_keeps_neighbours_close():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(10, 100))
    vectors = np.vstack([centres, centres + 0.1 * rng.normal(size=centres.shape)]).astype("float32")
    white = whitening(vectors)(vectors)
    white /= np.linalg.norm(white, axis=1, keepdims=True)
    assert (white[:10] * white[10:]).sum(axis=1).min() > 0.5


def test_phrases_are_short_runs_of_words_in_their_sentences(tmp_path):
    corpus = corpus_of(tmp_path, "No chest pain, 12 days on.", "x" * 3000, "1 2 3")
    phrases = sample_phrases(corpus)
    assert len(phrases) == 6
    assert {phrase.note.text for phrase in phrases} == {"No chest pain , 12 days on ."}
    allowed = {"No", "chest", "pain", "days", "on", "No chest", "chest pain", "days on"}
    assert {phrase.text for phrase in phrases} <= {*allowed, "No chest pain"}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("postprocessed")
    medsyn(*training("elmo", out, "postprocess=none,centre,whiten", "layer=0", "pooling=avg"), "-m")
    return out


@pytest.mark.slow
class TestASweep:
    def test_it_trains_once_and_each_folder_embeds_as_it_was_scored(self, sweep):
        assert len(list(sweep.glob("training/elmo-*"))) == 1
        results = load_results(sweep)
        assert results["title"].tolist() == ["ELMo", "ELMo, centred", "ELMo, whitened"]
        assert results["mrr"].nunique() == 3
        plain, centred, white = (load_model(sweep / f"{job}/model") for job in range(3))
        shifts = plain.embed(["gout", "chest pain"]) - centred.embed(["gout", "chest pain"])
        assert np.abs(shifts).max() > 0.01
        np.testing.assert_allclose(shifts[0], shifts[1], atol=1e-5)
        check_model(white)

    def test_evaluation_keeps_drops_or_fits_it_as_training_did(self, sweep, tmp_path):
        for saved, asked, expected in [(2, "null", 2), (2, "none", 0), (0, "whiten", 2)]:
            settings = [f"checkpoint={sweep}/{saved}/model", f"postprocess={asked}", *SMALL_DEMO]
            medsyn("evaluate", *settings, f"out={tmp_path}")
            assert metrics_in(tmp_path)["mrr"] == metrics_in(sweep / str(expected))["mrr"]
        tested = []
        for out in (tmp_path, sweep):
            medsyn("report", out)
            rows = csv.DictReader((out / "report/table2.csv").read_text("utf-8-sig").splitlines())
            tested += [row["MRR"] for row in rows if row["System"] == "ELMo, whitened"]
        assert tested[0] == tested[1]

    def test_it_is_fitted_on_the_notes_and_not_on_the_split(self, sweep, tmp_path):
        settings = [f"checkpoint={sweep}/0/model", "postprocess=whiten", f"out={tmp_path}"]
        assert "Set data.notes" in refusal("evaluate", *settings, *SMALL_DEMO, "data.notes=null")

    def test_further_training_starts_from_the_plain_weights(self, sweep, tmp_path):
        further = train("elmo", tmp_path, f"start_from={sweep}/2/model", "model.epochs=0")
        vectors = (load_model(out / "model") for out in (further, sweep / "0"))
        np.testing.assert_array_equal(*(m.embed(["gout"], m.view(0, "avg")) for m in vectors))


@pytest.mark.parametrize("name", ["ngram", "hybrid"])
def test_a_model_that_does_not_rank_by_its_vectors_is_refused(name, tmp_path):
    assert "no vectors to centre" in refusal(*training(name, tmp_path, "postprocess=centre"))
