from helpers import read_jsonl
from medsyn.data.demo import write_demo


def test_the_demo_follows_from_its_seed(tmp_path, demo):
    notes = read_jsonl(demo / "notes.jsonl")
    assert read_jsonl(write_demo(tmp_path, patients=30, seed=0) / "notes.jsonl") == notes
    assert read_jsonl(write_demo(tmp_path, patients=30, seed=1) / "notes.jsonl") != notes


def test_training_notes_have_admissions_and_codes_but_no_labels(demo):
    notes = read_jsonl(demo / "notes.jsonl")
    assert all(note["admission"] and note["codes"] and "mentions" not in note for note in notes)


def test_the_splits_share_no_patient(demo):
    tune, test = (
        {note["patient"] for note in read_jsonl(demo / f"{split}.jsonl")}
        for split in ("tune", "test")
    )
    assert len(tune) == len(test) == 3
    assert not tune & test
