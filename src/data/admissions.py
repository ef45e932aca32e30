"""Joins notes with their admissions, and admissions into patients' histories."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from medsyn.data.dates import parse_dates
from medsyn.data.records import Admission, Note


def complete_note(note: Note, admissions: Mapping[str, Admission]) -> Note:
    """Return the note with a missing patient, codes, age or sex taken from its admission."""
    if note.admission is None or note.admission not in admissions:
        return note
    admission = admissions[note.admission]
    return replace(
        note,
        patient=note.patient or admission.patient,
        codes=note.codes or admission.codes,
        age=admission.age if note.age is None else note.age,
        sex=note.sex or admission.sex,
    )


def collect_codes(note: Note, admissions: dict[str, Admission]) -> None:
    """Add a note's codes to its entry in `admissions`, so that uncoded notes can inherit them."""
    if note.admission is not None and note.codes:
        known = admissions[note.admission].codes if note.admission in admissions else ()
        codes = tuple(sorted({*known, *note.codes}))
        admissions[note.admission] = Admission(note.admission, note.patient, codes)


def admissions_of(notes: Sequence[Note]) -> list[Admission]:
    """Return one admission for each note. A note without an admission id gets its own."""
    dates = parse_dates([(f"Note {note.id!r}", note.iso_date or note.date) for note in notes])
    return [
        Admission(n.admission or f"note {n.id}", n.patient, n.codes, date, n.age, n.sex)
        for n, date in zip(notes, dates, strict=True)
    ]


def group_histories(admissions: Iterable[Admission]) -> list[list[Admission]]:
    """Group coded admissions by patient, merging those with the same id.

    A history is sorted by date, unless one of its admissions has none.
    """
    merged: dict[tuple[str | None, str], Admission] = {}
    for admission in admissions:
        first = merged.setdefault((admission.patient, admission.id), admission)
        merged[admission.patient, admission.id] = replace(
            first,
            codes=tuple(sorted({*first.codes, *admission.codes})),
            date=min(filter(None, [first.date, admission.date]), default=None),
        )
    histories: dict[tuple[str, str], list[Admission]] = defaultdict(list)
    for admission in merged.values():
        if admission.codes:
            owner = (admission.patient, "") if admission.patient else ("", admission.id)
            histories[owner].append(admission)
    for history in histories.values():
        if all(admission.date for admission in history):
            history.sort(key=lambda admission: (admission.date, admission.id))
    return [histories[owner] for owner in sorted(histories)]
