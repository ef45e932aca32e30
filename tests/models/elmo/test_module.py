import pytest
import torch

from helpers import compose_config, tiny_model, with_words
from medsyn.data.batches import SentenceBatch
from medsyn.jobs.job import build

WORDS = "no chest pain or fever today"


@pytest.fixture
def model():
    return with_words(tiny_model("elmo"), WORDS)


def losses(model, *sentences):
    return model.token_losses(SentenceBatch.of([sentence.split() for sentence in sentences]))


@pytest.mark.parametrize(("preset", "count"), [("small", 13_593_296), ("original", 93_600_848)])
def test_presets_have_the_published_sizes(preset, count):
    with torch.device("meta"):
        model = build(compose_config(f"model/preset={preset}").model, "model")
    assert sum(parameter.numel() for parameter in model.bilm.parameters()) == count
    assert (model.settings.optimizer, model.settings.negatives) == ("adagrad", 8192)


def test_neither_direction_can_see_its_target(model):
    # Only then do the chances of all the words that could fill a place add up to one.
    sentences = [f"no {word} today" for word in model.vocabulary.words]
    forward, backward = losses(model, *sentences).unflatten(1, (len(sentences), 4))
    assert (-forward[:, 1]).exp().sum().item() == pytest.approx(1, abs=1e-5)
    assert (-backward[:, 2]).exp().sum().item() == pytest.approx(1, abs=1e-5)


def test_padding_does_not_change_a_sentences_losses(model):
    torch.testing.assert_close(losses(model, "no pain", WORDS)[:, :3], losses(model, "no pain"))


def test_training_encodes_each_distinct_word_once(model):
    rows = []
    model.bilm.word_encoder.highways.register_forward_hook(lambda *io: rows.append(len(io[2])))
    losses(model.train(), "no pain no pain", "no fever")
    assert sum(rows) == len({"<S>", "</S>", "no", "pain", "fever"})


def test_trimming_the_filler_changes_no_word_vector(model):
    encoder = model.bilm.word_encoder
    untrimmed = torch.tensor([[258, *b"gout", 259] + [260] * 44])
    torch.testing.assert_close(encoder(["gout"]), encoder.encode_characters(untrimmed))
