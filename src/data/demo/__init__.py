"""The embedded demo corpus. Its notes are synthetic: figures on them say nothing about quality."""

import json
import random
from pathlib import Path

from medsyn.data.demo.notes import patient_notes
from medsyn.support.errors import UserError
from medsyn.support.storage import build_once, fingerprint

_MIN_PATIENTS = 30


def write_demo(cache: Path, patients: int, seed: int) -> Path:
    """A folder with notes.jsonl, tune.jsonl and test.jsonl.

    As at a hospital, the notes are everyone's and unlabelled, and a tenth of the patients are
    annotated for each split. Training has to leave those out.
    """
    if patients < _MIN_PATIENTS:
        raise UserError(f"Set data.source.patients to {_MIN_PATIENTS} or more.")
    rng = random.Random(seed)
    lines: dict[str, list[str]] = {"notes": [], "tune": [], "test": []}
    for number in range(patients):
        split = {0: "tune", 1: "test"}.get(number % 10)
        for note in patient_notes(f"p{number:04d}", rng):
            if split:
                lines[split].append(json.dumps(note))
            del note["mentions"]
            lines["notes"].append(json.dumps(note))

    def write(folder: Path) -> None:
        for name, rows in lines.items():
            (folder / f"{name}.jsonl").write_text("\n".join(rows) + "\n", encoding="utf-8")

    return build_once(cache / "demo" / fingerprint(lines), write)
