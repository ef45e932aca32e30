"""An acronym whose small letters are an everyday word, as those of "AIDS" are."""

import pytest

import medsyn
from helpers import write_jsonl

DEFINED = "He has acquired immunodeficiency syndrome (AIDS) and takes antiretrovirals."


def notes_by_sense(folder, texts, term):
    rows = [{"id": n, "patient": n, "text": f"Day {n}. {text}"} for n, text in enumerate(texts)]
    notes = write_jsonl(folder / "notes.jsonl", rows)
    store = medsyn.build_index(notes, folder / "index", backbone="none").store
    return {bool(each.long_form): each.notes for each in store.senses_of(store.find(term))}


@pytest.mark.parametrize(("ill", "deaf"), [(1, 3), (7, 20)])
def test_a_word_that_outnumbers_the_acronym_stays_a_word(tmp_path, ill, deaf):
    texts = [DEFINED] * ill + ["She wears hearing aids in both ears."] * deaf
    assert notes_by_sense(tmp_path, texts, "AIDS") == {True: ill, False: deaf}


def test_notes_without_capitals_keep_the_acronyms_sense(tmp_path):
    texts = [f"had a {name} of the valve." for name in ("tee", "transesophageal echocardiogram")]
    others = ["knee pain on the stairs.", "itchy rash on both arms."]
    assert notes_by_sense(tmp_path, [*texts, *others] * 10, "tee") == {True: 10}
