import shutil

import pytest

from helpers import AWKWARD_TERMS, medsyn, training_notes, write_jsonl
from medsyn.data.demo import write_demo
from medsyn.lexicon.decisions import Decisions

EXTRA_SENTENCES = [
    *(f"Has {term} today." for term in AWKWARD_TERMS),
    "Echo: left atrium dilated.",
    "Echo: right atrium dilated.",
    "Echo: dilated left atrium.",
    "Murmur of AS, as before.",
    "Denies orthopnea.",
]


@pytest.fixture(scope="session")
def lexicon_notes(tmp_path_factory):
    """The demo's, six patients' with awkward terms, and three notes of one with a rare name."""
    folder = tmp_path_factory.mktemp("lexicon")
    demo = training_notes(write_demo(folder, patients=150, seed=0) / "mimic")
    records = [{"id": note.id, "patient": note.patient, "text": note.text} for note in demo]
    records += [
        {"id": f"x{number}-{patient}", "patient": f"x{patient}", "text": sentence}
        for number, sentence in enumerate(EXTRA_SENTENCES)
        for patient in range(6)
    ]
    records += [
        {"id": f"r{n}", "patient": "r", "text": f"Zebulon dyspnea, day {n}."} for n in range(3)
    ]
    (folder / "terms.txt").write_text("\n".join([*AWKWARD_TERMS, "air hunger"]), encoding="utf-8")
    return write_jsonl(folder / "notes.jsonl", records)


@pytest.fixture(scope="session")
def built(lexicon_notes):
    """Read only."""
    out, terms = lexicon_notes.with_name("index"), lexicon_notes.with_name("terms.txt")
    medsyn("build", lexicon_notes, "--out", out, "--backbone", "none", "--terms", terms)
    return out


@pytest.fixture
def index(built, tmp_path):
    return shutil.copytree(built, tmp_path / "my index?")


@pytest.fixture
def judge(index):
    def record(head, *terms, verdict="accepted"):
        for term in terms:
            Decisions(index).record(head, verdict, term, "tester")

    return record
