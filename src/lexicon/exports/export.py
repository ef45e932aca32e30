"""Writes an export, leaving out rare terms and those that the format would corrupt."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.exports.formats import FormatOptions, open_format
from medsyn.lexicon.exports.selection import Concept, Entry, doubts, select, term_id
from medsyn.lexicon.index import Index, open_index
from medsyn.lexicon.storage import folder
from medsyn.support.errors import UserError
from medsyn.support.outputs import require_file
from medsyn.support.storage import atomic_text
from medsyn.text.lemmas import bag_of
from medsyn.text.term_keys import term_key

MIN_PATIENTS = 5
_TERMS_NAMED = 20


class Selection(NamedTuple):
    """Which terms go into an export."""

    concepts: Sequence[str] = ()
    unreviewed: float | None = None
    min_patients: int = MIN_PATIENTS
    keep_rare: bool = False


def export(
    path: Path, name: str, out: Path, selection: Selection, options: FormatOptions, force: bool
) -> tuple[list[Concept], list[str]]:
    """Write the selected concepts to `out` in the format `name`. Returns them and any warnings."""
    index, (names, unreviewed, min_patients, keep_rare) = open_index(path), selection
    writer = open_format(name, index, options)
    chosen = [
        each
        for each in select(index, unreviewed, names)
        if len(each.entries) > 1 or each.codes or writer.takes_a_name_alone
    ]
    if not chosen:
        raise UserError(
            "There is nothing to export. Accept terms in `medsyn review`, or take unreviewed ones "
            "with --unreviewed and a score that some reach."
        )
    if index.path.resolve() in out.resolve().parents:
        raise UserError(f"{out} is inside the index. Give --out a file outside it.")
    require_file(out, lambda head: writer.is_own(head, _knows(index)), f"a {name} export", force)
    left_out: dict[str, list[Entry]] = {}
    public = _public_names(index) if keep_rare else set()

    def is_exportable(entry: Entry) -> bool:
        is_vouched_for = keep_rare and (entry.score is None or bag_of(entry.text) in public)
        rarity = None if is_vouched_for else why_too_rare(entry, min_patients)
        if reason := rarity or writer.reason_to_exclude(entry.text):
            left_out.setdefault(reason, []).append(entry)
        return not reason

    warnings: list[str] = []
    concepts = list(filter(writer.has_use_for, _filtered(chosen, is_exportable, warnings)))
    warnings = [*_by_reason(left_out), *warnings, *doubts(concepts), *writer.warnings(concepts)]
    if min_patients > 1 and _counts_notes(index):
        warnings.append("some notes name no patient, so for those --min-patients counts notes")
    if not concepts:
        raise UserError("; ".join(["No group has enough terms to export", *warnings]) + ".")
    with atomic_text(out) as file:
        file.writelines(f"{line}\n" for line in writer.lines(concepts))
    return concepts, warnings


def why_too_rare(entry: Entry, min_patients: int = MIN_PATIENTS) -> str | None:
    if entry.patients >= min_patients:
        return None
    if not entry.is_counted:
        return "not among the index's terms. `medsyn build` counts it, and --keep-rare exports it"
    if not entry.notes:
        return "in no note (--keep-rare)"
    return f"fewer than {min_patients} patients (--min-patients, --keep-rare)"


def _knows(index: Index) -> Callable[[str], bool]:
    groups = Decisions(index.path).groups()
    reviewed = {*groups, *(key for group in groups.values() for key in group.verdicts)}
    return lambda text: term_key(text) in reviewed or index.store.find(text) is not None


def _public_names(index: Index) -> set[str]:
    """The bags of the names and abbreviations of all vocabularies but a site's own short lists."""
    known = index.knowledge
    names = [text for c in known.concepts if c.vocabulary not in known.local for text, _ in c.names]
    listings = (each for each in known.listings if each.vocabulary not in known.local)
    return set(map(bag_of, [*names, *(text for each in listings for text in each[:2])]))


def _counts_notes(index: Index) -> bool:
    if (count := folder.notes_without_patient(index.path)) is not None:
        return count > 0
    return all(term.notes == term.patients for term in index.store.terms())


def _by_reason(left_out: dict[str, list[Entry]]) -> Iterator[str]:
    """Only reviewed terms are named. Any other is a note's text, and may be a patient's name."""
    for reason, entries in left_out.items():
        named = list(dict.fromkeys(each.text for each in entries if each.score is None))[
            :_TERMS_NAMED
        ]
        others = len({each.text for each in entries}) - len(named)
        if not named:
            yield f"left out {others:,} unreviewed term(s): {reason}"
        else:
            more = f" and {others:,} more" if others else ""
            yield f"left out {', '.join(map(repr, named))}{more}: {reason}"


def _filtered(
    concepts: list[Concept], is_exportable: Callable[[Entry], bool], warnings: list[str]
) -> Iterator[Concept]:
    """Drop the terms that cannot be exported, and give each remaining concept a unique id.

    The id and label come from the first remaining synonym, so that a dropped term does not leak.
    """
    uses: Counter[str] = Counter()
    for concept in concepts:
        entries = list(filter(is_exportable, concept.entries))
        if entries and entries[0].is_narrower:
            warnings.append(
                f"left out all of {concept.label!r}: only narrower terms remain (--keep-rare)"
            )
        elif entries:
            first_id = term_id(entries[0].text)
            uses[first_id] += 1
            suffix = f"-{uses[first_id]}" if uses[first_id] > 1 else ""
            yield replace(concept, entries=entries, id=first_id + suffix)
