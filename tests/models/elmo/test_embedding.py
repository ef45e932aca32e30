import numpy as np
import pytest
import torch

from helpers import marked, tiny_model, with_words
from medsyn.data.records import Mention, Note
from medsyn.models.interface import View


@pytest.fixture
def model():
    return with_words(tiny_model("elmo"), "pain").train()


def record_inputs(module):
    inputs = []
    module.register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0]))
    return inputs


def test_vectors_are_the_same_across_calls_orders_and_batch_sizes(model, demo_gold):
    mentions = demo_gold.mentions
    small_batches = with_words(tiny_model("elmo", "model.batch_tokens=128"), "pain")
    for view in model.views:
        expected = model.embed(mentions, view)
        for found in (
            model.embed(mentions, view),
            model.embed(mentions[::-1], view)[::-1],
            small_batches.embed(mentions, view),
            np.vstack([model.embed([mention], view) for mention in mentions]),
        ):
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)
    assert model.training, "embedding in the middle of training must leave dropout on"


@torch.no_grad()
def test_vectors_equal_a_plain_pass_that_shares_no_work(model):
    mention = marked("the «atrium» and the atrium is «dilated»")
    sentence = ["<S>", *mention.note.text.split(), "</S>"]
    words = torch.cat([model.bilm.word_encoder([word]) for word in sentence])
    layers = [torch.stack([words, words.flip(0)])]
    for skip, lstm in enumerate(model.bilm.lstms):
        outputs, _ = lstm.run_plain(layers[-1], [1] * len(sentence), lstm.start_state)
        layers.append(outputs + skip * layers[-1])
    for view in model.views:
        forward, backward = layers[view.layer]
        covered = torch.cat([forward, backward.flip(0)], dim=1)[[2, 7]]
        expected = covered.mean(dim=0) if view.pooling == "avg" else covered.amax(dim=0)
        np.testing.assert_allclose(model.embed([mention], view)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("layer", "words", "lstm_calls"), [(0, 2, [0, 0]), (1, 6, [1, 0]), (2, 6, [1, 1])]
)
def test_a_layer_costs_no_more_than_it_needs(model, layer, words, lstm_calls):
    encoded = record_inputs(model.bilm.word_encoder.highways)
    lstm_inputs = [record_inputs(lstm) for lstm in model.bilm.lstms]
    model.embed([marked("no «chest pain»"), marked("«pain» no fever")] * 5, View(layer, "avg"))
    assert sum(map(len, encoded)) == words
    assert [len(inputs) for inputs in lstm_inputs] == lstm_calls


def test_a_long_unpunctuated_note_stays_within_the_token_budget(model):
    note = Note("n", "pain" + "".join(f" w{index:04d}" for index in range(8400)))
    mentions = [Mention(note, ((start, start + 11),)) for start in range(5, 50_000, 6)]
    inputs = record_inputs(model.bilm.lstms[1])
    vectors = model.embed(mentions, View(2, "max"))
    assert len(np.unique(vectors, axis=0)) == len(mentions)
    assert max(batch.shape[1] for batch in inputs) <= 4 * model.settings.batch_tokens


def test_blank_lines_and_no_mentions_are_harmless(model):
    view = View(2, "avg")
    spaced, plain = marked("\n\n \n\nno «pain»\n\n\n"), marked("no «pain»")
    np.testing.assert_array_equal(model.embed([spaced], view), model.embed([plain], view))
    assert model.embed([], view).shape == (0, 16)
