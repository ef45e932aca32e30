import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsyn.data.records import Note
from medsyn.lexicon.terms.occurrences import find_occurrences
from medsyn.text.negation import is_negated
from medsyn.text.term_keys import term_key

WORDS = st.sampled_from(["rib", "Rib", "ribs", "fx", "rib-fx", "x2"])


def occurrences(term, *texts, patients=None):
    patients = patients or [None] * len(texts)
    notes = [Note("n", text, patient) for text, patient in zip(texts, patients, strict=True)]
    return find_occurrences(notes, [term_key(term)])[0][0]


@given(st.lists(WORDS, min_size=1, max_size=2), st.lists(st.lists(WORDS, min_size=1), min_size=1))
def test_the_notes_found_are_those_of_a_whole_word_search(words, notes):
    term, texts = " ".join(words), ["  ".join(note) for note in notes]
    pattern = re.compile(r"\b" + r"\s+".join(words) + r"\b", re.IGNORECASE)
    expected = [number for number, text in enumerate(texts) if pattern.search(text)]
    assert list(occurrences(term, *texts).note_ids) == expected


def test_a_patient_counts_once_and_so_does_a_note_without_one():
    found = occurrences("gout", *["gout"] * 4, patients=["1", "1", None, None])
    assert (len(found.note_ids), found.patients) == (4, 3)


def test_an_abbreviation_is_told_from_its_function_word():
    texts = ["Has AS today", "Same as before", "SAME AS BEFORE", "PMH: CAD AS HTN"]
    assert list(occurrences("AS", *texts).note_ids) == [0, 3]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("Staph. aureus", "Grew staph. aureus."),
        ("vit. D", "Low vit. D"),
        ("hepatitis A", "HEPATITIS A"),
    ],
)
def test_a_term_is_found_across_its_stop_and_in_capitals(term, text):
    assert list(occurrences(term, text).note_ids) == [0]


def test_examples_are_distinct_and_start_with_one_where_the_term_stands_alone():
    found = occurrences("gout", *["Severe gout flare."] * 3, "Has gout.")
    assert [each.sentence for each in found.examples(())] == ["Has gout.", "Severe gout flare."]


def test_a_note_that_defines_an_abbreviation_gives_it_a_meaning():
    found = occurrences("MS", "Mitral stenosis (MS).", "Multiple sclerosis (MS).", "Has MS.")
    assert set(found.meanings) == {("mitral", "stenosis"), ("multiple", "sclerosis"), ()}


def test_usage_tells_shared_notes_from_shared_sentences_and_neighbours():
    notes = [Note("1", "Has gout today. Has podagra today. Gout and acne"), Note("2", "Zits")]
    _, usage = find_occurrences(notes, ["gout", "podagra", "acne", "zits"])
    alike = [usage.similarity(0, np.array([1, 2]), weights) for weights in np.eye(3)]
    np.testing.assert_allclose(alike[0], [1, 1])
    np.testing.assert_allclose(alike[1], [0, 0.5**0.5], rtol=1e-6)
    assert alike[2][0] > alike[2][1] == 0


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Denies fever, chills or _.", True),
        ("No evidence of _.", True),
        ("_ was ruled out.", True),
        ("_: none", True),
        ("Sin _.", True),
        ("No fever, but has _.", False),
        ("No change in her _.", False),
        ("Has _ and no fever.", False),
    ],
)
def test_negation(sentence, expected):
    assert is_negated(*sentence.split("_")) == expected
