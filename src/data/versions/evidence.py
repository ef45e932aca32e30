"""What two records with one id show: whether they are of one note, and which is the later."""

from medsyn.data.versions.records import Record, Reuse
from medsyn.data.versions.stated import IdKind, Order, Status

_DAYS_TO_AMEND = 30
"""How far a new version may move a note's date. Past that, its id may have been used again."""


def is_same_note(old: Record, new: Record) -> bool:
    """An id alone is not enough, since many exports number their rows afresh."""
    if old.whole == new.whole:
        return True
    if _are_of_two_authorities(old, new):
        return False
    if new.kind == IdKind.FILE:
        return new.reuse < Reuse.SURE
    if _differ(old.number, new.number) and new.kind == IdKind.NOTE and not new.reuse:
        return True
    if _differ(old.patient, new.patient):
        return _is_refiled(old, new)
    return old.text == new.text or _is_rewritten(old, new)


def may_share_patient(old: Record, new: Record) -> bool:
    return not (_differ(old.patient, new.patient) or _are_of_two_authorities(old, new))


def stated_order(old: Record, new: Record) -> int:
    """1 if their numbers or times say that `new` is the later, -1 if the earlier, and else 0."""
    for before, after in ((old.number, new.number), (old.time, new.time)):
        if before is not None and after is not None and before != after:
            return 1 if after > before else -1
    return 0


def status_order(old: Record, new: Record) -> int:
    """The same by their status: a final report follows a preliminary one."""
    if not (old.status and new.status and may_share_patient(old, new)):
        return 0
    return (new.status > old.status) - (new.status < old.status)


def came_later(old: Record, new: Record) -> bool:
    """Whether `new` was read after `old` in an order that means something.

    Updates, the paths of a command and numbered files are taken to be in the order of time. Other
    files of a folder are only in that of the alphabet.
    """
    if new.row < old.row or new.ordered_by == Order.NOTHING:
        return False
    if new.file == old.file:
        return new.ordered_by == Order.STREAM
    if new.run != old.run:
        return True
    is_dated_earlier = old.text != new.text and (old.day or 0) > (new.day or old.day or 0)
    return (new.path != old.path or new.series == old.series) and not is_dated_earlier


def _is_refiled(old: Record, new: Record) -> bool:
    """Whether a note has moved to another patient."""
    if new.reuse:
        return False
    if old.text == new.text:
        return not _differ(old.day, new.day)
    is_same_day = old.day is not None and old.day == new.day
    if new.status == Status.CORRECTED:
        return not _differ(old.day, new.day)
    return new.kind == IdKind.NOTE and (is_same_day or (_is_timed(old, new) and not old.day))


def _is_rewritten(old: Record, new: Record) -> bool:
    """Whether another text, of no other patient, is a version of the note."""
    if new.reuse == Reuse.SURE or not _covers(new, old):
        return False
    if new.status == Status.CORRECTED or old.status == Status.PRELIMINARY:
        return True
    is_same_day = old.day is not None and old.day == new.day
    is_same_patient = old.patient is not None and new.patient is not None
    if new.reuse:
        return is_same_patient and is_same_day
    if _differ(old.number, new.number) or (new.kind == IdKind.NOTE and _is_timed(old, new)):
        return True
    if not is_same_patient:
        return new.kind == IdKind.NOTE and is_same_day
    days_apart = abs(new.day - old.day) if old.day and new.day else 0
    return days_apart <= (_DAYS_TO_AMEND if new.kind == IdKind.NOTE else 0)


def _covers(new: Record, old: Record) -> bool:
    """A message that sends only some parts of a report does not take the place of the others."""
    before, after = set(old.parts.split()), set(new.parts.split())
    if old.status == Status.PRELIMINARY or not after:
        return True
    return not after < before if new.status == Status.CORRECTED else before <= after


def _is_timed(old: Record, new: Record) -> bool:
    """Whether the format says that they are two versions, made at two times."""
    return _differ(old.time, new.time) and new.ordered_by != Order.NOTHING


def _are_of_two_authorities(old: Record, new: Record) -> bool:
    return _differ(old.authority, new.authority)


def _differ(one: object, other: object) -> bool:
    """Whether both are known, and are not equal."""
    return one is not None and other is not None and one != other
