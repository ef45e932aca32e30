import random

import pytest

from medsyn.data.records import Note
from medsyn.lexicon.counting.mining import Mined
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.shards.notes import Shards


def mined(*sentences, min_notes=3):
    notes = [Note(f"n{copy}", " ".join(sentences) + f" {copy}.") for copy in range(3)]
    return list(Mined(Words(Shards.of(notes)), min_notes))


@pytest.mark.parametrize(
    ("sentence", "term"),
    [
        ("Has shortness of breath.", "shortness of breath"),
        ("Dyspnea on exertion is new.", "dyspnea on exertion"),
        ("He developed type 2 diabetes.", "type 2 diabetes"),
        ("Had Crohn\u2019s disease.", "crohn's disease"),
        ("Has Me\u0301nie\u0300re.", "ménière"),
        ("It is HER2+.", "her2+"),
        ("Fell, with a #NOF.", "#nof"),
        ("In a-fib.", "a-fib"),
        ("Cocaine-induced seizures.", "cocaine"),
        ("Has severe AS.", "severe AS"),
        ("Had hepatitis A in May.", "hepatitis A"),
        ("SHORTNESS OF BREATH AT NIGHT", "shortness of breath"),
        ("Cuadro de la insuficiencia renal aguda.", "insuficiencia renal aguda"),
        ("He has heparin induced thrombocytopenia.", "heparin induced thrombocytopenia"),
        ("He has head and neck cancer.", "head and neck cancer"),
        ("He has had hay fever" + " for as long as he has been here" * 9, "hay fever"),
        ("For incision and drainage.", "incision and drainage"),
        ("No tenderness to palpation.", "tenderness to palpation"),
        ("After an above knee amputation.", "above knee amputation"),
        ("Has a\u2011fib.", "a-fib"),
    ],
)
def test_a_term_is_found(sentence, term):
    assert term in mined(sentence)


def test_fragments_are_not_terms():
    terms = mined(
        "She showed signs of acute myocardial infarction in [**Ward 7**], and showed a rash."
    )
    assert {term for term in terms if " " in term} == {"acute myocardial infarction"}
    assert not {"and", "ward"} & set(terms)


def test_a_verb_is_known_by_its_objects_and_only_ends_a_term():
    terms = mined("It revealed a cyst. It revealed free air. We raise the bed. Leg raise.")
    assert {term for term in terms if " " in term} == {"free air", "leg raise"}
    assert "chest pain" in mined("Chest pain resolved.")


def test_a_weak_link_between_two_common_terms_makes_no_term():
    terms = mined("Hypertension in rats.", *["Hypertension. Rats."] * 12)
    assert sorted(terms) == ["hypertension", "rats"]


def test_notes_are_counted_and_not_occurrences():
    assert mined("Gout. Gout. Gout. Gout.", min_notes=4) == []


def test_the_commonest_come_first_whatever_the_order_of_the_notes():
    notes = [Note(str(n), "Gout. " + "Acne. " * (n < 5) + "Zits. " * (n < 7)) for n in range(9)]
    random.Random(0).shuffle(notes)
    assert list(Mined(Words(Shards.of(notes)), 3)) == ["gout", "zits", "acne"]


@pytest.mark.parametrize("enough", [1, 10, 30])
def test_leaving_rare_runs_out_changes_neither_the_terms_nor_their_order(enough):
    chance, some = random.Random(enough), ["rib", "pain", "of", "the", "in", "sore", "toe", "2"]
    notes = [Note(str(n), " ".join(chance.choices(some, k=12))) for n in range(80)]
    words = Words(Shards.of(notes))
    assert list(Mined(words, 2, enough)) == list(Mined(words, 2))
    assert len(Mined(words, 2, enough)) < len(Mined(words, 2))
