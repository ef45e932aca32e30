"""removed.json in an index: the patients whom no build or update may take in.

It lies outside the builds, so that it outlives each of them, also a damaged one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from medsyn.data.patients import (
    authority_of,
    fullest,
    may_be_one_authority,
    number_of,
    patient_id,
    written_number,
)
from medsyn.data.versions.ledger import Filed, Ledger
from medsyn.lexicon.shards.intake import IsRemoved
from medsyn.lexicon.storage import folder
from medsyn.support.errors import UserError
from medsyn.support.hashing import stable_hash
from medsyn.support.storage import read_json, require_format, write_json

REMOVALS_FORMAT = 1

_Id = tuple[int | None, str | None, int | None]
"""The hash of a patient's number, its authority, and how many characters it was written with."""


@dataclass
class Removal:
    """One removed patient, known by hashes and not by a readable id."""

    number: int
    """A hash."""
    authority: str | None = None
    """None if the notes named none. Then the number is removed under every authority."""
    width: int | None = None
    """Given only where leading zeros tell two patients apart."""
    notes: list[int] = field(default_factory=list)
    """Hashes of their notes' ids and texts, to know those if they come without a patient."""

    def matches(self, id_: _Id) -> bool:
        """Return whether a patient id is this removed patient's.

        The hashed numbers must be equal, and so must the issuing authority and the number of
        characters, where both ids give them.
        """
        number, authority, width = id_
        is_same_authority = may_be_one_authority(authority, self.authority)
        is_same_width = not (width and self.width) or width == self.width
        return number == self.number and is_same_authority and is_same_width


@dataclass
class Removals:
    """The patients who were removed from an index, and whose notes must stay out of it."""

    patients: list[Removal] = field(default_factory=list)
    is_pending: bool = False
    """Whether the index may still hold one's words, since the command has not finished."""
    models: list[str] = field(default_factory=list)
    """Hashes of the vocabularies of models that had their words."""

    @classmethod
    def of(cls, index: Path) -> Self:
        """Load an index's list of removed patients, which is empty if it has no removed.json.

        A damaged file raises a UserError.
        """
        if not (path := index / folder.REMOVED).exists():
            return cls()
        try:
            fields = read_json(path)
            require_format(fields.pop("format"), REMOVALS_FORMAT, path)
            return cls([Removal(**each) for each in fields.pop("patients")], **fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(
                f"{path} is damaged. Restore it from a backup, or delete it and remove its "
                "patients again."
            ) from None

    def save(self, index: Path) -> None:
        """Write the list of removed patients to the index's removed.json, if it ever had any."""
        if self.patients or (index / folder.REMOVED).exists():
            write_json(index / folder.REMOVED, {"format": REMOVALS_FORMAT, **asdict(self)})

    def remove(self, typed: str, ledgers: Sequence[Ledger], force: bool) -> None:
        """Add a patient, given by the id that the user typed, to the list of removed patients.

        Raise a UserError if several authorities have that id, or if no ledger knows it and `force`
        is off, so that a mistyped id is no removal.
        """
        number, authority, width = id_ = _parse_id(typed)
        is_padded = any(number in ledger.padded_patients() for ledger in ledgers)
        removal = Removal(number, authority, width if is_padded else None)
        filed = [
            each
            for ledger in ledgers
            for each in ledger.filed()
            if removal.matches(each.patient_id)
        ]
        authorities = fullest(each.authority for each in filed if each.authority)
        if len(authorities) > 1:
            raise _ambiguous_error(typed, authorities)
        removal.authority = authorities[0] if authorities else authority
        removal.notes = sorted({each.text for each in filed})
        if not (filed or force or self._removals_of(id_)):
            raise UserError(
                f"No note of the index has the patient {typed!r}. Check the id, or add --force to "
                "keep out the notes that are yet to come."
            )
        if removal not in self.patients and (filed or not self._removals_of(id_)):
            self.patients.append(removal)
            self.is_pending |= bool(filed)

    def restore(self, typed: str) -> None:
        """Take a patient off the list of removed patients, so that their notes may be read again.

        Raise a UserError if the id is not on it, or is there under several authorities.
        """
        if not (named := self._removals_of(_parse_id(typed))):
            raise UserError(f"The patient {typed!r} has not been removed. Check the id.")
        if len(authorities := fullest(each.authority for each in named if each.authority)) > 1:
            raise _ambiguous_error(typed, authorities)
        self.patients = [each for each in self.patients if each not in named]

    def matcher(self, ledger: Ledger) -> IsRemoved:
        """Return a function that tells by a note's patient and hash whether it is to be removed."""
        by_number = dict[int | None, list[Removal]]()
        for each in self.patients:
            by_number.setdefault(each.number, []).append(each)
        texts = {text for each in self.patients for text in each.notes}

        def is_removed_id(id_: _Id) -> bool:
            """Return whether a parsed patient id is that of any removed patient."""
            number, _, _ = id_
            return any(each.matches(id_) for each in by_number.get(number, ()))

        def is_removed_note(filed: Filed) -> bool:
            """Return whether a note is a removed patient's, by its patient or else its text."""
            return filed.text in texts if filed.patient is None else is_removed_id(filed.patient_id)

        all_filed: Iterable[Filed] = ledger.filed() if self.patients else ()
        hashes = {each.whole for each in all_filed if is_removed_note(each)}
        # A note may also have had its patient from another note of its admission.
        return lambda patient, its_hash: (
            its_hash in hashes or bool(by_number and patient and is_removed_id(_parse_id(patient)))
        )

    def _removals_of(self, id_: _Id) -> list[Removal]:
        """Return the entries in the list of removed patients that match a patient id."""
        return [each for each in self.patients if each.matches(id_)]


def _parse_id(patient: str) -> tuple[int, str | None, int]:
    """Split a patient id into its number's hash, its authority and its number's written length."""
    return stable_hash(number_of(patient)), authority_of(patient), len(written_number(patient))


def _ambiguous_error(typed: str, authorities: Sequence[str]) -> UserError:
    """Return the UserError which says that several authorities have a patient with the typed id."""
    names = " or ".join(f"'{patient_id(typed, authority)}'" for authority in authorities[:10])
    return UserError(f"Several authorities have a patient {typed!r}. Name one, as {names}.")
