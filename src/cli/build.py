"""`medsyn build`: from notes to an index of their terms and each term's candidates.

What needs torch is imported late, since a small update does without it.
"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from medsyn.cli.backbone import require_backbone
from medsyn.cli.build_notes import NamedPatients, take_notes
from medsyn.cli.build_summary import print_summary, undecided
from medsyn.cli.reading import note_files
from medsyn.data.corpus.training_notes import category_key
from medsyn.data.readers.term_list import read_term_list
from medsyn.lexicon.building.build import build_index
from medsyn.lexicon.building.update import update_index
from medsyn.lexicon.intake.migration import migrate
from medsyn.lexicon.scoring.judge import SHIPPED, Judge
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import TRAINING_CHARACTERS, BuildConfig, BuildOptions
from medsyn.support.arrays import Flags
from medsyn.support.errors import UserError
from medsyn.support.workers import open_workers
from medsyn.terminology.sources import choose_vocabularies
from medsyn.text.listed_names import terms_in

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
    restore_patient: list[str],
    workers: int | None,
    ray: str | None,
    encoding: str | None,
    column: list[str],
    date_order: str | None,
    category: list[str],
    device: str,
    force: bool,
) -> None:
    is_update = update and folder.is_built(out)
    if not (notes or is_update):
        remedy = ", or add --update to change an index" * bool(remove_patient or restore_patient)
        raise UserError(f"Give the files or folders of the notes{remedy}.")
    named = note_files(notes, encoding, column, category, date_order)
    if device != "auto":
        _device(device)  # so that a wrong name is refused at once
    listed = read_term_list(terms, encoding) if terms else []
    given = BuildConfig(
        vocabulary=list(map(_from_anywhere, vocabulary)),
        categories=list(map(category_key, category)),
        terms=[term for entry in listed for term in terms_in(entry)],
        judge=str(judge.absolute()) if judge else None,
        min_notes=min_notes,
        max_terms=max_terms,
        backbone=backbone and _from_anywhere(backbone),
        has_given_model=bool(model),
        columns=dict(named.columns.items()),
        encoding=named.encoding,
        date_order=date_order,
    )
    with folder.workspace(out, force) as unfinished, open_workers(workers, ray) as pool:
        migrate(out)
        config = _following(_to_update(out) if is_update else _to_rebuild(out), given)
        remembered = {"encoding": config.encoding, "date_order": config.date_order}
        files = named.model_copy(update=remembered | {"remembered_columns": config.columns})
        vocabularies = choose_vocabularies(config.vocabulary)
        if not config.has_given_model and (backbone or remove_patient or not is_update):
            require_backbone(config.backbone)
        chosen_judge = Judge.load(Path(config.judge or SHIPPED))
        kept_model = folder.current_build(out) / folder.MODEL if is_update else None
        users_model = model or (kept_model if config.has_given_model else None)

        present, stats = (
            Shards(ShardStore(out / folder.SHARDS, pool), config.shards),
            files.new_stats(),
        )
        patients = NamedPatients(remove_patient, restore_patient)
        shards, intake, ledger, config, removals = take_notes(
            out, present, files, config, patients, users_model, force, stats
        )
        options = BuildOptions(vocabularies, chosen_judge, config, ledger)
        before = undecided(out) if is_update else None
        must_forget = removals.is_pending and not config.has_given_model
        is_kept = is_update and not (model or backbone or must_forget)
        # An update keeps the rows of lemmas that are gone, which a removal must not.
        built = update_index(out, shards, options) if is_kept and not removals.is_pending else None
        trained_on = None
        if not built:
            path = kept_model if is_kept else model
            trained_on = None if path else shards.even_sample(TRAINING_CHARACTERS)
            encoder = _encoder(path or unfinished, shards, trained_on, config, _device(device))
            built = build_index(out, shards, encoder, options, is_kept)
        shards.discard_others()
        shutil.rmtree(unfinished, ignore_errors=True)
        removals.is_pending = False
        removals.save(out)
    print_summary(out, stats, shards, trained_on, built, intake, before)
    if update and not is_update:
        print(f"{out} held no index to update, so this was a full build.")


def _to_update(index: Path) -> BuildConfig:
    if not (folder.ledger_of(index) and (index / folder.SHARDS).is_dir()):
        raise UserError(
            f"{index} lacks the shards that an update needs. Run `medsyn build` on all the "
            "notes once, without --update."
        )
    return BuildConfig.of(index)


def _to_rebuild(index: Path) -> BuildConfig:
    """A full build keeps only the columns, by which the removed patients are known."""
    try:
        earlier = BuildConfig.of(index)
    except folder.NewerFormatError:
        raise
    except UserError:  # there is none yet, or a damaged one
        return BuildConfig()
    return BuildConfig(columns=earlier.columns, patient_columns=earlier.patient_columns)


def _device(name: str) -> str:
    from medsyn.jobs.device import device_of, trainer_on

    return device_of(trainer_on(name))


def _encoder(
    path: Path, shards: Shards, trained_on: Flags | None, config: BuildConfig, device: str
) -> "Model":
    """The one at `path`, or else one that is trained there on some of the notes."""
    from medsyn.cli.notes import train_hybrid
    from medsyn.models.store import load_model

    if trained_on is None:
        encoder = load_model(path)
    else:
        encoder = train_hybrid(shards.notes(trained_on), config.backbone, path, device)
    encoder.use_device(device)
    return encoder


def _following(earlier: BuildConfig, given: BuildConfig) -> BuildConfig:
    """A flag that is left out keeps its earlier value."""
    config = BuildConfig._make(new or old for new, old in zip(given, earlier, strict=True))
    return config._replace(
        columns={**earlier.columns, **given.columns},
        has_given_model=config.has_given_model and not given.backbone,
    )


def _from_anywhere(source: str) -> str:
    """A name as it is, or a path that holds in any working folder."""
    is_path = source.lower() != "none" and Path(source).exists()
    return str(Path(source).absolute()) if is_path else source
