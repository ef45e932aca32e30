import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.models.hybrid.backbone import Backbone
from medsyn.models.manifest import checksums, copy_model_files
from medsyn.models.postprocessing import Postprocessed
from medsyn.models.quick.ahead import BulkPhrases
from medsyn.models.quick.bert import QuickBert
from medsyn.models.quick.bulk import BulkBert
from medsyn.models.quick.int8 import has_quick_int8
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.models.store import load_model, model_fingerprint, save_model
from medsyn.support.sidecar import Sidecar
from medsyn.support.storage import read_json, write_json

PHRASES = [("heart", "failure"), ("dyspnea",), (), ("the", "zzyzx", "the"), ("ménière",) * 90]


def test_numpy_gives_the_vectors_that_torch_does(trained):
    folder = trained("hybrid") / "model"
    quick, usual = (
        each.embed_phrases(PHRASES) for each in (QuickPhrases.open(folder), load_model(folder))
    )
    np.testing.assert_allclose(quick.usage, usual.usage, atol=1e-5)
    np.testing.assert_allclose(quick.meaning, usual.meaning, atol=1e-5)


def test_so_it_does_for_minilm(corpora, tmp_path, monkeypatch):
    (backbone := Backbone("sentence-transformers/all-MiniLM-L6-v2")).save(tmp_path)
    quick = QuickBert.open(tmp_path)(list(map(" ".join, PHRASES)))
    np.testing.assert_allclose(quick, backbone.vectors(PHRASES), atol=1e-5)
    texts = [*map(" ".join, PHRASES), *(f"grade {n} murmur" for n in range(200))]  # two batches
    expected = QuickBert.open(tmp_path)(texts)
    np.testing.assert_allclose(BulkBert(tmp_path, may_round=False)(texts), expected, atol=1e-5)
    bert = BulkBert(tmp_path)
    assert bert.is_in_bytes == has_quick_int8()
    vectors = bert(texts, threads=1)
    np.testing.assert_allclose(bert(texts[::-1], threads=2)[::-1], vectors, atol=5e-3)
    monkeypatch.setattr("medsyn.models.quick.int8._largest_weight", lambda: 63)  # as without VNNI
    for rounded in (vectors, BulkBert(tmp_path)(texts)):
        assert (cosines := (rounded * expected).sum(axis=1)).mean() > 0.995
        assert cosines.min() > 0.98


def test_a_bert_that_bytes_would_change_much_stays_in_floats(trained, tmp_path):
    folder = shutil.copytree(trained("hybrid") / "model/backbone", tmp_path / "bert")
    assert BulkBert(folder).is_in_bytes == has_quick_int8()
    weights, random = load_file(path := folder / "model.safetensors"), np.random.default_rng(0)
    for name, weight in weights.items():
        if name.endswith("output.dense.weight"):  # the norm after it takes the common part off
            weight[:] = 10 * random.normal(size=weight.shape) + 1000
    save_file(weights, path)
    assert not BulkBert(folder).is_in_bytes


def test_a_build_gives_a_phrase_the_vectors_that_a_query_does(trained, tmp_path):
    def in_a_build():
        bulk = BulkPhrases.open(folder)
        bulk.work_with(Sidecar(is_wanted=False), tmp_path, threads=1)
        bulk.expect(PHRASES[:0:-1] * 2)  # all but the first
        return bulk.embed_phrases(PHRASES)

    folder = trained("hybrid") / "model"
    one, other = in_a_build(), QuickPhrases.open(folder).embed_phrases(PHRASES)
    np.testing.assert_allclose(one.usage, other.usage, atol=1e-6)
    np.testing.assert_allclose(one.meaning, other.meaning, atol=0.02)

    [kept] = tmp_path.glob("*/*.npy")
    np.save(kept, -np.load(kept))
    np.testing.assert_array_equal(in_a_build().meaning[1:], -one.meaning[1:])
    kept.write_bytes(kept.read_bytes()[:-9])
    np.testing.assert_array_equal(in_a_build().meaning, one.meaning)


@pytest.mark.parametrize("name", ["ngram", "hybrid"])
def test_another_model_or_a_damaged_one_is_left_to_the_usual_loader(name, trained, tmp_path):
    folder = shutil.copytree(trained(name) / "model", tmp_path / "model")
    for weights in folder.glob("*.safetensors"):
        weights.write_bytes(weights.read_bytes()[:-1] + b"?")
    assert QuickPhrases.open(folder) is None


def test_a_folder_without_the_quick_checksums_is_checked_by_the_others(trained, tmp_path):
    folder = shutil.copytree(trained("hybrid") / "model", tmp_path / "model")
    manifest, before = read_json(folder / "medsyn.json"), model_fingerprint(folder)
    del manifest["xxh3"]
    write_json(folder / "medsyn.json", manifest)
    assert model_fingerprint(folder) == before
    assert QuickPhrases.open(folder)
    (weights := folder / "weights.safetensors").write_bytes(weights.read_bytes()[:-1] + b"?")
    assert QuickPhrases.open(folder) is None


def test_a_query_gives_a_centred_hybrid_the_vectors_that_a_build_does(trained, tmp_path):
    texts = ["heart failure", "dyspnea", "rib fracture"]
    terms, hybrid = list(map(TermInput, texts)), load_model(trained("hybrid") / "model")
    centred = Postprocessed.fit(hybrid, "centre", [term.as_mention() for term in terms])
    save_model(centred, tmp_path)
    assert BulkPhrases.open(tmp_path) is None
    in_query = TermEncoder.open(tmp_path, texts)(terms)
    np.testing.assert_allclose(in_query, TermEncoder(centred, texts)(terms), atol=1e-5)


def test_a_model_is_copied_with_a_backbone_that_is_a_link(trained, tmp_path):
    source = trained("hybrid") / "model"
    given = shutil.copytree(source, tmp_path / "given", ignore=shutil.ignore_patterns("backbone"))
    (given / "backbone").symlink_to(source / "backbone")
    copy_model_files(given, tmp_path / "copy", may_link=False)
    assert "backbone/config.json" in (copied := checksums(tmp_path / "copy"))
    assert copied == checksums(source)


@pytest.mark.parametrize("end", [slice(0), slice(50), slice(-4)])
def test_a_query_notices_weights_that_are_cut_short(end, trained, tmp_path):
    folder = shutil.copytree(trained("hybrid") / "model", tmp_path / "model")
    assert QuickPhrases.open(folder)
    (weights := folder / "weights.safetensors").write_bytes(weights.read_bytes()[end])
    assert QuickPhrases.open(folder) is None
