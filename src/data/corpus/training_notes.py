"""Streams the training notes and admissions, leaving out those of the evaluation splits."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from medsyn.data.admissions import admissions_of, collect_codes, complete_note
from medsyn.data.cleaning import clean_note
from medsyn.data.files import DataFiles
from medsyn.data.patients import number_of
from medsyn.data.readers.current import CurrentNotes
from medsyn.data.readers.dataset import read_notes
from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import Admission, Note
from medsyn.data.versions.ledger import Ledger
from medsyn.support.errors import HydraOnly, Setting, UserError
from medsyn.support.progress import progress
from medsyn.support.storage import fingerprint

_SETTINGS = {"encoding", "columns", "categories", "sample", "drop_repeats", "date_order"}
_LONGEST_CATEGORY = 60
_READING = 2
"""Raise it when the same files come to give other notes, so that no cache outlives that."""


class _FirstPass(NamedTuple):
    """What has to be known about all notes before any is selected."""

    patients: set[str]
    admissions: set[str]
    copies: set[int]
    """Positions of the copies of evaluation notes. They and the two sets above are held out."""
    coded: dict[str, Admission]
    traced: set[str]
    """The ids and digests of the training notes that gave an evaluation note its patient."""


class TrainingNotes:
    """The training notes and admissions in `files`, without the evaluation notes and patients."""

    def __init__(
        self,
        files: DataFiles,
        evaluation_notes: Iterable[Note],
        keep_line_ends: bool = False,
        ledger: Ledger | None = None,
    ) -> None:
        """Set up reading the notes, and collect the ids, texts, patients and admissions of the
        evaluation notes to leave out.

        With the `ledger` of an index, versions are settled against all that it has read.
        """
        self._keep_line_ends = keep_line_ends
        self._files, self.current = files, files.current_notes
        if ledger is not None:
            self.current = CurrentNotes(files.training_sources, files.admissions_by_id, ledger)
        self._categories = {category_key(category) for category in files.categories}
        held_out = list(evaluation_notes)
        self._without_patient = [note for note in held_out if note.patient is None]
        self._ids = {note.id for note in held_out}
        self._texts = {note.digest() for note in held_out if note.text.strip()}
        self._patients = {number_of(note.patient) for note in held_out if note.patient}
        self._admissions = {note.admission for note in held_out if note.admission is not None}

    def fingerprint(self) -> str:
        """Hash the files' content and the selection, but not the files' paths or dates."""
        settings = self._files.model_dump(include=_SETTINGS)
        held_out = map(sorted, (self._ids, self._texts, self._patients, self._admissions))
        return fingerprint([*self._files.training_hashes, settings, *held_out, _READING])

    def notes(
        self, stats: ReadStats, clean: bool = True, may_be_none: bool = False
    ) -> Iterator[Note]:
        """Yield the notes to train on, and count the others in `stats` by reason.

        Finding none is an error unless `may_be_none` is set, as for one night's update.
        """
        if not self._files.notes:
            raise UserError("This model trains on notes. Set data.notes to files or folders.")
        if not may_be_none:
            self._require_categories()
        for position, note in enumerate(self._all_notes(stats)):
            if reason := self._reason_to_skip(position, note):
                stats.skipped[f"note(s) {reason}"] += 1
            else:
                completed = complete_note(note, self._first_pass.coded)
                stats.count(completed)
                yield clean_note(completed, stats) if clean else completed
        stats.warnings += self._leakage_warnings(stats)
        if not (stats.notes or may_be_none):
            raise UserError(
                f"{', '.join(map(str, self._files.notes))}: no text to read. ",
                HydraOnly("Set data.notes to notes of patients outside data.tune and data.test. "),
                f"Found {stats.describe()}",
            )

    @property
    def count(self) -> int:
        """Return how many records of notes the files hold, before any is skipped."""
        return len(self.current.ledger)

    def admissions(self, left_out: set[str]) -> Iterator[Admission]:
        """Return the admissions to train on, from the tables and the notes, with duplicates.

        The ids of the held-out admissions are added to `left_out`.
        """
        tables = self._files.admissions_by_id
        coded = (n for n in self._all_notes(ReadStats()) if n.codes and n.admission not in tables)
        flagged = [(replace(note, text=""), self._is_evaluation_note(note)) for note in coded]
        from_notes = admissions_of([note for note, _ in flagged])
        for admission, (_, is_gold) in zip(from_notes, flagged, strict=True):
            if is_gold:
                left_out.add(admission.id)
        candidates = [*tables.values(), *from_notes]
        left_out.update(a.id for a in candidates if self._is_held_out(a.patient, a.id))
        return (admission for admission in candidates if admission.id not in left_out)

    def _all_notes(self, stats: ReadStats) -> Iterator[Note]:
        """Yield the current version of every note in the files, before any is selected or
        cleaned.
        """
        return read_notes(self.current, stats, self._keep_line_ends)

    @cached_property
    def _first_pass(self) -> _FirstPass:
        """Read all notes once, to find the patients, admissions and copies of evaluation notes to
        leave out, and each admission's codes.
        """
        seen = _FirstPass(set(self._patients), set(self._admissions), set(), {}, set())
        if not (self._ids or self.current.survey.have_codes_to_lend):
            return seen
        for position, note in enumerate(progress(self._all_notes(ReadStats()), "Reading", "notes")):
            if self._is_evaluation_note(note):
                seen.copies.add(position)
            # Gold files often name no patient, but the training copy of a gold note does.
            if position in seen.copies or note.admission in self._admissions:
                seen.patients.update(map(number_of, filter(None, [note.patient])))
                seen.admissions.update(filter(None, [note.admission]))
                seen.traced.update([note.id, note.digest()] if note.patient else [])
            collect_codes(note, seen.coded)
        return seen

    def _leakage_warnings(self, stats: ReadStats) -> Iterator[str]:
        """Yield warnings if missing patient ids may let other notes of evaluation patients into
        training.
        """
        if self._patients and not stats.patients:
            yield (
                "the training notes name no patient, so evaluation patients' other notes may be "
                "among them. Set data.columns.patient."
            )
        traced = self._first_pass.traced
        unknown = sum(traced.isdisjoint([n.id, n.digest()]) for n in self._without_patient)
        if unknown and stats.patients:
            yield (
                f"{unknown:,} evaluation note(s) have no known patient, so their patients' other "
                "notes may be among these. Give them a `patient`."
            )

    def _require_categories(self) -> None:
        """Raise a `UserError` if the user chose a category that no note has."""
        present = self.current.survey.categories
        known = set(map(category_key, present))
        if unknown := [name for name in self._files.categories if category_key(name) not in known]:
            # A column that was taken by mistake may hold any text. A category is short.
            is_short = all(len(name) <= _LONGEST_CATEGORY for name in present)
            shown = present.most_common(30) if is_short else []
            found = ", ".join(f"{name} ({count:,})" for name, count in shown)
            raise UserError(
                f"No note has the category {unknown[0]}. Set ",
                Setting("data.categories"),
                f" from: {found}." if found else ", or name another column of categories.",
            )

    def _reason_to_skip(self, position: int, note: Note) -> str | None:
        """Return why a note is not trained on, or None if it is.

        It may be blank, held out for evaluation, of another category, or outside the sample.
        """
        if not note.text.strip():
            return "without text"
        if position in self._first_pass.copies:
            return "in an evaluation split"
        if self._is_held_out(note.patient, note.admission):
            return "of an evaluation patient"
        if self._categories and category_key(note.category or "none") not in self._categories:
            return "of another category"
        if int(fingerprint(note.id), 16) >= self._files.sample * 2**64:
            return "outside the sample"
        return None

    def _is_evaluation_note(self, note: Note) -> bool:
        """Return whether a note has the id or the text of an evaluation note."""
        # The text as well as the id, since an annotated copy of a note is often renamed.
        return note.id in self._ids or (bool(self._texts) and note.digest() in self._texts)

    def _is_held_out(self, patient: str | None, admission: str | None) -> bool:
        """Return whether a patient or an admission is held out for evaluation.

        Patients are compared by number alone, since a gold file may not name the authority.
        """
        held_out = self._first_pass
        is_of_patient = held_out.patients and patient and number_of(patient) in held_out.patients
        return bool(is_of_patient) or admission in held_out.admissions


def category_key(category: str) -> str:
    """Normalise a note category for comparing: lower case, with single spaces for underscores and
    white space.
    """
    return " ".join(category.replace("_", " ").casefold().split())
