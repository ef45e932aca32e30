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
    """Write the synthetic demo notes to a JSONL file."""
    with claimed(out):
        lines = _note_lines()
        require_file(out, "".join(lines).startswith, "the demo notes", force)
        with atomic_text(out) as file:
            file.writelines(lines)
    print(f"Wrote {len(lines):,} synthetic notes to {out}. They say nothing about quality.")


def _note_lines() -> list[str]:
    """Generate the synthetic demo notes, and return them as lines of JSONL."""
    with TemporaryDirectory() as scratch:
        folder = write_demo(Path(scratch), patients=300, seed=0) / "mimic"
        source = TrainingNotes(DataFiles.parse({"notes": folder}), [])
        notes = source.notes(ReadStats(), clean=False)
        records = ({"id": note.id, "patient": note.patient, "text": note.text} for note in notes)
        return [json.dumps(record) + "\n" for record in records]
