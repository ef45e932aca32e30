"""`medsyn demo-notes`: synthetic notes to try the other commands on."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.demo import write_demo
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.support.outputs import claimed, require_file
from medsyn.support.storage import atomic_text


def demo_notes(out: Path, force: bool) -> None:
    with claimed(out):
        lines = _lines()
        require_file(out, "".join(lines).startswith, "the demo notes", force)
        with atomic_text(out) as file:
            file.writelines(lines)
    print(f"Wrote {len(lines):,} synthetic notes to {out}. They say nothing about quality.")


def _lines() -> list[str]:
    with TemporaryDirectory() as scratch:
        folder = write_demo(Path(scratch), patients=300, seed=0) / "mimic"
        notes = TrainingNotes(DataFiles.parse({"notes": folder}), []).notes(
            ReadStats(), clean=False
        )
        return [
            json.dumps({"id": n.id, "patient": n.patient, "text": n.text}) + "\n" for n in notes
        ]
