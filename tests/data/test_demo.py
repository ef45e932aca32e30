from helpers import medsyn, metrics_in, read_gold, training_notes
from medsyn.data.demo import write_demo


def test_the_demo_follows_from_its_seed(tmp_path, demo):
    notes = training_notes(demo / "mimic")
    assert training_notes(write_demo(tmp_path, patients=30, seed=0) / "mimic") == notes
    assert training_notes(write_demo(tmp_path, patients=30, seed=1) / "mimic") != notes
    assert all(note.admission and note.codes and note.age for note in notes)


def test_each_report_is_linked_to_the_admission_of_its_own_copy(demo, demo_gold):
    originals = {int(note.id): note for note in training_notes(demo / "mimic", clean=False)}
    assert len({note.admission for note in demo_gold.notes}) > 3
    for report in demo_gold.notes:
        original = originals[int(report.id.split("-")[1])]
        assert report.text.endswith(original.text)
        assert (report.admission, report.codes) == (original.admission, original.codes)


def test_the_splits_share_no_patient(demo):
    tune, test = (
        {n.patient for n in read_gold(demo / "share" / s).notes} for s in ("train", "test")
    )
    assert len(tune) == len(test) == 3
    assert not tune & test


def test_the_papers_preset_reads_this_layout_and_prints_the_papers_counts(demo, tmp_path, capsys):
    data = ["data=paper", f"data.root={demo}", "data.categories=[discharge_summary]"]
    medsyn("train", "model=word2vec", "model.dim=4", *data, f"out={tmp_path}")
    output = capsys.readouterr().out
    assert f"{metrics_in(tmp_path)['n']} queries (the paper has 1,275)" in output
    assert "queries (the paper has 599)" in output
    assert "Training notes (the paper has 213,466): " in output
    assert "skipped 16 note(s) of an evaluation patient" in output
