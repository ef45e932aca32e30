import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from helpers import TINY_BERT
from medsyn import UserError
from medsyn.models.hybrid.backbone import Backbone

TEXTS = ["gout", "shortness of breath"]


def saved_with(mode, folder):
    words = Transformer(str(TINY_BERT))
    encoder = SentenceTransformer(modules=[words, Pooling(words.get_embedding_dimension(), mode)])
    encoder.save(str(folder), create_model_card=False)
    return encoder


@pytest.mark.parametrize("mode", ["mean", "cls", "max"])
def test_a_backbone_pools_as_its_folder_says_also_after_saving(mode, tmp_path):
    expected = saved_with(mode, tmp_path / "theirs").encode(TEXTS, normalize_embeddings=True)
    Backbone(str(tmp_path / "theirs")).save(tmp_path / "ours")
    for folder in tmp_path.iterdir():
        found = Backbone(str(folder)).vectors([tuple(text.split()) for text in TEXTS])
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_older_config_is_read_and_an_unknown_pooling_refused(tmp_path):
    saved_with("lasttoken", tmp_path)
    with pytest.raises(UserError, match="pools neither"):
        Backbone(str(tmp_path)).vectors([("gout",)])
    older = '{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}'
    (tmp_path / "1_Pooling/config.json").write_text(older)
    assert Backbone(str(tmp_path)).pooling == "cls"
