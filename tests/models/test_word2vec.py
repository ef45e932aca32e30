import re

import numpy as np
import pytest
from gensim.models import Word2Vec

from helpers import corpus_of, marked, tiny_model
from medsyn.models.interface import View
from medsyn.models.word2vec import tokens_kept
from medsyn.support.errors import UserError


def fitted(corpus, *overrides, seed=0):
    model = tiny_model("word2vec", *overrides)
    model.fit(corpus, seed)
    return model


def embed(model, *texts, pooling="avg"):
    return model.embed([marked(f"«{text}»") for text in texts], View(0, pooling))


@pytest.fixture
def corpus(tmp_path):
    lung = [f"oxygen eased the {word} when breathing" for word in ("SOB", "dyspnea")]
    return corpus_of(tmp_path, *[*lung, "colchicine for gout in a toe"] * 300)


def test_words_in_the_same_contexts_end_up_closest(corpus):
    vectors = embed(fitted(corpus, "model.epochs=20"), "sob", "Dyspnea", "gout")
    sob, dyspnea, gout = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert sob @ dyspnea > sob @ gout + 0.1


def test_known_words_are_pooled_and_unknown_ones_skipped(corpus):
    model = fitted(corpus)
    words = embed(model, "gout", "toe")
    np.testing.assert_allclose(embed(model, "gout zzz toe")[0], words.mean(axis=0), atol=1e-7)
    np.testing.assert_array_equal(embed(model, "gout toe", pooling="max")[0], words.max(axis=0))
    assert not embed(model, "zzz").any()


def test_the_seed_fixes_the_vectors(corpus):
    first, again, other = (embed(fitted(corpus, seed=seed), "gout") for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()


def test_too_little_text_names_the_setting(tmp_path):
    with pytest.raises(UserError, match=r"lower model\.min_count"):
        fitted(corpus_of(tmp_path, "all different words"), "model.min_count=5")


def test_a_training_that_was_cut_short_goes_on_from_its_last_epoch(corpus, tmp_path, monkeypatch):
    whole, epochs, train = fitted(corpus), [], Word2Vec.train

    def count_and_stop_once(*arguments, **named):
        epochs.append(1)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return train(*arguments, **named)

    def attempt():
        model = tiny_model("word2vec")
        model.checkpoints = tmp_path / "checkpoints"
        model.fit(corpus, 0)
        return model

    monkeypatch.setattr(Word2Vec, "train", count_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        attempt()
    np.testing.assert_array_equal(embed(attempt(), "gout"), embed(whole, "gout"))
    assert len(epochs) == 6


@pytest.mark.parametrize("threshold", [1e-2, 1e-3, 1e-5])
def test_the_tokens_kept_are_those_that_gensim_expects(threshold):
    counts = {f"word{rank}": 50_000 // rank for rank in range(1, 2000)}
    trainer = Word2Vec(min_count=1, vector_size=2)
    trainer.build_vocab_from_freq(counts, keep_raw_vocab=True)
    expected = trainer.prepare_vocab(sample=threshold, dry_run=True)["downsample_total"]
    assert tokens_kept(list(counts.values()), threshold) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("most", [2000, 4000, 10**6])
def test_max_tokens_bounds_the_tokens_that_are_trained_on(most, corpus, caplog):
    caplog.set_level("INFO", "gensim")
    bounded = fitted(corpus, f"model.max_tokens={most}", "model.epochs=10")
    read = sum(map(int, re.findall(r"EPOCH 0: .*\((\d+) effective words", caplog.text)))
    if most < 10**6:
        assert 0.8 * most < read < 1.1 * most
    else:
        assert (embed(bounded, "gout") == embed(fitted(corpus, "model.epochs=10"), "gout")).all()
