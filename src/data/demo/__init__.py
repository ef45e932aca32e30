"""The embedded demo corpus. Its notes are synthetic: figures on them say nothing about quality."""

import random
from pathlib import Path

from medsyn.data.demo.layouts import mimic_tables, share_files
from medsyn.data.demo.notes import patient_notes
from medsyn.support.errors import UserError
from medsyn.support.storage import build_once, fingerprint

_MIN_PATIENTS, _MAX_PATIENTS = 30, 9_999


def write_demo(cache: Path, patients: int, seed: int) -> Path:
    """Write the demo corpus once, and return its folder: mimic/, share/train/ and share/test/.

    The layout is that of the paper's data. mimic/ holds every patient's notes, unlabelled. A tenth
    of the patients are annotated for each split, so training has to leave them out.
    """
    if not _MIN_PATIENTS <= patients <= _MAX_PATIENTS:
        raise UserError(f"Set data.source.patients between {_MIN_PATIENTS} and {_MAX_PATIENTS}.")
    rng = random.Random(seed)
    notes = [note for number in range(patients) for note in patient_notes(10_000 + number, rng)]
    folders = {
        "mimic": mimic_tables(notes),
        "share/train": share_files((n for n in notes if n["patient"] % 10 == 0), as_knowtator=True),
        "share/test": share_files((n for n in notes if n["patient"] % 10 == 1), as_knowtator=False),
    }

    def write(root: Path) -> None:
        """Write all the files of the demo corpus under a folder."""
        for folder, files in folders.items():
            for name, text in files.items():
                (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
                (root / folder / name).write_text(text, encoding="utf-8", newline="")

    return build_once(cache / "demo" / fingerprint(folders), write)
