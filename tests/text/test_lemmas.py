import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsyn.text.lemmas import bag_of, lemma_key, lemma_words


def key(text):
    return lemma_key(lemma_words(text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a-fib", "A Fib"),
        ("arteries", "Artery"),
        ("abscesses", "abscess"),
        ("headaches", "headache"),
        ("ecchymoses", "ecchymosis"),
        ("sinuses", "sinus"),
        ("DTRs", "DTR"),
        ("Crohn's disease", "crohn disease"),
        ("b.i.d.", "BID"),
        ("oedema", "edema"),
        ("aetiology", "etiology"),
        ("anaemia", "anemia"),
        ("diarrhoea", "diarrhea"),
        ("tumours", "tumor"),
        ("Ménière", "meniere"),
    ],
)
def test_respellings_share_a_lemma(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("AIDS", "aid"),
        ("HER2+", "HER2-"),
        ("HER2-", "HER2"),
        ("I&D", "ID"),
        ("r/v", "RV"),
        ("1.5 cm", "15 cm"),
        ("C3-4", "C34"),
        ("toe", "te"),
        ("grade I-II", "grade III"),
        ("año", "ano"),
        ("#NOF", "NOF"),
        ("\u2191BP", "\u2193BP"),
    ],
)
def test_different_terms_do_not(one, other):
    assert key(one) != key(other)


def test_a_bag_ignores_order_fillers_and_numerals():
    assert bag_of("Calculi, Kidney") == bag_of("calculi of the kidneys")
    assert bag_of("type II diabetes") == bag_of("diabetes, type 2")
    assert bag_of("hepatitis A") != bag_of("hepatitis")


@given(st.text(max_size=30))
def test_any_text_has_words_without_spaces(text):
    assert all(word and " " not in word for word in lemma_words(text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("jaw/arm", ("jaw", "arm")),
        ("DM/HTN", ("dm", "htn")),
        ("s/p", ("s/p",)),
        ("2/52", ("2/52",)),
    ],
)
def test_a_slash_parts_whole_words_only(text, words):
    assert lemma_words(text) == words
