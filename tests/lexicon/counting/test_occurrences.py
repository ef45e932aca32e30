import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsyn.data.records import Note
from medsyn.lexicon.counting.terms import count_terms
from medsyn.lexicon.shards.notes import Shards
from medsyn.text.term_keys import term_key

WORDS = st.sampled_from(["rib", "Rib", "ribs", "fx", "rib-fx", "x2"])


def find_occurrences(notes, keys):
    return count_terms(Shards.of(notes), keys)


def occurrences(term, *texts):
    return find_occurrences([Note("n", text) for text in texts], [term_key(term)]).occurrences[0]


@given(st.lists(WORDS, min_size=1, max_size=2), st.lists(st.lists(WORDS, min_size=1), min_size=1))
def test_the_notes_found_are_those_of_a_whole_word_search(words, notes):
    term, texts = " ".join(words), ["  ".join(note) for note in notes]
    pattern = re.compile(r"\b" + r"\s+".join(words) + r"\b", re.IGNORECASE)
    expected = [number for number, text in enumerate(texts) if pattern.search(text)]
    assert list(occurrences(term, *texts).note_ids) == expected


def test_a_patient_counts_once_and_so_does_a_note_without_one():
    counted = find_occurrences(
        [Note("n", "gout", each) for each in ("1", "1", None, None)], ["gout"]
    )
    [found] = counted.occurrences
    assert (len(found.note_ids), counted.patients_in(found)) == (4, 3)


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
    assert [each.sentence for each in found.examples] == ["Has gout.", "Severe gout flare."]


def test_capitals_in_a_heading_make_no_acronym():
    texts = ["HEART: regular.", "THE HEART IS REGULAR", "The HEART score is 3.", "His heart."]
    assert occurrences("heart", *texts).in_capitals == 1


def test_terms_side_by_side_are_counted_by_what_stands_between_them():
    text = "Podagra (gout) and acne. Gout, acne or zits. Gout (acne too). Gout flare."
    keys = ["gout", "podagra", "acne", "zits", "flare"]
    counts, _ = find_occurrences([Note("1", text)], keys).pooled(np.arange(5), 5)
    assert counts.bracketed.toarray()[0].tolist() == [0, 1, 0, 0, 0]
    assert counts.listed.toarray()[2].tolist() == [1, 0, 0, 1, 0]
    assert counts.adjacent.toarray()[0].tolist() == [0, 0, 0, 0, 1]
    assert (counts.sentences.astype(int) @ counts.sentences.T).toarray()[0].tolist() == [
        4,
        1,
        3,
        1,
        1,
    ]
