import json
import math
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

from helpers import (
    SMALL_DEMO,
    TINY_BERT,
    medsyn,
    metrics_in,
    refusal,
    train,
    training,
    write_files,
    write_jsonl,
)
from medsyn import load_model
from medsyn.models.contrastive.batches import NameLoader
from medsyn.models.contrastive.loss import Pairs
from medsyn.models.hybrid.backbone import Backbone


def by_triplets(vectors, concepts):
    """The loss as its papers write it: mine every triplet, then sum over each anchor's pairs."""
    units = torch.nn.functional.normalize(vectors).double()
    distances, cosines, total = torch.cdist(units, units), units @ units.T, 0.0
    for a, own in enumerate(concepts):
        hard = [
            (p, n)
            for p, first in enumerate(concepts)
            for n, second in enumerate(concepts)
            if p != a and first == own != second and distances[a, n] - distances[a, p] <= 0.2
        ]
        pulled = sum(math.exp(-2 * (cosines[a, p] - 0.5)) for p in {p for p, _ in hard})
        pushed = sum(math.exp(50 * (cosines[a, n] - 0.5)) for n in {n for _, n in hard})
        total += math.log1p(pulled) / 2 + math.log1p(pushed) / 50
    return total / len(concepts)


@pytest.mark.parametrize("seed", range(5))
def test_the_loss_is_that_of_the_mined_triplets(seed):
    torch.manual_seed(seed)
    concepts = torch.tensor([0, 0, 0, 1, 1, 2, 2, 3, 3, 4])
    vectors = torch.randn(5, 4)[concepts] + 0.6 * torch.randn(10, 4)
    expected = by_triplets(vectors, concepts.tolist())
    assert Pairs.of(vectors, concepts, torch.arange(10)).multi_similarity().item() == pytest.approx(
        expected, rel=1e-4
    )


def test_concepts_that_share_an_abbreviation_do_not_push_it_away():
    vectors = torch.tensor([[1.0, 0], [0, 1], [1, 0], [0, 1]])
    concepts = torch.tensor([0, 0, 1, 1])
    pairs = Pairs.of(vectors, concepts, torch.tensor([0, 1, 0, 2]))
    assert pairs.negative.nonzero().tolist() == [[1, 3], [3, 1]]
    assert pairs.info_nce(1.0).item() == pytest.approx(math.log(1 + math.e) / 2)


@given(st.lists(st.integers(2, 12), min_size=1, max_size=20), st.integers(2, 9), st.integers(0, 9))
def test_an_epoch_has_every_name_and_resumes_anywhere(sizes, batch_pairs, start):
    synsets = [[f"{concept}/{n}" for n in range(size)] for concept, size in enumerate(sizes)]
    loader = NameLoader(synsets, batch_pairs, seed=0)
    batches = list(loader.batches(epoch=1))
    assert len(batches) == len(loader)
    assert list(loader.batches(1, start, 2)) == batches[start::2]
    seen = Counter(pair for batch in batches for pair in zip(*batch[::-1], strict=True))
    assert set(seen) == {(concept, name) for concept, own in enumerate(synsets) for name in own}
    assert all(a != b for each in batches for a, b in zip(*[iter(each.names)] * 2, strict=True))


@pytest.mark.slow
def test_synonyms_come_together_and_the_row_says_supervised(tmp_path):
    def gap(out):
        vectors = load_model(out / "model").embed(["fever", "pyrexia", "emesis", "syncope"])
        return vectors[0] @ vectors[1] - (vectors[2:] @ vectors[0]).max()

    before = train("contrastive", tmp_path / "before", "model.epochs=0")
    after = train("contrastive", tmp_path / "after", "model.epochs=60", "data.tune=null")
    assert gap(after) > gap(before) + 0.1
    assert metrics_in(before)["supervised"]
    title = json.loads((before / "job.json").read_bytes())["title"]
    assert title == "encoder fine-tuned on vocabularies, supervised"


def test_its_encoder_serves_as_a_backbone_and_opens_in_sentence_transformers(trained, tmp_path):
    folder = trained("contrastive") / "model"
    own = load_model(folder).embed(["chest pain", "gout"])
    theirs = SentenceTransformer(str(folder / "encoder")).encode(
        ["chest pain", "gout"], normalize_embeddings=True
    )
    np.testing.assert_allclose(own, theirs, atol=1e-5)
    backbone = Backbone(str(folder / "encoder"))
    np.testing.assert_allclose(backbone.vectors([("chest", "pain"), ("gout",)]), own, atol=1e-5)
    last = next(folder.parent.glob("training/*/checkpoints/best.ckpt"))
    medsyn("evaluate", f"checkpoint={last}", *SMALL_DEMO, f"out={tmp_path}")
    assert metrics_in(tmp_path)["mrr"] == metrics_in(folder.parent)["mrr"]


@pytest.mark.slow
def test_an_encoder_keeps_its_pooling_and_a_later_training_its_supervision(tmp_path):
    source = shutil.copytree(TINY_BERT, tmp_path / "encoder")
    write_files(source, {"1_Pooling/config.json": '{"pooling_mode": "cls"}'})
    first = train("contrastive", tmp_path / "a", f"model.pretrained={source}", "model.epochs=1")
    theirs = SentenceTransformer(str(first / "model/encoder"))
    np.testing.assert_allclose(
        load_model(first / "model").embed(["chest pain"]),
        theirs.encode(["chest pain"], normalize_embeddings=True),
        atol=1e-5,
    )
    further = [f"start_from={first}/model", "model.epochs=1"]
    text = "Has chest pain (CP). Has heart failure (HF)."
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"id": "1", "text": text}])
    own = ["model.pairs.vocabularies=[none]", "model.pairs.definitions=true", f"data.notes={notes}"]
    assert metrics_in(train("contrastive", tmp_path / "b", *further, *own))["supervised"]
    withheld = training("contrastive", tmp_path / "c", *further, "model.pairs.withhold=true")
    assert "may have learned" in refusal(*withheld)
