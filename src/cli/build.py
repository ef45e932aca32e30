"""`medsyn build`: from notes to an index of their terms and each term's candidates."""

from pathlib import Path

from medsyn.cli.notes import BuildNotes, train_hybrid
from medsyn.cli.reading import note_files
from medsyn.data.readers.term_list import read_term_list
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
    force: bool,
) -> None:
    files = note_files(notes, encoding, column, category)
    device = device_of(trainer_on(device))
    options = BuildOptions(
        choose_vocabularies(vocabulary),
        Judge.load(judge or SHIPPED),
        read_term_list(terms, encoding) if terms else [],
        min_notes,
        max_terms,
        force,
    )
    source = BuildNotes(files)

    def encoder(folder: Path) -> Model:
        chosen = (
            load_model(model) if model else train_hybrid(source.files, backbone, folder, device)
        )
        chosen.use_device(device)
        return chosen

    summary = build_index(out, source.read, encoder, options)
    print(source.describe(), summary, sep="\n")
