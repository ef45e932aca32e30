"""Settles the records that share an id: goes through them in order, and gives each its fate."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from medsyn.data.versions.evidence import (
    came_later,
    days_apart,
    has_fewer_parts,
    is_same_note,
    may_share_patient,
    stated_order,
    status_order,
)
from medsyn.data.versions.records import Fate, Record, Reuse
from medsyn.data.versions.stated import IdKind, Order, Status

_MOST_VERSIONS = 200
"""More records than this do not share a note's id, but a placeholder such as 1."""


def settle(records: Sequence[Record]) -> dict[int, Fate]:
    """Decide which of the records with one id are current, repeated, replaced or withdrawn, and
    return that by row.

    `records` are in the order read.
    """
    fates: dict[int, Fate] = {}
    for some in _separate(records):
        fates |= _History(_on_one_scale(some)).fates
    return fates


def _separate(records: Sequence[Record]) -> Iterable[Sequence[Record]]:
    """Split the records with one key into groups that may each be versions of one note.

    They stay together unless they have no id, or are so many that their id must be a placeholder.
    """
    groups, seen = defaultdict[object, list[Record]](list), Counter[object]()
    date_of = _comparable_date(records)
    for each in records:
        if each.kind == IdKind.NONE:
            # Equal rows of one file are so many notes. Another file may repeat each once.
            day = date_of(each)
            like = (each.file, day, each.is_withdrawal)
            seen[like] += 1
            groups[day, seen[like]].append(each)
        elif len(records) > _MOST_VERSIONS:
            groups[each.text if each.number is None else each.patient].append(each)
        else:
            return [records]
    return groups.values()


def _comparable_date(records: Sequence[Record]) -> Callable[[Record], int | None]:
    """Return a function that gives the value by which to compare these records' dates.

    That is the parsed day if all were parsed, None if one has no date, and else the date as
    written.
    """
    if not all(each.date for each in records):
        return lambda _: None
    are_read = all(each.day and not each.is_migrated for each in records)
    return attrgetter("day" if are_read else "date")


def _on_one_scale(records: Sequence[Record]) -> list[Record]:
    """Return the records, without the version numbers that come from another column than those of
    the note's texts, and so do not compare.
    """
    scales = {each.scale for each in records if each.has_text and each.number is not None}
    return [each if scales <= {each.scale} else each._replace(number=None) for each in records]


class _Withdrawal(NamedTuple):
    """A record that withdraws a note, with the hashes of the texts that it applies to."""

    record: Record
    texts: set[int]
    """Its own and those that it withdrew. Empty if it came before its note."""


class _History:
    """Replays the records of one id, oldest first, to give each its fate."""

    def __init__(self, records: Sequence[Record]) -> None:
        """Go through the records of one id, oldest first, and decide for each whether it is
        current, repeated, replaced or withdrawn.
        """
        self.fates: dict[int, Fate] = {}
        self._records = records
        self._current: list[Record] = []
        self._replaced: dict[tuple[int, int | None], Record] = {}
        self._withdrawals: list[_Withdrawal] = []
        for record in _oldest_first([each for each in records if not each.is_read_again]):
            if record.is_withdrawal:
                self._withdraw(record)
            elif any(_still_withdraws(each, record) for each in self._withdrawals):
                self.fates[record.row] = Fate.WITHDRAWN
            elif record.has_text:
                self._add(record)
            elif record.number is not None:  # a later version, of which there is only a PDF
                earlier = [old for old in self._current if stated_order(old, record) > 0]
                self._drop([old for old in earlier if is_same_note(old, record)], Fate.REPLACED)
        for each in self._current:
            self.fates[each.row] = Fate.UNDECIDED if self._has_rival(each) else Fate.CURRENT

    def _add(self, new: Record) -> None:
        """Make a record current and drop the versions that it repeats or replaces, or mark it as
        replaced if it is itself outdated.
        """
        versions = [old for old in self._current if is_same_note(old, new)]
        if any(_was_kept_over(old, new) or self._is_outdated(new, old) for old in versions):
            self.fates[new.row] = Fate.REPLACED
            return
        repeated = [old for old in versions if _is_repeat(old, new)]
        earlier = [old for old in versions if old not in repeated and _follows(new, old)]
        if len(versions) > 1:  # which of them it rewrites takes more than the order of the files
            earlier = [old for old in earlier if old.text == new.text or _is_stated_later(new, old)]
        self._drop(repeated, Fate.REPEATED)
        self._drop(earlier, Fate.REPLACED)
        self._replaced |= {(old.text, old.patient): old for old in earlier}
        self._current.append(new)

    def _is_outdated(self, new: Record, current: Record) -> bool:
        """Return whether a record is an older version than the current one, though it comes after
        it.
        """
        if stated_order(current, new) < 0:
            return True
        if _is_repeat(current, new) or (new.number or 0) > (current.number or 0):
            return False
        replaced = self._replaced.get((new.text, new.patient))
        if status_order(current, new) < 0:
            is_later = stated_order(current, new) > 0
            return replaced is not None or new.status == Status.PRELIMINARY or not is_later
        if replaced is None or stated_order(current, new):
            return False
        if replaced.is_migrated:  # nothing is known of its file, which this may be
            return True
        # A note may be changed back, but not by files that also hold what replaced it.
        return not came_later(current, new) or any(
            each.whole == current.whole and each.run == new.run and _confirms(each, new)
            for each in self._records
        )

    def _withdraw(self, withdrawal: Record) -> None:
        """Drop the current records that a withdrawal applies to, and remember it for the records
        that come later.
        """
        withdrawn = [old for old in self._current if _withdraws(withdrawal, old)]
        if not (withdrawn or withdrawal.has_text or withdrawal.reuse):
            # A notice may give nothing but the id. That will do if only one note has it.
            fitting = [old for old in self._current if may_share_patient(old, withdrawal)]
            if len(fitting) == 1 and stated_order(fitting[0], withdrawal) >= 0:
                withdrawn = fitting if _may_refer_to(fitting[0], withdrawal) else []
        self._drop(withdrawn, Fate.WITHDRAWN)
        texts = {each.text for each in (*withdrawn, withdrawal) if each.has_text}
        if withdrawn:
            self.fates[withdrawal.row] = Fate.NOTICE  # so that the note is counted once
            texts.update(text for text, _ in self._replaced)
        self._withdrawals.append(_Withdrawal(withdrawal, texts))

    def _drop(self, records: Sequence[Record], fate: Fate) -> None:
        """Remove records from the current ones, and mark them with the reason: repeated, replaced
        or withdrawn.
        """
        for each in records:
            self._current.remove(each)
            self.fates[each.row] = fate

    def _has_rival(self, record: Record) -> bool:
        """Return whether another current text, or a withdrawal that is not earlier, has this
        record's id and may have its patient.
        """
        texts = (each for each in self._current if each is not record)
        notices = (each for each, _ in self._withdrawals if not _came_after(record, each))
        return any(may_share_patient(each, record) for each in (*texts, *notices))


def _oldest_first(records: list[Record]) -> list[Record]:
    """Sort records by the version numbers or times that all those with text have, and else keep
    their order.

    A record without text that lacks one comes last.
    """
    texts = [each for each in records if each.has_text]
    by_number = all(each.number is not None for each in texts)
    by_time = all(each.time is not None for each in texts)

    def sort_key(record: Record) -> tuple[float, float]:
        """Return a record's version number and time as a sort key, with a missing one last."""
        number, time = (math.inf if each is None else each for each in (record.number, record.time))
        return number if by_number else 0, time if by_time else 0

    return sorted(records, key=sort_key) if texts else records


def _was_kept_over(old: Record, new: Record) -> bool:
    """Return whether an earlier run already kept `old` and dropped `new`, which is not decided
    twice.
    """
    return (
        old.is_settled and new.is_settled and Fate(old.fate).is_kept and not Fate(new.fate).is_kept
    )


def _confirms(repeat: Record, older: Record) -> bool:
    """Return whether a repeat of the current version came late enough in a run to outweigh an older
    text that the run also holds.
    """
    if repeat.is_read_again:
        return not came_later(repeat, older)
    return repeat.row > older.row and not came_later(older, repeat)


def _is_repeat(old: Record, new: Record) -> bool:
    """Return whether two records have the same text, patient and date, however the date
    is spelled.
    """
    is_same_text = (old.text, old.patient) == (new.text, new.patient)
    return old.whole == new.whole or (is_same_text and days_apart(old, new) == 0)


def _is_stated_later(new: Record, old: Record) -> bool:
    """Return whether the version numbers, times or statuses of two records say that `new` is the
    later.
    """
    return (stated_order(old, new) or status_order(old, new)) > 0


def _follows(new: Record, old: Record) -> bool:
    """Return whether `new` is a later version than `old`, by what the records state or by the order
    in which they were read.
    """
    return _is_stated_later(new, old) or came_later(old, new)


def _came_after(record: Record, withdrawal: Record) -> bool:
    """Return whether a record is later than a withdrawal, by version number or time, or else by the
    order in which they were read.
    """
    order = stated_order(withdrawal, record)
    return order > 0 or (order == 0 and came_later(withdrawal, record))


def _may_refer_to(old: Record, notice: Record) -> bool:
    """Return whether a withdrawal that gives little more than an id may refer to this record.

    An id that may have been used again must not come with another day, and the withdrawal must not
    be of only some parts.
    """
    is_sure = notice.kind != IdKind.UNSURE or not days_apart(old, notice)
    return is_sure and not has_fewer_parts(notice, old)


def _withdraws(withdrawal: Record, old: Record) -> bool:
    """Return whether a withdrawal applies to a record that is current.

    A note that was filed under the wrong patient is withdrawn only for that one.
    """
    if stated_order(old, withdrawal) < 0 or has_fewer_parts(withdrawal, old):
        return False
    if not may_share_patient(old, withdrawal):
        return (withdrawal.number or 0) > (old.number or 0) and is_same_note(old, withdrawal)
    if withdrawal.has_text and withdrawal.text == old.text:
        return True
    is_later = not withdrawal.has_text or stated_order(old, withdrawal) > 0
    return is_same_note(old, withdrawal) and (is_later or came_later(old, withdrawal))


def _still_withdraws(withdrawal: _Withdrawal, new: Record) -> bool:
    """Return whether an earlier withdrawal also applies to a record that is read after it."""
    notice, order = withdrawal.record, stated_order(withdrawal.record, new)
    if order > 0 or not new.has_text or not may_share_patient(notice, new):
        return False
    if has_fewer_parts(notice, new):
        return False
    if new.text in withdrawal.texts:
        return True
    is_next_in_stream = new.file == notice.file and new.ordered_by == Order.STREAM
    is_awaited = not withdrawal.texts and not is_next_in_stream and new.reuse == Reuse.NONE
    return (order < 0 or is_awaited) and (is_same_note(new, notice) or notice.patient is None)
