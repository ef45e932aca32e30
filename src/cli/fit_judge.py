"""`medsyn fit-judge`: fits a judge to some notes, for `build --judge`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from medsyn.api.hybrid import require_backbone, train_hybrid
from medsyn.api.notes import note_files
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.options import parse_columns
from medsyn.data.records import Note
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.fitting import fit
from medsyn.lexicon.fitting.key import read_key
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.storage.folder import current_build
from medsyn.models.interface import Model
from medsyn.support.errors import UserError
from medsyn.support.outputs import claimed, require_file
from medsyn.terminology.sources import choose_vocabularies

_CHARACTERS = 20_000_000  # every candidate pair's features are held in memory


def fit_judge(
    notes: list[Path],
    out: Path,
    backbone: str | None,
    vocabulary: list[str],
    key: Path | None,
    decisions: list[Path],
    encoding: str | None,
    column: list[str],
    category: list[str],
    force: bool,
) -> None:
    """Run `medsyn fit-judge`: fit a judge to the notes and the given labels, and save it."""
    with claimed(out):
        require_file(out, lambda _: _is_judge(out), "a judge", force)
        files = note_files(notes, encoding, parse_columns(column), category)
        require_backbone(backbone)
        fit.fit_judge(training_set_for(files, backbone, vocabulary, key, decisions)).save(out)
    print(f"Wrote {out}. Use it with `medsyn build --judge`.")


def _is_judge(path: Path) -> bool:
    """Return whether the file loads as a judge, and so may be overwritten."""
    with suppress(UserError):
        return bool(Judge.load(path))
    return False


def training_set_for(
    files: DataFiles,
    backbone: str | None,
    vocabulary: list[str],
    key: Path | None,
    indexes: list[Path],
) -> fit.TrainingSet:
    """Read the vocabularies, key, review decisions and notes, and make a judge's training set.

    The judge learns to work with all the vocabularies, with the default set, and with none.
    """
    fullest = choose_vocabularies(vocabulary)
    default = choose_vocabularies([flag for flag in vocabulary if flag.lower() == "none"])
    choices = list({len(each): each for each in (fullest, default, [])}.values())
    seeds = read_key(key) if key else []
    if not fullest and not seeds:
        raise UserError("There is nothing to learn from. Give a --vocabulary or a --key.")
    groups = [
        g for each in indexes if current_build(each) for g in Decisions(each).groups().values()
    ]
    shards = Shards.of(TrainingNotes(files, []).notes(files.new_stats()))
    notes = [Note(n.id, n.text) for n in shards.notes(shards.even_sample(_CHARACTERS))]
    with TemporaryDirectory() as scratch:

        def train(changed: Sequence[Note]) -> Model:
            """Train a hybrid model on an altered copy of the notes, in a temporary folder."""
            return train_hybrid(changed, backbone, Path(mkdtemp(dir=scratch)))

        return fit.build_training_set(notes, train, choices, seeds, groups)
