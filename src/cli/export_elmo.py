"""`medsyn export-elmo`: a trained ELMo in the reference implementation's format."""

from pathlib import Path

from medsyn.models.elmo.module import Elmo
from medsyn.models.postprocessing import unprocessed
from medsyn.models.store import load_model
from medsyn.support.errors import UserError
from medsyn.support.outputs import claimed, names_in

_FILES = ("options.json", "weights.hdf5")


def export_elmo(model: Path, out: Path, force: bool) -> None:
    """Write the ELMo saved at `model` to `out`, as options.json and weights.hdf5."""
    options, weights = (out / name for name in _FILES)
    with claimed(options, weights):
        if not force and (names := names_in(out)) and names != set(_FILES):
            raise UserError(f"{out} holds other things than an ELMo. Change --out, or add --force.")
        elmo = unprocessed(load_model(model))
        if not isinstance(elmo, Elmo):
            raise UserError(f"{model} holds a {elmo.name} model. Name an ELMo.")
        elmo.export(out)
    print(f"Wrote {options} and {weights}")
