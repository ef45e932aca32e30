"""`medsyn build`: from notes to an index of their terms and each term's candidates."""

import logging
from collections.abc import Iterator
from pathlib import Path

from hydra import compose, initialize_config_module

from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.options import parse_columns
from medsyn.data.readers.term_list import read_term_list
from medsyn.data.records import Note
from medsyn.jobs.job import build as instantiate
from medsyn.jobs.job import plain
from medsyn.jobs.tracking import Tracker
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.folder import workspace
from medsyn.lexicon.indexing.build import find_terms, terms_added, write_index
from medsyn.models.interface import Model
from medsyn.models.store import load_model
from medsyn.training.cache import TrainingCache
from medsyn.training.run import TrainingRun


def build(
    notes: list[Path],
    out: Path,
    backbone: str | None,
    model: Path | None,
    terms: Path | None,
    min_notes: int,
    max_terms: int,
    encoding: str | None,
    column: list[str],
    category: list[str],
) -> None:
    reading = {"encoding": encoding, "columns": parse_columns(column), "categories": category}
    files = DataFiles.parse({"notes": notes, **reading})
    listed = read_term_list(terms, encoding) if terms else []
    source, tallies = TrainingNotes(files, []), []

    def read() -> Iterator[Note]:
        tallies.append(files.new_tally())
        return source.notes(tallies[-1])

    with workspace(out) as unfinished:
        earlier = terms_added(out)
        for group in Decisions(out).groups().values():  # an export needs their counts
            listed += group.synonyms + group.terms("narrower")
        encoder = load_model(model) if model else _train(files, backbone, unfinished)
        found = find_terms(read, listed, min_notes, max_terms, earlier)
        print(tallies[-1].describe(), flush=True)
        write_index(out, found, encoder)
    new = sum(term.key not in earlier for term in found.terms)
    print(f"Indexed {len(found.terms):,} terms in {out}" + (f", {new:,} new." if earlier else "."))


def _train(files: DataFiles, backbone: str | None, folder: Path) -> Model:
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    with initialize_config_module("medsyn.conf", version_base="1.3"):
        config = compose("train", ["model=hybrid"])
    chosen = {} if backbone is None else {"backbone": backbone}
    data = NotesDataModule(files, [], [], cache=folder)
    fitting = TrainingRun(data, [], plain(config.trainer), config.checkpoint_minutes, config.seed)
    trainings = TrainingCache(folder, fitting, Tracker(), in_sweep=False)
    return load_model(trainings.once(instantiate(config.model, "model", **chosen)) / "model")
