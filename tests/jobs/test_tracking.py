"""wandb, always offline."""

import os
import subprocess
import sys

from helpers import TINY, gold_note, write_jsonl


def test_each_training_gets_a_run_with_numbers_and_without_patient_data(tmp_path):
    home = tmp_path / "canarypath"
    notes = [{"id": f"canaryid{n}", "text": f"canaryword number {n} canaryword"} for n in range(9)]
    gold = [gold_note(f"g{n}", f"a «canarymention{n}»", "canaryconcept") for n in range(2)]
    command = [
        *(sys.executable, "-c", "from medsyn.cli import main; main()", "train", "-m", "seed=0,1"),
        *("model=elmo", *TINY["elmo"], "logger=wandb", "logger.offline=true", "examples=2"),
        "data=files",
        f"data.notes={write_jsonl(home / 'notes.jsonl', notes)}",
        f"+data.tune.canarypart={write_jsonl(home / 'tune.jsonl', gold)}",
        f"out={home / 'out'}",
    ]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, done.stderr
    assert "canarymention" in done.stdout

    runs = list(home.rglob("offline-run-*"))
    assert len(runs) == 2
    for run in runs:
        synced = [*run.glob("*.wandb"), *(run / "files").rglob("*")]
        content = b"".join(file.read_bytes() for file in synced if file.is_file())
        assert b"tune/L2_max/mrr" in content
        assert b"model/cell_dim" in content
        assert b"canary" not in content.lower()
