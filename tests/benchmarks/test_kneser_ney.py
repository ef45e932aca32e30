import numpy as np
import pytest
from kneser_ney import KneserNeyBigram


def test_a_probability_worked_out_by_hand():
    model = KneserNeyBigram([[0, 1, 2], [0, 1, 1], [0, 2]], vocabulary_size=4, discount=0.5)
    # Of the 4 kinds of bigram, 2 end in word 1 and 2 in word 2. Word 0 precedes 1, 1 and 2.
    continuation = (2 - 0.5 + 2 * 0.5 / 4) / 4
    assert model.probability(0, 1) == pytest.approx((2 - 0.5 + 2 * 0.5 * continuation) / 3)


@pytest.mark.parametrize("previous", [1, 30, 0], ids=["common", "rare", "unseen"])
def test_probabilities_add_up_to_one(previous):
    sentences = np.random.default_rng(0).zipf(1.4, (300, 10)).clip(max=299).tolist()
    model = KneserNeyBigram(sentences, vocabulary_size=300)
    assert sum(model.probability(previous, word) for word in range(300)) == pytest.approx(1)


def test_a_vocabulary_without_rare_pairs_still_gives_probabilities():
    model = KneserNeyBigram([[0, 1, 0]] * 9, vocabulary_size=2)
    assert model.probability(0, 0) + model.probability(0, 1) == pytest.approx(1)
