import numpy as np
import pytest

from helpers import SMALL_DEMO, marked, medsyn, metrics_in, refusal, train
from medsyn import load_model
from medsyn.models.inference_options import InferenceOptions


def scores(model, view, pool, **reading):
    [scorer] = InferenceOptions(**reading).scorers(model, [view], pool)
    return scorer.score(pool)[:, scorer.columns]


@pytest.mark.parametrize("name", ["elmo", "bert"])
def test_without_the_sentence_only_the_string_counts(name, trained):
    model = load_model(trained(name) / "model")
    pool = [marked("No «chest pain» now"), marked("Her «chest» has «pain»"), marked("«gout»")]
    alone = [marked("«chest pain»"), marked("«chest pain»"), marked("«gout»")]
    view = model.view(2, "avg")
    assert np.abs(scores(model, view, pool) - scores(model, view, alone)).max() > 1e-4
    found = scores(model, view, pool, with_sentence=False)
    np.testing.assert_array_equal(found, scores(model, view, alone))


def test_without_codes_layer_0_of_elmo_in_is_the_word_encoder_alone(trained):
    model = load_model(trained("elmo_med2vec_in") / "model")
    pool = [marked(f"«{word}»", codes=("4280", "78605")) for word in ("CHF", "gout")]
    first, second = model.bilm.word_encoder(["CHF", "gout"]).detach()
    cosine = pytest.approx(float(first @ second / first.norm() / second.norm()), abs=1e-5)
    assert scores(model, model.view(0, "avg"), pool, with_codes=False)[0, 1] == cosine
    assert scores(model, model.view(0, "avg"), pool)[0, 1] != cosine


def test_whitening_is_an_option_for_vector_models(trained, tmp_path):
    options = ["whiten=true", *SMALL_DEMO, f"out={tmp_path}"]
    medsyn("evaluate", f"checkpoint={trained('elmo')}/model", *options)
    assert metrics_in(tmp_path)["mrr"] != metrics_in(trained("elmo"))["mrr"]
    assert "no vectors to whiten" in refusal("evaluate", "model=ngram", *options)


def test_a_model_that_was_saved_without_its_sentence_is_evaluated_so(tmp_path):
    saved = train("bert", tmp_path / "saved", "with_sentence=false", "layer=2", "pooling=avg")

    def mrr(*overrides):
        medsyn(
            "evaluate", f"checkpoint={saved}/model", *SMALL_DEMO, f"out={tmp_path}/o", *overrides
        )
        return metrics_in(tmp_path / "o")["mrr"]

    assert mrr() == metrics_in(saved)["mrr"] != mrr("with_sentence=true")
