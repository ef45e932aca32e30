"""`medsyn build`: from notes to an index of their terms and each term's candidates."""

from collections.abc import Iterator
from pathlib import Path

from medsyn.cli.notes import note_files, train_hybrid
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.readers.term_list import read_term_list
from medsyn.data.records import Note
from medsyn.jobs.device import device_of, trainer_on
from medsyn.lexicon.indexing.build import BuildOptions, build_index
from medsyn.lexicon.scoring.judge import SHIPPED, Judge
from medsyn.models.interface import Model
from medsyn.models.store import load_model
from medsyn.terminology.sources import choose_vocabularies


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
    encoding: str | None,
    column: list[str],
    category: list[str],
    device: str,
) -> None:
    files = note_files(notes, encoding, column, category)
    device = device_of(trainer_on(device))
    options = BuildOptions(
        choose_vocabularies(vocabulary),
        Judge.load(judge or SHIPPED),
        read_term_list(terms, encoding) if terms else [],
        min_notes,
        max_terms,
    )
    source, passes = TrainingNotes(files, []), []

    def read() -> Iterator[Note]:
        passes.append(files.new_stats())
        return source.notes(passes[-1])

    def encoder(folder: Path) -> Model:
        chosen = load_model(model) if model else train_hybrid(files, backbone, folder, device)
        chosen.use_device(device)
        return chosen

    summary = build_index(out, read, encoder, options)
    print(passes[-1].describe(), summary, sep="\n")
