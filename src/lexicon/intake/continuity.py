"""Refuses notes that could not be matched with an index's own, or with its removed patients."""

from collections.abc import Collection
from dataclasses import replace

from medsyn.data.readers.current import CurrentNotes
from medsyn.data.readers.inputs import InputFiles, SourceFile
from medsyn.data.readers.parsing.columns import column_key, names_an_order
from medsyn.data.versions.ledger import Ledger
from medsyn.lexicon.intake.removals import Removals
from medsyn.support.errors import UserError

_MESSAGES = ("FHIR", "C-CDA", "HL7 v2")
_SHARE_KNOWN = 0.1
"""Ids from a new column or format are the index's own kind if it knows this share of them."""


def id_sources(inputs: InputFiles) -> set[str]:
    """Return where the inputs' patient ids come from: a column's name, or a format such as FHIR."""
    return {name for source in inputs.sources if (name := _id_source(source, inputs))}


def require_format_1_ids(inputs: InputFiles) -> None:
    """Raise a UserError if an index with shards of format 1 gave other ids to notes like these.

    An update would then hold each of them twice.
    """
    for source in inputs.sources:
        if source.format in _MESSAGES or names_an_order(source.roles.get("id", "")):
            raise UserError(
                f"This index was built when medsyn gave other ids to notes like {source.path}. Run "
                "`medsyn build` on all the notes once, without --update. Removals and reviews stay."
            )


def require_patients(notes: CurrentNotes) -> None:
    """Raise a UserError if there are notes, and none of them names its patient.

    It is called for an index whose own notes do.
    """
    if notes.survey.have_text and not notes.survey.name_patients:
        raise UserError(
            "The index's notes name their patients, and these do not. Name the column with "
            "--column patient=NAME, or build another index."
        )


def require_same_column(inputs: InputFiles, earlier: Collection[str]) -> None:
    """Raise a UserError if a table has the index's column of patient ids, but another is used.

    Each patient would then become two.
    """
    for table in inputs.tables:
        taken = table.columns.get("patient")
        known = [name for name in table.names if column_key(name) in earlier]
        if taken and known and taken not in known:
            raise UserError(
                f"The index knows its patients by {known[0]}, and not by {taken}. Give --column "
                f"patient={known[0]}, or build from all the notes, without --update."
            )


def require_removals_hold(
    inputs: InputFiles, earlier: Collection[str], removals: Removals, ledger: Ledger
) -> None:
    """Raise a UserError if new notes may use another kind of patient id than the removals do.

    A removed patient would then not be known, and so would return. That is suspected when ids come
    from a new column or format, and the index knows under a tenth of them.

    `earlier` has the `id_sources` that the index has had, and `ledger` is its last build's.
    """
    for name in sorted(id_sources(inputs).difference(earlier)):
        sources = [each for each in inputs.sources if _id_source(each, inputs) == name]
        numbers = _patient_hashes(CurrentNotes(replace(inputs, sources=sources), {}).ledger)
        known = _patient_hashes(ledger) | {each.number for each in removals.patients}
        if len(numbers & known) < _SHARE_KNOWN * len(numbers):
            raise UserError(
                f"The index has {len(removals.patients):,} removal(s), and knows few of the ids in "
                f"{sources[0].path}, which may be of another kind. Name each removed patient again "
                "with --remove-patient, by the id that this file would give them. Add --force if "
                "it lacks some."
            )


def _patient_hashes(ledger: Ledger) -> set[int]:
    """Return the hashed ids of all the patients who have a note in a ledger."""
    return {each.patient for each in ledger.filed() if each.patient}


def _id_source(source: SourceFile, inputs: InputFiles) -> str | None:
    """Return the name of the column, or of the format, that gives one input file's patient ids.

    It is None if the file gives none.
    """
    if not source.table:
        return source.format if source.format in _MESSAGES else None
    tables = (source.table, *inputs.patient_tables.values())
    return next((column_key(t.columns["patient"]) for t in tables if "patient" in t.columns), None)
