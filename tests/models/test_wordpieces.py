import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, normalizers
from tokenizers.implementations import BertWordPieceTokenizer

from medsyn.models.quick.wordpieces import tokenizer_for

LATIN = "heart hear he Heart fail ##ure ##t ##art ##e ##é e é É ss ß"
OTHERS = '##\u03c3 ##ς λ 心 # [ ] - " \\ 2 ##2'
PIECES = ["[PAD]", *LATIN.split(), *OTHERS.split(), "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PARTS = [*PIECES, "ure", "t", "Σ", "İ", "\u0301", "\u200b", "\0", "\n", " ", "  "]
TEXTS = st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8"), max_size=8).map("".join)


def whole_tokenizer(lowercase=True):
    numbers = {piece: at for at, piece in enumerate(PIECES)}
    return Tokenizer.from_str(BertWordPieceTokenizer(numbers, lowercase=lowercase).to_str())


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(TEXTS, max_size=3), st.booleans())
def test_the_small_tokeniser_gives_the_pieces_that_the_whole_one_does(texts, lowercase):
    whole = whole_tokenizer(lowercase)
    small = tokenizer_for(texts, whole.to_str().encode())
    assert [small.encode(text).ids for text in texts] == [whole.encode(text).ids for text in texts]


def test_it_lacks_the_pieces_that_the_texts_do():
    small = tokenizer_for(["Heart failure"], whole_tokenizer().to_str().encode())
    assert small.encode("Heart failure").tokens == ["[CLS]", "heart", "fail", "##ure", "[SEP]"]
    assert small.token_to_id("ss") is None


@pytest.mark.parametrize("has_added_token", [True, False])
def test_an_unusual_tokeniser_is_left_whole(has_added_token):
    whole = whole_tokenizer()
    if has_added_token:
        whole.add_tokens(["covid"])
    else:
        whole.normalizer = normalizers.NFKC()
    assert tokenizer_for(["covid"], whole.to_str().encode()) is None
