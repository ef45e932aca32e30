"""What `medsyn build` says at its end: what it read, what it sampled, and what changed."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from medsyn.data.readers.documents import ReadStats
from medsyn.lexicon.building.saving import Built
from medsyn.lexicon.counting.surroundings import PAIRED_CHARACTERS
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.index import Index
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.shards.cleaned import markup_counts
from medsyn.lexicon.shards.intake import Intake
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.suggestions import suggest
from medsyn.support.arrays import Flags

Undecided = set[tuple[str, str]]
"""Pairs of a concept's id and a term's key."""


def undecided(path: Path) -> Undecided:
    """The likely synonyms of the reviewed concepts that nobody has decided on."""
    with closing((index := Index(path)).store):
        return {
            (group.id, sense.term.key)
            for group in Decisions(path).groups().values()
            for (sense, score, why, *_), *_ in suggest(index, group, ask_model=False)
            if why.is_synonym and score >= LIKELY
        }


def print_summary(
    index: Path,
    stats: ReadStats,
    shards: Shards,
    trained_on: Flags | None,
    built: Built,
    intake: Intake,
    before: Undecided | None,
) -> None:
    """`before` is None unless it was an update."""
    if before is None:
        stats.cleaned = markup_counts(shards.catalogues)
        stats.skipped["sentence(s) that were copied forward"] = built.copies
    stats.skipped["note(s) of a removed patient"] = intake.refused
    if shards.without_patient:
        stats.warnings.append(
            f"{shards.without_patient:,} note(s) name no patient, so for those --min-patients "
            "counts notes. Name the column with --column patient=NAME."
        )
    print(stats.describe(), *_samples(shards, trained_on), sep="\n")
    if before is not None:
        print(
            f"Added {intake.added:,} note(s), dropped {intake.replaced:,} earlier version(s) and "
            f"{intake.withdrawn:,} withdrawn note(s), and removed {intake.removed:,}; "
            f"{intake.unchanged:,} were there already. "
            f"The index now has {len(shards.lengths):,}."
        )
        if built.judged is None:
            print("All terms were judged again.")
        else:
            print(
                f"{built.judged:,} new or changed term(s) were judged. The rest keep their scores."
            )
        # Counts alone, since a nightly job's output goes to a log, and a term may be a name.
        if new := undecided(index) - before:
            print(
                f"{len(new):,} new likely synonym(s) of {len({concept for concept, _ in new}):,} "
                "reviewed concept(s). `medsyn gaps` lists them."
            )
    new_terms = "" if built.new is None else f", {len(built.new):,} new"
    print(f"Indexed {built.terms:,} terms in {index}{new_terms}.")
    if built.caveat:
        print(f"Its scores are not calibrated: {built.caveat}.")
    if built.left_out:
        print(f"Warning: about {built.left_out:,} of the frequent terms are past --max-terms.")


def _samples(shards: Shards, trained_on: Flags | None) -> Iterator[str]:
    steps = {
        "The encoder was trained on": trained_on,
        "The notes that two terms share were counted in": shards.even_sample(PAIRED_CHARACTERS),
    }
    for step, is_chosen in steps.items():
        if is_chosen is not None and not is_chosen.all():
            share = shards.lengths[is_chosen].sum() / shards.lengths.sum()
            yield f"{step} {share:.1%} of the text, drawn evenly over patients."
