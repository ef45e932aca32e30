import math

import pytest
import torch

from helpers import tiny_model
from medsyn.data.records import Admission
from medsyn.models.med2vec.admission_batches import AdmissionBatch

CODES = ["4280", "4281", "E8497", "V10"]
VISITS = [
    Admission("1", "p", ("4280", "V10"), age=60, sex="F"),
    Admission("2", "p", ("4281",), age=61, sex="F"),
    Admission("3", "p", ("4280", "E8497", "V10"), age=70, sex="F"),
    Admission("4", "q", ("4281", "V10"), sex="M"),
]


def built(*overrides, labels=CODES):
    model = tiny_model("med2vec", *overrides)
    model.build({"codes": CODES, "labels": labels})
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model


def batch(visits):
    return AdmissionBatch(visits, torch.tensor([ord(visit.patient) for visit in visits]))


@torch.no_grad()
def test_the_loss_equals_the_papers_formulas_written_as_loops():
    category = {"4280": "428", "4281": "428", "E8497": "E849", "V10": "V10"}
    labels = ["428", "E849", "V10"]
    options = ["window=2", "demographics=true", "group_labels=icd9", "l2=0.001"]
    model = built(*(f"model.{option}" for option in options), labels=labels)
    net = model.network
    weight = dict(zip(CODES, net.code_weight, strict=True))

    def visit_term(source, target):
        from_codes = (sum(weight[code] for code in source.codes) + net.code_bias).relu()
        person = torch.tensor([(source.age or 0) / 100, source.sex == "F", source.sex == "M"])
        chances = net.output(net.visit(torch.cat([from_codes, person])).relu()).softmax(0)
        present = {category[code] for code in target.codes}
        return -sum(
            math.log(chance if label in present else 1 - chance)
            for label, chance in zip(labels, chances.tolist(), strict=True)
        )

    def code_term(code, other):
        scores = {each: math.exp(weight[code].relu() @ weight[each].relu()) for each in CODES}
        return -math.log(scores[other] / sum(scores.values()))

    def both_ways(i, j):
        return visit_term(VISITS[i], VISITS[j]) + visit_term(VISITS[j], VISITS[i])

    pairs = [
        code_term(a, b) for visit in VISITS for a in visit.codes for b in visit.codes if a != b
    ]
    visit_loss = (both_ways(0, 1) + both_ways(1, 2)) / 2 + both_ways(0, 2)
    expected = visit_loss + sum(pairs) / len(pairs) + 0.001 * float((net.code_weight**2).sum())
    assert float(model.loss(batch(VISITS))) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "visits", [VISITS, VISITS[1:2], VISITS[2:]], ids=["all", "no code pair", "no neighbour"]
)
def test_loss_and_gradients_stay_finite_with_dot_products_over_1000(visits):
    model = built("model.window=5")
    with torch.no_grad():
        model.network.code_weight.abs_().mul_(100)
    vectors = model.code_vectors(CODES)
    assert (vectors @ vectors.T).min() > 1000
    loss = model.loss(batch(visits))
    loss.backward()
    assert loss.isfinite()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
