"""`build_index`: from notes to an index of their terms and each term's candidates."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path

from pydantic import PositiveInt

from medsyn.api.build_encoder import EncoderSource, resolve_device
from medsyn.api.build_summary import describe_build, undecided_synonyms
from medsyn.api.hybrid import require_backbone
from medsyn.api.notes import AnyPath, Notes, errors_for_python, note_files, term_file
from medsyn.data.corpus.training_notes import category_key
from medsyn.data.frames import is_frame
from medsyn.data.readers.term_list import read_term_list
from medsyn.lexicon.building.build import write_index
from medsyn.lexicon.building.earlier import EarlierBuild
from medsyn.lexicon.index import Index
from medsyn.lexicon.intake.migration import migrate_shards
from medsyn.lexicon.intake.notes import NamedPatients, take_notes
from medsyn.lexicon.scoring.judge import SHIPPED, Judge
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import TRAINING_CHARACTERS, BuildConfig, BuildOptions
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.support.errors import UserError
from medsyn.support.settings import Settings
from medsyn.support.workers import open_workers
from medsyn.terminology.sources import choose_vocabularies
from medsyn.text.listed_names import terms_in


class _Checked(Settings):
    device: str
    min_notes: PositiveInt | None
    max_terms: PositiveInt | None
    workers: PositiveInt | None


class BuiltIndex(Index):
    """An index that was just built. Printing it shows what was read, skipped and indexed."""

    summary: str
    """The lines that `medsyn build` prints."""

    def __repr__(self) -> str:
        """Return the summary of the build."""
        return self.summary


@errors_for_python()
def build_index(
    notes: Notes,
    out: AnyPath,
    *,
    update: bool = False,
    terms: AnyPath | Iterable[str] | None = None,
    vocabularies: AnyPath | Sequence[AnyPath] = (),
    backbone: AnyPath | None = None,
    model: AnyPath | None = None,
    judge: AnyPath | None = None,
    min_notes: int | None = None,
    max_terms: int | None = None,
    remove_patients: str | Sequence[str] = (),
    restore_patients: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    categories: str | Sequence[str] = (),
    encoding: str | None = None,
    date_order: str | None = None,
    device: str = "auto",
    workers: int | None = 1,
    ray: str | None = None,
    force: bool = False,
) -> BuiltIndex:
    """Find the terms of some notes, learn their synonyms, and save them as an index.

    This is `medsyn build`. It prints nothing but progress. The index holds patient text, and only
    its owner can read it. In an update, a setting that is left out keeps its earlier value.

    Args:
        notes: A file or folder, a list of them, or a DataFrame with a note in each row. For an
            update it may have only the new notes, or be an empty list.
        out: The index's folder. Building it again keeps its review.
        update: Add new and changed notes to those that the index has.
        terms: Your own terms, to index beside those found: a list, or a file with one on each line.
        vocabularies: Files or names of vocabularies to add to the default set. "none" drops that.
        backbone: The name or folder of a pretrained encoder, or "none". By default it is MiniLM.
        model: The folder of a trained model to use, in place of training one on the notes.
        judge: A file from `medsyn fit-judge`, in place of the shipped judge.
        min_notes: In how many notes a term must be. By default 3, or 1 for a likely variant.
        max_terms: How many terms to keep at most. By default 120,000, or more for much text.
        remove_patients: The ids of patients to take out of the index, and to keep out.
        restore_patients: The ids of removed patients whose notes may come in again.
        columns: The column for each role that is not recognised, such as `{"text": "BODY"}`.
        categories: Index only the notes of these categories.
        encoding: The encoding of the files, if it is neither Unicode nor Windows-1252.
        date_order: "dmy" or "mdy", for dates such as 01/02/2024.
        device: Where the terms are embedded: "cpu", "cuda", "cuda:1", or "auto" for any GPU.
        workers: How many cores work on the notes, or None for all. With more than one, a script
            must make this call under `if __name__ == "__main__":`.
        ray: The address of a Ray cluster to work on.
        force: Build into a folder that holds other files, or remove a patient whom no note has.

    Returns:
        The index, open for queries, with a `summary` of the build.

    Raises:
        UserError: If an argument or a file is wrong. The message says how to correct it.

    Examples:
        >>> import medsyn
        >>> import pandas as pd
        >>> notes = pd.read_json("notes.jsonl", lines=True, dtype=False).head(200)
        >>> index = medsyn.build_index(notes, "my-index", backbone="none")
        >>> index.synonyms("vomiting")[0].term
        'emesis'
    """
    out, limits = (
        Path(out).expanduser(),
        {"min_notes": min_notes, "max_terms": max_terms, "workers": workers},
    )
    checked, is_update = (
        _Checked.parse(limits | {"device": device}),
        update and folder.is_built(out),
    )
    patients = NamedPatients(_as_list(remove_patients), _as_list(restore_patients))
    files = note_files(notes, encoding, columns, categories, date_order)
    if not (files.notes or is_update):
        remedy = ", or add --update to change an index" if any(patients) else ""
        raise UserError(f"Give the files or folders of the notes{remedy}.")
    if backbone and model:
        raise UserError("Give either --backbone or --model.")
    if device not in ("auto", "cpu"):
        resolve_device(device)  # so that a wrong name is refused at once
    given = BuildConfig(
        vocabulary=list(map(_absolute_if_path, _as_list(vocabularies))),
        categories=list(map(category_key, _as_list(categories))),
        terms=_own_terms(terms, encoding),
        judge=str(Path(judge).expanduser().absolute()) if judge else None,
        min_notes=checked.min_notes,
        max_terms=checked.max_terms,
        backbone=_absolute_if_path(str(backbone)) if backbone else None,
        has_given_model=bool(model),
        columns=dict(files.columns.items()),
        encoding=files.encoding,
        date_order=date_order,
    )
    with (
        folder.workspace(out, force) as scratch,
        open_workers(checked.workers, ray) as pool,
        closing(EncoderSource(device, pool.local.count, scratch)) as encoders,
    ):
        if not is_update:
            encoders.warm_up()
        migrate_shards(out)
        config = given.following(
            BuildConfig.for_update(out) if is_update else BuildConfig.for_rebuild(out)
        )
        remembered = {"encoding": config.encoding, "date_order": config.date_order}
        files = files.model_copy(update=remembered | {"remembered_columns": config.columns})
        options = BuildOptions(
            choose_vocabularies(config.vocabulary), Judge.load(Path(config.judge or SHIPPED))
        )
        if not config.has_given_model and (backbone or patients.to_remove or not is_update):
            require_backbone(config.backbone)
        last = folder.current_build(out) if is_update else None
        model_folder = Path(model).expanduser() if model else last and last / folder.MODEL

        present = Shards(ShardStore(out / folder.SHARDS, pool), config.shards)
        own_model = model_folder if config.has_given_model else None
        taken = take_notes(out, present, files, config, patients, own_model, force)
        shards, removals = taken.shards, taken.removals
        options = options._replace(config=taken.config, ledger=taken.ledger, codes=taken.codes)
        before = undecided_synonyms(out) if is_update else None

        must_forget = removals.is_pending and not config.has_given_model
        is_trained = not model and (not is_update or bool(backbone) or must_forget)
        same_model_as = None if model or is_trained else last
        # An update keeps the rows of lemmas that are gone, which a removal must not.
        start = None if removals.is_pending else _small_update(same_model_as, shards, options)
        encoder, earlier = start or (
            encoders.trained(shards, config.backbone)
            if is_trained or not model_folder
            else encoders.saved(model_folder),
            EarlierBuild.empty(options.judge, same_model_as),
        )
        built = write_index(out, shards, encoder, options, earlier)

        shards.discard_others()
        shutil.rmtree(scratch, ignore_errors=True)  # which may hold a removed patient's text
        removals.is_pending = False
        removals.save(out)
    index = BuiltIndex(out)
    trained_on = TRAINING_CHARACTERS if is_trained else None
    lines = list(describe_build(out, taken, built, trained_on, before))
    if update and not is_update:
        lines.append(f"{out} held no index to update, so this was a full build.")
    index.summary = "\n".join(lines)
    return index


def _own_terms(terms: AnyPath | Iterable[str] | None, encoding: str | None) -> list[str]:
    """Return the user's own terms, from a file or a list. Raise a UserError for all else."""
    if isinstance(terms, str | PathLike):
        terms = read_term_list(term_file(terms), encoding)
    entries = [] if terms is None else list(terms) if isinstance(terms, Iterable) else [terms]
    if is_frame(terms) or not all(isinstance(each, str) for each in entries):
        raise UserError("Give --terms a file, or a list of strings.")
    return [term for entry in entries for term in terms_in(entry)]


def _small_update(
    build: Path | None, shards: Shards, options: BuildOptions
) -> tuple[QuickPhrases, EarlierBuild] | None:
    """Return a build's encoder and state if only what has changed need be judged, or None."""
    earlier = build and EarlierBuild.load(build, shards, options)
    encoder = build and earlier and QuickPhrases.open(build / folder.MODEL)
    return (encoder, earlier) if encoder and earlier else None


def _as_list(values: AnyPath | Sequence[AnyPath]) -> list[str]:
    """Return one value, or several, as a list of strings."""
    is_one = isinstance(values, str | PathLike | int)
    return [str(values)] if is_one else list(map(str, () if values is None else values))  # type: ignore[arg-type]


def _absolute_if_path(source: str) -> str:
    """Return an existing path as an absolute one, to hold anywhere, and a name as it is."""
    path = Path(source).expanduser()
    return str(path.absolute()) if source.lower() != "none" and path.exists() else source
