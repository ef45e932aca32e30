import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from helpers import TINY_BERT, marked, tiny_model
from medsyn import UserError, load_model
from medsyn.models.store import save_model

STRINGS = ["shortness of breath", "SOB", "Dyspnoea on exertion", "left atrium", "a-fib"]


def scores(model):
    pool = [marked(f"Has «{text}» today.", f"n{n}") for n, text in enumerate(STRINGS)]
    scorer = model.scorer(model.view(), pool)
    return scorer.score(pool)[:, scorer.columns]


def by_the_library(source):
    encoder = SentenceTransformer(str(source), device="cpu")
    return encoder.similarity(*[encoder.encode(STRINGS)] * 2).numpy()


def saved_encoder(folder, **options):
    network = Transformer(str(TINY_BERT))
    pooling = Pooling(network.get_embedding_dimension(), "max")
    SentenceTransformer(modules=[network, pooling], **options).save(str(folder))
    return tiny_model("sentence_transformer", f"model.pretrained={folder}")


def test_its_own_pooling_and_prompt_hold_after_saving(tmp_path):
    prompts = {"prompts": {"query": "q: "}, "default_prompt_name": "query"}
    save_model(saved_encoder(tmp_path / "encoder", **prompts), tmp_path / "model")
    expected = by_the_library(tmp_path / "encoder")
    np.testing.assert_allclose(scores(load_model(tmp_path / "model")), expected, atol=1e-5)
    assert np.abs(expected - by_the_library(TINY_BERT)).max() > 0.01


def test_another_similarity_is_refused(tmp_path):
    with pytest.raises(UserError, match="compares by dot"):
        scores(saved_encoder(tmp_path, similarity_fn_name="dot"))


@pytest.mark.usefixtures("corpora")  # where those are, the hub is too
@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"])
def test_a_hub_model_scores_as_in_the_library_and_names_its_revision(name):
    model = tiny_model("sentence_transformer", f"model.pretrained={name}")
    np.testing.assert_allclose(scores(model), by_the_library(name), atol=1e-4)
    assert len(bytes.fromhex(model.origin())) == 20
