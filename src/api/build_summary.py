"""What a build says at its end: what it read, what it sampled, and what changed."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from medsyn.lexicon.building.build import Built
from medsyn.lexicon.counting.surroundings import PAIRED_CHARACTERS
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.index import Index
from medsyn.lexicon.intake.notes import Taken
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.shards.cleaned import markup_counts
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.suggestions import suggest

Undecided = set[tuple[str, str]]
"""Pairs of a concept's id and a term's key."""


def undecided_synonyms(path: Path) -> Undecided:
    """Return the likely synonyms of an index's reviewed concepts that nobody has decided on."""
    with closing((index := Index(path)).store):
        return {
            (group.id, each.candidate.sense.term.key)
            for group in Decisions(path).groups().values()
            for each in suggest(index, group, ask_model=False)
            if each.candidate.why.is_synonym and each.candidate.score >= LIKELY
        }


def describe_build(
    index: Path, taken: Taken, built: Built, trained_on: int | None, before: Undecided | None
) -> Iterator[str]:
    """Yield the lines that sum up a build: what it read, sampled, changed and indexed.

    `trained_on` is the most characters that an encoder was trained on, if one was. `before` is
    None unless it was an update.
    """
    shards, stats = taken.shards, taken.stats
    if before is None:
        stats.cleaned = markup_counts(shards.catalogues)
        stats.skipped["sentence(s) that were copied forward"] = built.copies
    stats.skipped["note(s) of a removed patient"] = taken.intake.refused
    if shards.without_patient:
        stats.warnings.append(
            f"{shards.without_patient:,} note(s) name no patient, so for those --min-patients "
            "counts notes. Name the column with --column patient=NAME."
        )
    yield stats.describe()
    if trained_on:
        yield from _describe_sample("The encoder was trained on", shards, trained_on)
    yield from _describe_sample(
        "The notes that two terms share were counted in", shards, PAIRED_CHARACTERS
    )
    if before is not None:
        yield from _describe_update(taken, built, undecided_synonyms(index) - before)
    new_terms = "" if built.new_terms is None else f", {built.new_terms:,} new"
    yield f"Indexed {built.terms:,} terms in {index}{new_terms}."
    if built.caveat:
        yield f"Its scores are not calibrated: {built.caveat}."
    if built.left_out:
        yield f"Warning: about {built.left_out:,} or more frequent terms are past --max-terms."


def _describe_update(taken: Taken, built: Built, new: Undecided) -> Iterator[str]:
    """Yield lines that count the notes that an update changed, the terms judged, and new synonyms.

    They name no term, since a nightly job's output goes to a log, and a term may be a name.
    """
    intake = taken.intake
    yield (
        f"Added {intake.added:,} note(s), dropped {intake.replaced:,} earlier version(s) and "
        f"{intake.withdrawn:,} withdrawn note(s), and removed {intake.removed:,}; "
        f"{intake.unchanged:,} were there already. The index now has {len(taken.shards.lengths):,}."
    )
    if built.judged is None:
        yield "All terms were judged again."
    else:
        yield f"{built.judged:,} new or changed term(s) were judged. The rest keep their scores."
    if new:
        yield (
            f"{len(new):,} new likely synonym(s) of {len({concept for concept, _ in new}):,} "
            "reviewed concept(s). `medsyn gaps` lists them."
        )


def _describe_sample(step: str, shards: Shards, characters: int) -> Iterator[str]:
    """Yield a line with the share of the text that a step used, unless it used all of it."""
    if not (is_chosen := shards.even_sample(characters)).all():
        share = shards.lengths[is_chosen].sum() / shards.lengths.sum()
        yield f"{step} {share:.1%} of the text, drawn evenly over patients."
