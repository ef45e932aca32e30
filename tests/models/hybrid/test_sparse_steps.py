import numpy as np
import pytest
import torch

from helpers import corpus_of
from medsyn.models.hybrid.encoder import Encoder
from medsyn.models.hybrid.pair_batches import PairLoader
from medsyn.models.hybrid.plain_text import PlainText
from medsyn.models.hybrid.sparse_steps import SparseSteps
from medsyn.models.hybrid.word_stats import WordStats

GLOSSED = ["Heart failure (HF) is new.", "Has dyspnea (shortness of breath).", "Pain (ache) now."]


@pytest.mark.parametrize("glossed", [[], GLOSSED])
@pytest.mark.parametrize("in_bfloat16", [False, True])
def test_a_step_moves_each_row_against_the_gradient_of_the_loss(glossed, in_bfloat16, tmp_path):
    random = np.random.default_rng(0)
    notes = [" ".join(f"w{n}" for n in random.integers(3000, size=12)) for _ in range(100)]
    text = PlainText.sample(corpus_of(tmp_path, *notes, *glossed), 10**6)
    torch.manual_seed(0)
    encoder = Encoder(WordStats.vocabularies_of(text), buckets=4096, dim=16)
    encoder.usage.count(text)
    loader = PairLoader(text, window=2, batch_pairs=600, seed=0)  # in two blocks
    assert bool(loader.bracketed) == bool(glossed)
    encoder.loss(next(loader.batches(0)), 0.3).backward()
    before = [each.detach().clone() for each in encoder.parameters()]

    steps = SparseSteps(encoder, text.words, loader.bracketed, 0.3)
    steps.in_bfloat16 = in_bfloat16
    steps.step(next(loader.numbered(0)), rate=0.01)
    for old, new in zip(before, encoder.parameters(), strict=True):
        moves, is_used = (old - new).detach(), new.grad.norm(dim=1) > 0
        assert not moves[~is_used].any()
        cosines = torch.cosine_similarity(moves[is_used], new.grad[is_used])
        assert cosines.quantile(0.01) > (0.99 if in_bfloat16 else 0.9999)
        assert 0.009 < moves[is_used].square().mean().sqrt() < 0.02  # more for a repeated pair
