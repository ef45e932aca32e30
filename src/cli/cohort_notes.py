"""The notes that `medsyn cohort` searches, and what it says of them."""

from collections.abc import Iterator

from medsyn.cli.flags import spell_with_flags
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.records import Note
from medsyn.lexicon.cohort.window import Window
from medsyn.support.errors import UserError, message_of
from medsyn.support.progress import progress


class CohortNotes:
    """Those that count and lie in `window`. Files that cannot answer the question are refused."""

    def __init__(self, files: DataFiles, window: Window, by_patient: bool) -> None:
        self._window, self._by_patient = window, by_patient
        self._source, self.stats = TrainingNotes(files, [], keep_line_ends=True), files.new_stats()
        current = self._source.current
        if not window.is_open:
            current.inputs.require_date_columns(files)
        self._survey, self.patients = current.survey, current.patients
        if not window.is_open:
            self._require_dates()
        if by_patient and self._survey.have_text and not self._survey.name_patients:
            raise UserError(
                "The notes name no patient. Name the column with --column patient=NAME."
            )

    def __iter__(self) -> Iterator[Note]:
        source = self._source
        notes = source.notes(self.stats, clean=False, may_be_none=source.current.are_all_withdrawn)
        for note in progress(notes, "Finding mentions", "notes", source.count):
            if reason := self._window.reason_to_skip(note):
                self.stats.skipped[f"note(s) {reason}"] += 1
            else:
                yield note

    def describe(self) -> str:
        """What was read and skipped, once all the notes have been."""
        stats, error = self.stats, self._survey.date_error
        stats.remarks["note(s) that name no patient"] = stats.without_patient
        del stats.remarks["note(s) without codes"]
        if self._by_patient and error:
            stats.warnings.append(
                f"{self._survey.unread_dates:,} date(s) were not read, so their patients have no "
                f"first and last date. {message_of(error, spell_with_flags)}"
            )
        return stats.describe()

    def _require_dates(self) -> None:
        """A window must not leave a note out for a date that is there, and was not understood."""
        if self._survey.date_error:
            raise self._survey.date_error
        if self._survey.have_text and not self._survey.have_dates:
            raise UserError(
                "No note has a date for --since or --until to work on. Name the column with "
                "--column date=NAME."
            )
