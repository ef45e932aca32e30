"""What two records with one id show: whether they are of one note, and which is the later."""

import math

from medsyn.data.patients import may_be_one_authority
from medsyn.data.versions.records import Record, Reuse
from medsyn.data.versions.stated import IdKind, Order, Status

_DAYS_TO_AMEND = 30
"""How far a new version may move a note's date. Past that, its id may have been used again."""


def is_same_note(old: Record, new: Record) -> bool:
    """Return whether two records with one id are versions of the same note, going by their
    patients, texts, dates and version numbers.

    An id alone is not enough, since many exports number their rows afresh.
    """
    if old.whole == new.whole:
        return True
    if new.kind == IdKind.FILE:
        return new.reuse < Reuse.SURE
    if new.kind == IdKind.UNIQUE and _differ(old.number, new.number):
        return True
    if not may_be_one_authority(old.authority, new.authority):
        return False
    if _differ(old.patient, new.patient):
        return _is_refiled(old, new)
    return old.text == new.text or _is_rewritten(old, new)


def may_share_patient(old: Record, new: Record) -> bool:
    """Return whether two records may be of one patient: neither their known numbers nor their
    authorities differ.
    """
    is_one_number = not _differ(old.patient, new.patient)
    return is_one_number and may_be_one_authority(old.authority, new.authority)


def days_apart(old: Record, new: Record) -> float | None:
    """Return the days between two records' dates of service: None if one has none, and infinity if
    they differ and one cannot be parsed.
    """
    return _days_between(old, new) if old.has_service_date and new.has_service_date else None


def stated_order(old: Record, new: Record) -> int:
    """Compare two records by their version numbers or times: 1 if `new` is the later, -1 if the
    earlier, and 0 if they do not say.
    """
    for before, after in ((old.number, new.number), (old.time, new.time)):
        if before is not None and after is not None and before != after:
            return 1 if after > before else -1
    return 0


def status_order(old: Record, new: Record) -> int:
    """Compare two records by their status, as a final report follows a preliminary one: 1 if `new`
    is the later, -1 if the earlier, and else 0.
    """
    if not (old.status and new.status and may_share_patient(old, new)) or old.status == new.status:
        return 0
    return 1 if new.status > old.status else -1


def came_later(old: Record, new: Record) -> bool:
    """Return whether the order in which two records were read shows that `new` is the later
    version.

    Updates, the paths of a command and numbered files are taken to be in the order of time. Other
    files of a folder are only in that of the alphabet.
    """
    if new.row < old.row or new.ordered_by == Order.NOTHING:
        return False
    if new.file == old.file:
        return new.ordered_by == Order.STREAM
    if new.run != old.run:
        return True
    if old.text != new.text and old.day and new.day and new.day < old.day and days_apart(old, new):
        return False  # the dates say that the files are the wrong way round
    return new.path != old.path or new.series == old.series


def has_fewer_parts(new: Record, old: Record) -> bool:
    """Return whether the new record holds only some of the old one's parts, as an HL7 message about
    one section of a report does.
    """
    return bool(new.parts) and set(new.parts.split()) < set(old.parts.split())


def _is_refiled(old: Record, new: Record) -> bool:
    """Return whether two records with one id and different patients are one note that was moved to
    another patient.
    """
    is_versioned = new.kind >= IdKind.NOTE and _are_two_versions(old, new)
    if old.text == new.text:
        return is_versioned or not (new.reuse or days_apart(old, new))
    if new.reuse:
        return False
    if is_versioned:  # two servers' notes have versions too
        return (_days_between(old, new) or 0) <= _DAYS_TO_AMEND
    if new.status == Status.CORRECTED and new.ordered_by == Order.STREAM:
        return not days_apart(old, new)
    return new.kind >= IdKind.NOTE and days_apart(old, new) == 0


def _is_rewritten(old: Record, new: Record) -> bool:
    """Return whether a record with another text, and no other patient, is a new version of the note
    and not another note with its id.
    """
    is_sure_id, days = new.kind >= IdKind.NOTE, days_apart(old, new)
    is_same_patient = old.patient is not None and new.patient is not None
    if _differ(old.number, new.number) and (is_same_patient or not new.reuse):
        return True
    if new.reuse == Reuse.SURE or not _covers(new, old):
        return False
    if old.is_migrated and new.number is not None and is_sure_id and not new.reuse:
        return True
    if new.reuse:
        return is_same_patient and days == 0
    if is_sure_id and _are_two_versions(old, new):
        return True
    if new.status == Status.CORRECTED or old.status == Status.PRELIMINARY:
        return (days or 0) <= _DAYS_TO_AMEND
    if not is_same_patient:
        return is_sure_id and days == 0
    return (days or 0) <= (_DAYS_TO_AMEND if is_sure_id else 0)


def _covers(new: Record, old: Record) -> bool:
    """Return whether the new record holds enough of the note to replace the old one, and is not
    only some parts or another piece.
    """
    if new.is_withdrawal:
        return True
    if old.piece != new.piece:
        return False
    if old.status == Status.PRELIMINARY or not new.parts:
        return True
    if new.status == Status.CORRECTED:
        return not has_fewer_parts(new, old)
    return set(old.parts.split()) <= set(new.parts.split())


def _are_two_versions(old: Record, new: Record) -> bool:
    """Return whether two records state different version numbers or different times of change."""
    return _differ(old.number, new.number) or _differ(old.time, new.time)


def _days_between(old: Record, new: Record) -> float | None:
    """Return the days between two records' dates: None if one has none, and infinity if they differ
    and one cannot be parsed.
    """
    if old.date is None or new.date is None:
        return None
    if old.date == new.date:
        return 0
    return abs(new.day - old.day) if old.day and new.day else math.inf


def _differ(one: object, other: object) -> bool:
    """Return whether two values are both known and are not equal."""
    return one is not None and other is not None and one != other
