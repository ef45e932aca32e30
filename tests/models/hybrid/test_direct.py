import shutil

import pytest
import torch

from helpers import TINY_BERT, corpus_of, medsyn, training_notes, write_jsonl
from medsyn.data.cleaning import clean_note
from medsyn.models.hybrid.backbone_copy import copy_backbone
from medsyn.models.hybrid.direct import write_hybrid
from medsyn.models.hybrid.encoder import Encoder
from medsyn.models.hybrid.pair_batches import PairLoader
from medsyn.models.hybrid.plain_text import PlainText
from medsyn.models.hybrid.word_stats import WordStats
from medsyn.models.manifest import checksums
from medsyn.models.store import load_model
from medsyn.support.storage import read_json


@pytest.mark.slow
def test_a_build_trains_a_model_as_good_as_the_train_command_does(demo, tmp_path):
    notes = [clean_note(note) for note in training_notes(demo / "mimic")]
    path = write_jsonl(tmp_path / "notes.jsonl", [{"id": n.id, "text": n.text} for n in notes])
    sizes = ["model.backbone=null", "model.buckets=8192", "model.max_steps=20"]
    medsyn("train", "model=hybrid", "data=files", f"data.notes={path}", *sizes, f"out={tmp_path}/a")
    usual = load_model(tmp_path / "a/model")
    (folder := tmp_path / "b").mkdir()
    write_hybrid(notes, usual.settings, 0, folder)
    direct = load_model(folder)
    torch.testing.assert_close(direct.encoder.usage.state_dict(), usual.encoder.usage.state_dict())
    text = PlainText.sample(corpus_of(tmp_path, *(note.text for note in notes)), 10**7)
    batch = next(PairLoader(text, 5, 2048, seed=1).batches(0))
    untrained = Encoder(WordStats.vocabularies_of(text), 8192, 128).loss(batch, 0.3)
    assert untrained - direct.loss(batch) > 0.95 * (untrained - usual.loss(batch)) > 0.5
    one, other = (read_json(each / "medsyn.json") for each in (folder, tmp_path / "a/model"))
    for kind in ("sha256", "xxh3"):
        assert one.pop(kind).keys() == other.pop(kind).keys()
    assert one == other


def test_a_backbone_is_the_same_from_a_sound_damaged_or_unwritable_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDSYN_CACHE", str(tmp_path / "cache"))
    source = shutil.copytree(TINY_BERT, tmp_path / "source")

    def copied(name):
        copy_backbone(str(source), tmp_path / name)
        return checksums(tmp_path / name)

    expected = copied("converted")
    assert copied("cached") == expected
    [weights] = tmp_path.glob("cache/backbones/*/model/model.safetensors")
    assert not any(each.stat().st_mode & 0o077 for each in (weights, tmp_path / "cache"))
    weights.write_bytes(b"damaged")
    assert copied("repaired") == checksums(weights.parent) == expected

    (source / "1_Pooling").mkdir(exist_ok=True)
    (source / "1_Pooling/config.json").write_text('{"pooling_mode": "max"}')
    assert (changed := copied("changed")) != expected
    monkeypatch.setenv("MEDSYN_CACHE", str(weights / "no folder"))
    assert copied("uncached") == changed
