from collections import Counter

import pytest

from medsyn.data.records import Note
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.knowledge import gather
from medsyn.lexicon.knowledge.alternatives import find_alternatives
from medsyn.lexicon.knowledge.records import Knowledge, Swap
from medsyn.lexicon.shards.notes import Shards
from medsyn.terminology.records import Abbreviation, Name, Vocabulary

CONCEPTS = {
    "X:1": ["Calculi, Kidney", "renal calculi", "nephrolithiasis"],
    "X:2": ["kidney cyst", "renal cyst"],
    "X:3": ["liver cyst"],
    "X:4": ["kidney abscess"],
    "X:5": ["liver abscess"],
    "X:6": ["amyotrophic lateral sclerosis", "als"],
    "X:7": ["shortness of breath", "dyspnea"],
}
ENTRIES = [
    *(Name(code, text, "exact") for code, names in CONCEPTS.items() for text in names),
    Abbreviation("SOB", "shortness of breath"),
    Abbreviation("PTX", "pneumothorax"),
]
TEXT = "Has calculi of the kidney, renal pain, ALS and SOB. The liver is well. Cyst."


def gathered():
    vocabulary = Vocabulary("tiny", "1", "CC0", lambda: iter(ENTRIES))
    return gather.gather_knowledge([vocabulary], Words(Shards.of([Note("1", TEXT)])))


@pytest.mark.parametrize("entries_kept", [1000, 3])
def test_only_what_the_notes_name_is_kept_however_large_the_file(entries_kept, monkeypatch):
    monkeypatch.setattr(gather, "_ENTRIES_KEPT", entries_kept)
    knowledge, names = gathered()
    assert {concept.code for concept in knowledge.concepts} == {"X:1", "X:6", "X:7"}
    assert set(names) == {"calculi of the kidney", "als", "sob"}
    assert [each.code for each in knowledge.concepts_named("nephrolithiasis")] == ["X:1"]


def test_a_name_that_is_an_acronym_is_only_a_possible_sense():
    knowledge, _ = gathered()
    assert knowledge.concepts_named("als") == []
    assert set(knowledge.long_forms) == {"als", "sob"}


def test_swaps_tell_a_synonym_from_another_organ():
    swaps = gathered()[0].swaps
    assert (swaps["kidney", "renal"], swaps["kidney", "liver"]) == (Swap(2, 0), Swap(0, 2))


def test_it_is_stored_whole(tmp_path):
    knowledge, _ = gathered()
    knowledge.save(tmp_path / "knowledge")
    loaded = Knowledge.load(tmp_path / "knowledge")
    assert (loaded.named, loaded.long_forms) == (knowledge.named, knowledge.long_forms)
    assert loaded.swaps == knowledge.swaps


def test_alternatives_are_misspellings_clippings_and_swaps():
    words = Counter(["catheter", "cathter", "cahteter", "cath", "kidney", "renal", "liver"])
    found = find_alternatives(words, gathered()[0])
    assert found["catheter"] == {("cathter",), ("cahteter",), ("cath",)}
    assert (found["kidney"], "liver" in found) == ({("renal",)}, False)
