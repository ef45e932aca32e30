import random

import pytest

from medsyn.data.records import Note
from medsyn.lexicon.terms.mining import mine_terms


def mined(*sentences, min_notes=3, max_terms=100):
    notes = [Note(f"n{copy}", " ".join(sentences) + f" {copy}.") for copy in range(3)]
    return mine_terms(notes, min_notes, max_terms)


@pytest.mark.parametrize(
    ("sentence", "term"),
    [
        ("Has shortness of breath.", "shortness of breath"),
        ("Dyspnea on exertion is new.", "dyspnea on exertion"),
        ("Known type 2 diabetes.", "type 2 diabetes"),
        ("Had Crohn\u2019s disease.", "crohn's disease"),
        ("Has Me\u0301nie\u0300re.", "ménière"),
        ("It is HER2+.", "her2+"),
        ("Fell, with a #NOF.", "#nof"),
        ("In a-fib.", "a-fib"),
        ("Cocaine-induced seizures.", "cocaine"),
        ("Has severe AS.", "severe AS"),
        ("Had hepatitis A in May.", "hepatitis A"),
        ("SHORTNESS OF BREATH AT NIGHT", "shortness of breath"),
        ("Presenta insuficiencia renal aguda.", "insuficiencia renal aguda"),
    ],
)
def test_a_term_is_found(sentence, term):
    assert term in mined(sentence)


def test_fragments_are_not_terms():
    terms = mined(
        "She developed signs of acute myocardial infarction and hypertension in [**Ward 7**]."
    )
    assert {term for term in terms if " " in term} == {"acute myocardial infarction"}
    assert not {"and", "developed", "ward"} & set(terms)


def test_a_weak_link_between_two_common_terms_makes_no_term():
    terms = mined("Hypertension in rats.", *["Hypertension. Rats."] * 9)
    assert sorted(terms) == ["hypertension", "rats"]


def test_notes_are_counted_and_not_occurrences():
    assert mined("Gout. Gout. Gout. Gout.", min_notes=4) == []


def test_the_commonest_are_kept_whatever_the_order_of_the_notes():
    notes = [Note(str(n), "Gout. " + "Acne. " * (n < 5) + "Zits. " * (n < 7)) for n in range(9)]
    random.Random(0).shuffle(notes)
    assert mine_terms(notes, 3, 2) == ["gout", "zits"]
