import pytest

from helpers import marked, tiny_model


def score(query, candidate, *overrides):
    model = tiny_model("ngram", *overrides)
    scorer = model.scorer(model.view(), [marked(f"«{candidate}»")])
    return scorer.score([marked(f"«{query}»")]).item()


def test_the_score_is_the_share_of_the_querys_grams():
    # ^go gou out ut$, against ^go gou out uty ty$
    assert score("gout", "gouty") == pytest.approx(3 / 4)
    assert score("gouty", "gout") == pytest.approx(3 / 5)


def test_grams_stay_within_words():
    assert score("rib fracture", "fracture rib") == 1


def test_a_short_word_is_one_gram():
    assert score("a", "a b", "model.n=4") == 1
    assert score("a", "ab", "model.n=4") == 0


def test_case_is_a_setting():
    assert score("MS", "ms") == 1
    assert score("MS", "ms", "model.lowercase=false") == 0
