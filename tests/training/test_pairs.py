from types import SimpleNamespace

import pytest

from helpers import corpus_of, gold_note, gold_part, read_gold, write_files, write_jsonl
from medsyn import UserError
from medsyn.data.files import DataFiles
from medsyn.models.common.pairs import PairSources
from medsyn.training.pairs import gather_synsets

FILES = {
    "a.csv": "id,name\nA:1,heart failure\nA:1,cardiac failure\nA:2,fever\nA:2,pyrexia\n"
    "A:3,itch\nA:3,pruritus\nA:4,gout\n",
    "b.csv": "id,name\nB:1,Cardiac failure\nB:1,weak heart\n",
    "short.csv": "abbreviation,long form\nHF,heart failure\nHF,high flow\n",
}


def gathered(folder, evaluated=(), text="", **keys):
    files = ["none", *(str(write_files(folder, FILES) / name) for name in FILES)]
    plain = {"types": None, "max_words": 4, "definitions": False, "gold": None, "withhold": False}
    sources = PairSources(**plain | {"vocabularies": files} | keys)
    data = SimpleNamespace(corpus=corpus_of(folder / "corpus", text or "Nothing."))
    return gather_synsets(sources, data, DataFiles(), evaluated)


def test_vocabularies_are_joined_by_name_and_get_their_abbreviations(tmp_path):
    assert gathered(tmp_path) == [
        ["heart failure", "cardiac failure", "weak heart", "HF"],
        ["fever", "pyrexia"],
        ["itch", "pruritus"],
    ]


@pytest.mark.parametrize("row", [("dropsy", "B:1"), ("Weak hearts", "other")])
def test_an_evaluated_concept_is_withheld_by_any_of_its_codes_or_names(row, tmp_path):
    synsets = gathered(tmp_path, [gold_part(row)], withhold=True)
    assert synsets == [["fever", "pyrexia"], ["itch", "pruritus"]]


def test_definitions_come_from_the_notes(tmp_path):
    text = "Has atrial fibrillation (AF). Has chronic kidney disease (CKD). Is well (today)."
    assert gathered(tmp_path, text=text, vocabularies="none", definitions=True) == [
        ["atrial fibrillation", "AF"],
        ["chronic kidney disease", "CKD"],
    ]


def test_gold_of_an_evaluation_note_or_patient_never_reaches_training(tmp_path):
    rows = [("rash", "R"), ("exanthem", "R"), ("fit", "S"), ("seizure", "S")]
    notes = [gold_note(text, f"«{text}»", concept) for text, concept in rows]
    tune = [gold_note("t", "a «convulsion»", "S", patient="p")]
    notes += [
        {**tune[0], "id": "copy", "patient": None},
        gold_note("u", "«ictus»", "S", patient="p"),
    ]
    evaluated = read_gold(write_jsonl(tmp_path / "tune.jsonl", tune))
    gold = str(write_jsonl(tmp_path / "train.jsonl", notes))
    synsets = gathered(tmp_path, [evaluated], vocabularies="none", gold=gold)
    assert synsets == [["exanthem", "rash"], ["seizure", "fit"]]


def test_no_source_is_refused(tmp_path):
    with pytest.raises(UserError, match="Add a source"):
        gathered(tmp_path, vocabularies="none")
