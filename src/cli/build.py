"""`medsyn build`: from notes to an index of their terms and each term's candidates.

What needs torch is imported late, since a small update does without it.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from medsyn.cli.build_summary import print_summary, undecided
from medsyn.cli.reading import note_files
from medsyn.data.corpus.training_notes import TrainingNotes, category_key
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.parsing.cells import tidy_patient
from medsyn.data.readers.term_list import read_term_list
from medsyn.data.records import Note
from medsyn.lexicon import folder
from medsyn.lexicon.indexing.build import build_index
from medsyn.lexicon.indexing.recipe import TRAINING_CHARACTERS, BuildOptions, Recipe
from medsyn.lexicon.scoring.judge import SHIPPED, Judge
from medsyn.lexicon.shards.copies import stable_hash
from medsyn.lexicon.shards.intake import take_in
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shelf import Shelf
from medsyn.lexicon.updating.update import update_index
from medsyn.support.arrays import Flags
from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.support.workers import open_workers
from medsyn.terminology.sources import choose_vocabularies

if TYPE_CHECKING:
    from medsyn.models.interface import Model


def build(
    notes: list[Path],
    out: Path,
    backbone: str | None,
    model: Path | None,
    terms: Path | None,
    vocabulary: list[str],
    judge: Path | None,
    min_notes: int | None,
    max_terms: int | None,
    update: bool,
    remove_patient: list[str],
    workers: int | None,
    ray: str | None,
    encoding: str | None,
    column: list[str],
    category: list[str],
    device: str,
    force: bool,
) -> None:
    if remove_patient and not (update and folder.is_built(out)):
        raise UserError("--remove-patient changes an index. Give one as --out, and add --update.")
    if not (notes or (update and folder.is_built(out))):
        raise UserError("Give the files or folders of the notes.")
    files = note_files(notes, encoding, column, category)
    if device != "auto":
        _device(device)  # so that a wrong name is refused at once
    given = Recipe(
        vocabulary=list(map(_from_anywhere, vocabulary)),
        categories=list(map(category_key, category)),
        terms=read_term_list(terms, encoding) if terms else [],
        judge=str(judge.absolute()) if judge else None,
        min_notes=min_notes,
        max_terms=max_terms,
        backbone=backbone and _from_anywhere(backbone),
        has_given_model=bool(model),
    )
    with folder.workspace(out, force) as unfinished, open_workers(workers, ray) as pool:
        earlier = Recipe.of(out) if update and folder.is_built(out) else Recipe()
        shelf, stats = Shelf(out / folder.SHARDS, pool), files.new_stats()
        present = Shards(shelf, earlier.shards)
        if remove_patient:  # a run that failed may have left notes of theirs
            shutil.rmtree(unfinished, ignore_errors=True)
            present.discard_others()
        recipe = _following(earlier, given, _hashes_of(remove_patient, present, earlier))
        vocabularies = choose_vocabularies(recipe.vocabulary)
        options = BuildOptions(vocabularies, Judge.load(Path(recipe.judge or SHIPPED)), recipe)
        # With a forgotten --column, the notes would lose their patients, and removed ones return.
        read = _read(files, stats, recipe, bool(present) and not present.without_patient)
        intake = take_in(present, read, set(recipe.removed))
        if not intake.names:
            raise UserError("No note would be left. Delete the index instead.")
        shards, before = Shards(shelf, intake.names), undecided(out) if earlier.shards else None
        must_forget = bool(intake.removed) and not recipe.has_given_model
        is_kept = bool(earlier.shards) and not (model or backbone or must_forget)
        # An update keeps the rows of lemmas that are gone, which a removal must not.
        built = update_index(out, shards, options) if is_kept and not intake.removed else None
        trained_on = None
        if not built:
            path = folder.current_build(out) / folder.MODEL if is_kept else model
            trained_on = None if path else shards.even_sample(TRAINING_CHARACTERS)
            encoder = _encoder(path or unfinished, shards, trained_on, recipe, _device(device))
            built = build_index(out, shards, encoder, options, is_kept)
        shards.discard_others()
    print_summary(out, stats, shards, trained_on, built, intake, before)
    if update and not earlier.shards:
        print(f"{out} held no index to update, so this was a full build.")
    if remove_patient and recipe.has_given_model:
        print(
            "Warning: the index keeps the model that --model gave it. If that was trained on the "
            "removed notes, train it without them and give it again."
        )


def _device(name: str) -> str:
    from medsyn.jobs.device import device_of, trainer_on

    return device_of(trainer_on(name))


def _encoder(
    path: Path, shards: Shards, trained_on: Flags | None, recipe: Recipe, device: str
) -> "Model":
    """The one at `path`, or else one that is trained there on some of the notes."""
    from medsyn.cli.notes import train_hybrid
    from medsyn.models.store import load_model

    if trained_on is None:
        encoder = load_model(path)
    else:
        encoder = train_hybrid(shards.notes(trained_on), recipe.backbone, path, device)
    encoder.use_device(device)
    return encoder


def _following(earlier: Recipe, given: Recipe, removed: list[int]) -> Recipe:
    """A flag that an update leaves out keeps its earlier value."""
    recipe = Recipe._make(new or old for new, old in zip(given, earlier, strict=True))
    return recipe._replace(
        removed=sorted({*earlier.removed, *removed}),
        has_given_model=recipe.has_given_model and not given.backbone,
    )


def _hashes_of(patients: list[str], present: Shards, earlier: Recipe) -> list[int]:
    """A mistyped id must not pass for a removal."""
    hashes = [stable_hash(tidy_patient(each.strip())) for each in patients]
    catalogues = present.catalogues if patients else []
    named = {patient for each in catalogues for patient in each.patients if patient is not None}
    known = {*earlier.removed, *map(stable_hash, named)}
    for patient, its_hash in zip(patients, hashes, strict=True):
        if its_hash not in known:
            raise UserError(f"No note of the index has the patient {patient!r}. Check the id.")
    return hashes


def _read(files: DataFiles, stats: ReadStats, recipe: Recipe, by_patient: bool) -> Iterator[Note]:
    source = TrainingNotes(files, [])
    if recipe.shards and not (files.notes and source.count):  # a night without notes is no error
        return
    if by_patient and not source.name_patients:
        raise UserError(
            "The index's notes name their patients, and these do not. Name the column with "
            "--column patient=NAME, or build without --update."
        )
    for note in progress(source.notes(stats, clean=False), "Cleaning", "notes", source.count):
        if not recipe.categories or category_key(note.category or "none") in recipe.categories:
            yield note
        else:
            stats.skipped["note(s) of another category than the index's"] += 1


def _from_anywhere(source: str) -> str:
    """A name as it is, or a path that holds in any working folder."""
    is_path = source.lower() != "none" and Path(source).exists()
    return str(Path(source).absolute()) if is_path else source
