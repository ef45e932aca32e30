"""Reads the current notes of some files: the last version of each, unless it was withdrawn."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby

from medsyn.data.admissions import complete_note
from medsyn.data.dates import Dates
from medsyn.data.patients import PatientId, Patients, as_written, authority_of, number_of
from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.inputs import InputFiles, SourceFile
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, too_long
from medsyn.data.records import Admission, Note
from medsyn.data.versions.ledger import Ledger, Origin
from medsyn.data.versions.records import Fate, whole_hash
from medsyn.support.errors import UserError
from medsyn.support.hashing import stable_hash
from medsyn.support.progress import progress

_SKIPPED = {
    Fate.REPEATED: "note(s) that were repeated",
    Fate.TWIN: "note(s) that were repeated, as the DocumentReference of a DiagnosticReport",
    Fate.REPLACED: "note(s) that a later version replaced",
    Fate.WITHDRAWN: "note(s) that were withdrawn, deleted or flagged as errors",
}
_UNDECIDED = "note(s) that share an id, where none is shown to replace another"
_TEXT_FILES = Origin(0, 0, is_latest=True)


@dataclass
class Survey:
    """What the first reading of the files found, over all versions of all notes."""

    categories: Counter[str] = field(default_factory=Counter)
    have_text: bool = False
    name_patients: bool = False
    have_dates: bool = False
    have_codes_to_lend: bool = False
    with_authority: set[str] = field(default_factory=set)
    """The patients' ids that name an assigning authority."""
    unread_dates: int = 0
    date_error: UserError | None = None
    """The error for the first date that could not be parsed."""

    def add(self, note: Note) -> None:
        """Count a note's category, and record whether it has text, a patient, an authority, a date
        and codes.
        """
        self.categories[note.category or "none"] += 1
        self.have_text |= bool(note.text)
        self.name_patients |= note.patient is not None
        self.have_dates |= note.iso_date is not None
        self.have_codes_to_lend |= bool(note.codes and note.admission)
        if note.patient and authority_of(note.patient):
            self.with_authority.add(note.patient)

    def add_unread_date(self, location: str, error: UserError) -> None:
        """Count a date that could not be parsed, and keep the error of the first one."""
        self.unread_dates += 1
        self.date_error = self.date_error or UserError(f"{location}: ", *error.args)


class CurrentNotes:
    """Reads the files once to settle the versions, and again whenever it is asked for the notes.

    With the `ledger` of an index, the files are settled against all that it has read.
    """

    def __init__(
        self, inputs: InputFiles, admissions: Mapping[str, Admission], ledger: Ledger | None = None
    ) -> None:
        """Set up reading the files, with a date parser for each. Nothing is read yet."""
        self.inputs, self._admissions, self._earlier = inputs, admissions, ledger
        self._dates = [Dates(partial(_dates_in, each), each.date_order) for each in inputs.sources]

    @property
    def ledger(self) -> Ledger:
        """Return the ledger, which says of each record in the files whether it is current or why it
        was dropped.
        """
        return self._first_reading[0]

    @property
    def survey(self) -> Survey:
        """Return what the first reading found in the notes: their categories, and whether they have
        patients, dates and codes.
        """
        return self._first_reading[1]

    @property
    def are_all_withdrawn(self) -> bool:
        """Return whether some of the files' notes were withdrawn and none is left."""
        fates = set(map(self.ledger.fate, range(len(self.ledger))))
        return Fate.WITHDRAWN in fates and not any(fate.is_kept for fate in fates)

    @cached_property
    def patients(self) -> Patients:
        """Return the `Patients` that tells which of these notes' patient ids belong to
        one person.
        """
        return Patients(self.survey.with_authority)

    def documents(self, stats: ReadStats) -> Iterator[tuple[SourceFile, Document]]:
        """Yield the current version of each note with its file, and count the repeated, replaced
        and withdrawn ones in `stats`.

        An update also gets the notes that its index should have already, in case it lacks one. Gold
        labels are given on one text, so a document with labels is never dropped as outdated.
        """
        ledger, undecided = self.ledger, ""
        padded, position = ledger.padded_patients(), -1
        self.inputs.describe(stats)
        for position, (source, document) in enumerate(self._versions(stats)):
            if position == len(ledger):
                break
            fate = ledger.fate(position)
            is_known = fate == Fate.REPEATED and self._earlier is not None
            if fate.is_kept or is_known or (document.labels and fate != Fate.WITHDRAWN):
                yield source, document._replace(note=self._with_identity(document, padded))
            elif fate in _SKIPPED:
                stats.skipped[_SKIPPED[fate]] += 1
            if fate == Fate.UNDECIDED:
                stats.remarks[_UNDECIDED] += 1
                undecided = undecided or document.location
        if position + 1 != len(ledger):
            raise UserError("The notes' files changed while they were read. Run the command again.")
        stats.warnings += self._warnings(undecided)

    def _with_identity(self, document: Document, padded: set[int]) -> Note:
        """Return a document's note with its record hash, and with its patient's leading zeros
        restored where they tell two patients apart.
        """
        note, patient = document.note, document.note.patient
        if padded and patient and stable_hash(number_of(patient)) in padded:
            patient = PatientId(as_written(patient), keep_zeros=True)
        return replace(note, patient=patient, record_hash=whole_hash(note, document.version))

    def _warnings(self, undecided: str) -> Iterator[str]:
        """Yield warnings about notes that share an id but not a text, and about patient numbers
        that several authorities use.

        `undecided` is the location of the first such note, if there is one.
        """
        if undecided:
            yield (
                f"notes with one id and different texts all count, as at {undecided}. If they are "
                "pieces or versions of one note, name the column that numbers them as the role "
                "`line` or `version`, or give the files one by one, the oldest first."
            )
        if shared := self.patients.shared_numbers:
            yield f"{shared:,} patient number(s) come from several authorities, each a patient."

    @cached_property
    def _first_reading(self) -> tuple[Ledger, Survey]:
        """Read all the files once, decide which version of each note is current, and return the
        ledger and a survey of the notes.
        """
        ledger, survey = Ledger() if self._earlier is None else self._earlier, Survey()
        read = progress(self._versions(ReadStats(), survey), "Reading", "notes")
        # The notes that are a file each are taken together, to see whether their names are reused.
        for (origin, _), some in groupby(read, lambda each: _ledger_file(each[0])):
            ledger.add_file(origin, ((document.note, document.version) for _, document in some))
        ledger.settle()
        return ledger, survey

    def _versions(
        self, stats: ReadStats, survey: Survey | None = None
    ) -> Iterator[tuple[SourceFile, Document]]:
        """Yield every version of every note with its file, with its date parsed where it can be,
        and add each to `survey`.
        """
        for source, dates in zip(self.inputs.sources, self._dates, strict=True):
            for document in source.documents(stats) if source.documents else ():
                note = self._completed(source, document)
                try:
                    if note.date:
                        note = replace(note, iso_date=dates.iso(note.date))
                except UserError as error:
                    if survey:
                        survey.add_unread_date(document.location, error)
                if survey:
                    survey.add(note)
                yield source, document._replace(note=note)

    def _completed(self, source: SourceFile, document: Document) -> Note:
        """Return a document's note with a missing patient, codes, age or sex filled in from the
        other tables, and refuse one that is too long.
        """
        note = document.note
        if len(note.text) > MAX_NOTE_CHARACTERS:
            raise too_long(document.location)
        if note.patient is None and source.roles:
            note = replace(note, patient=self.inputs.patient_of(document))
        return complete_note(note, self._admissions)


def _dates_in(source: SourceFile) -> Iterator[str | None]:
    """Read a file again, and yield the date of each of its notes as it is written."""
    documents = source.documents(ReadStats()) if source.documents else ()
    return (document.note.date for document in documents)


def _ledger_file(source: SourceFile) -> tuple[Origin, object]:
    """Return the origin and the path under which the ledger groups a file's notes.

    All plain-text files count as one file.
    """
    return (_TEXT_FILES, None) if source.note_id else (source.origin, source.path)
