import math

import pytest
import torch

from medsyn.models.elmo.softmax import SampledSoftmax, draw_negatives

WORDS = 50


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def chance(word):
    return math.log((word + 2) / (word + 1)) / math.log(WORDS + 1)


@torch.no_grad()
def test_the_sampled_loss_equals_the_formula():
    softmax, hidden = SampledSoftmax(WORDS, dim=4, negatives=3), torch.randn(2, 4)
    softmax.bias.normal_()
    targets, negatives, draws = [7, 40], [0, 7, 12], 5

    def logit(row, word):
        raw = float(hidden[row] @ softmax.weight[word] + softmax.bias[word])
        return raw - math.log(1 - (1 - chance(word)) ** draws)

    # As a set, so that a negative equal to the target counts once.
    expected = [
        math.log(sum(math.exp(logit(row, word)) for word in {target, *negatives}))
        - logit(row, target)
        for row, target in enumerate(targets)
    ]
    found = softmax.sampled_loss(hidden, torch.tensor(targets), torch.tensor(negatives), draws)
    assert found.tolist() == pytest.approx(expected, abs=1e-5)
    with torch.autocast("cpu", torch.bfloat16):
        found = softmax.sampled_loss(hidden, torch.tensor(targets), torch.tensor(negatives), draws)
    assert found.tolist() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("negatives", [[0, 7, 12], [7]])
def test_the_sampled_loss_has_the_gradient_of_its_value(negatives):
    softmax = SampledSoftmax(WORDS, dim=4, negatives=len(negatives)).double()
    hidden = torch.randn(3, 4, dtype=torch.float64, requires_grad=True)

    def loss(hidden, *parameters):
        return softmax.sampled_loss(hidden, torch.tensor([7, 40, 7]), torch.tensor(negatives), 5)

    assert torch.autograd.gradcheck(loss, (hidden, *softmax.parameters()))


def test_negatives_are_log_uniform():
    firsts = torch.cat([draw_negatives(1, WORDS)[0] for _ in range(3000)])
    shares = torch.bincount(firsts, minlength=WORDS) / len(firsts)
    assert shares.tolist() == pytest.approx([chance(word) for word in range(WORDS)], abs=0.02)


@pytest.mark.parametrize("count", [10, WORDS - 1])
def test_negatives_are_distinct_and_their_draws_counted(count):
    negatives, draws = draw_negatives(count, WORDS)
    assert len(set(negatives.tolist())) == len(negatives) == count <= draws
    assert negatives.max() < WORDS


@pytest.mark.parametrize(
    ("negatives", "training"), [(WORDS, True), (8192, True), (3, False)], ids=str
)
def test_the_full_softmax_serves_small_vocabularies_and_evaluation(negatives, training):
    softmax = SampledSoftmax(WORDS, dim=4, negatives=negatives).train(training)
    hidden, targets = torch.randn(1, 4).expand(WORDS, 4), torch.arange(WORDS)
    expected = -(hidden[0] @ softmax.weight.T + softmax.bias).log_softmax(dim=0)
    torch.testing.assert_close(softmax(hidden, targets), expected)
