"""Finds the admission of an annotated note that names only its patient.

ShARe's reports come from MIMIC-II. MIMIC-III kept the subject ids, but renumbered the admissions,
moved the dates and de-identified the text anew. So a report is matched by its words.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from medsyn.data.files import DataFiles
from medsyn.data.readers.dataset import read_notes
from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import Note
from medsyn.support.progress import progress
from medsyn.support.storage import build_once, fingerprint, read_json, write_json
from medsyn.text.tokeniser import mask_redactions

_MIN_JACCARD = 0.5


def link_admissions(notes: Sequence[Note], files: DataFiles) -> dict[str, str]:
    """Map the ids of notes that lack an admission to their likeliest admission.

    That is the admission of the patient's most similar training note, or else their only one.
    """
    unlinked = [note for note in notes if note.patient and not note.admission]
    if not unlinked:
        return {}
    if files.cache is None:
        return _link(unlinked, files)

    def write(folder: Path) -> None:
        """Match the notes to admissions, and save the result in a cache folder as links.json."""
        write_json(folder / "links.json", _link(unlinked, files))

    reports = [(note.id, note.patient, note.digest()) for note in unlinked]
    key = fingerprint([reports, files.columns, files.training_hashes])
    return dict(read_json(build_once(files.cache / "links" / key, write) / "links.json"))


def _link(notes: list[Note], files: DataFiles) -> dict[str, str]:
    """Map each note's id to the admission of its patient's most similar training note, or else to
    that patient's only admission.

    Similarity is the Jaccard overlap of word trigrams, and must be above one half.
    """
    stays: dict[str | None, list[str]] = defaultdict(list)
    for admission in files.admissions_by_id.values():
        stays[admission.patient].append(admission.id)
    links: dict[str, str | None] = {
        n.id: stays[n.patient][0] for n in notes if len(stays[n.patient]) == 1
    }

    reports: dict[str | None, list[tuple[str, set[tuple[str, ...]]]]] = defaultdict(list)
    for note in notes:
        reports[note.patient].append((note.id, _trigrams(note.text)))
    best = dict.fromkeys((note.id for note in notes), _MIN_JACCARD)
    candidates = read_notes(files.current_notes, ReadStats())
    for candidate in progress(candidates, "Matching reports", "notes"):
        trigrams = _trigrams(candidate.text) if candidate.patient in reports else set()
        for report, own in reports.get(candidate.patient, []):
            overlap = len(own & trigrams) / max(1, len(own | trigrams))
            if overlap > best[report]:
                best[report], links[report] = overlap, candidate.admission
    return {report: admission for report, admission in links.items() if admission}


def _trigrams(text: str) -> set[tuple[str, ...]]:
    """Return the text's word trigrams, without numbers or de-identification marks."""
    words = re.findall(r"[^\W\d_]+", mask_redactions(text).casefold())
    return set(zip(words, words[1:], words[2:], strict=False))
