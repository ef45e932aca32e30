"""Our BiLM against outputs that the reference implementation computed from the same weights."""

import json

import h5py
import numpy as np
import pytest
import torch

from medsyn.data.batches import SentenceBatch
from medsyn.models.elmo.reference import read_reference_bilm

TOLERANCE = 1e-5


@pytest.fixture(scope="module")
def folder(corpora):
    return corpora / "elmo-reference"


@pytest.fixture(scope="module")
def bilm(folder):
    return read_reference_bilm(folder / "options.json", folder / "lm_weights.hdf5")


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
    state = bilm.zero_state(len(streams))
    for step, sentences in enumerate(zip(*streams, strict=True)):
        batch = SentenceBatch.of([sentence.split() for sentence in sentences])
        words = bilm.word_encoder(batch.words)[batch.tokens]
        layers, state = bilm(words, batch.lengths, state=state)
        for stream, length in enumerate(batch.lengths):
            directions = expected(folder / f"lm_embeddings_{stream}.hdf5", str(step))
            np.testing.assert_allclose(
                layers[2][stream, 1 : length - 1], np.hstack(directions), rtol=0, atol=TOLERANCE
            )
