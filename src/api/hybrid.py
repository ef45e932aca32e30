"""Trains the encoder that `build` and `fit-judge` use."""

from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import OmegaConf

from medsyn.data.cleaning import clean_note
from medsyn.data.records import Note
from medsyn.models.hub import folder_of
from medsyn.models.hybrid.backbone_copy import backbone_key, check_backbone
from medsyn.models.hybrid.settings import HybridSettings
from medsyn.support.storage import build_once, fingerprint, source_hash

if TYPE_CHECKING:
    from medsyn.models.interface import Model

# Fewer steps than the hybrid's default, since its vectors add little to the judge.
_CHARACTERS_FOR_A_STEP, _FEWEST_STEPS, _MOST_STEPS = 7000, 150, 300
_SEED = 0


def require_backbone(given: str | None) -> None:
    """Make sure of the backbone before a command spends long on the notes, or raise a UserError.

    It is downloaded unless it is at hand. One that the user names is also tried, the first time.
    """
    if source := _settings(given).backbone:
        folder_of(source, "model.backbone")
        if given:
            check_backbone(source)


def hybrid_folder(notes: Sequence[Note], backbone: str | None, scratch: Path) -> Path:
    """Train the hybrid on some notes, unless `scratch` has that training, and return its folder."""
    from medsyn.models.hybrid.direct import write_hybrid  # which imports torch

    in_proportion = sum(len(note.text) for note in notes) // _CHARACTERS_FOR_A_STEP
    steps = min(max(in_proportion, _FEWEST_STEPS), _MOST_STEPS)
    settings = _settings(backbone).model_copy(update={"max_steps": steps})
    notes = [note if note.is_clean else clean_note(note) for note in notes]
    inputs = [
        source_hash("data/corpus/*.py", "models/**/*.py", "text/**/*.py"),
        settings.model_dump(mode="json"),
        settings.backbone and backbone_key(settings.backbone),
        [note.text for note in notes],
    ]
    write = partial(write_hybrid, notes, settings, _SEED)
    return build_once(scratch / f"hybrid-{fingerprint(inputs)}", write)


def train_hybrid(notes: Sequence[Note], backbone: str | None, scratch: Path) -> "Model":
    """Train the hybrid on some notes in the folder `scratch`, and load it."""
    from medsyn.models.store import load_model  # which imports Lightning

    return load_model(hybrid_folder(notes, backbone, scratch))


def _settings(backbone: str | None) -> HybridSettings:
    """Return conf/model/hybrid.yaml with any other backbone. Hydra would take long to import."""
    text = files("medsyn.conf").joinpath("model/hybrid.yaml").read_text(encoding="utf-8")
    config = OmegaConf.create({"model": OmegaConf.create(text)})
    values: Any = OmegaConf.to_container(config.model, resolve=True)
    del values["_target_"]
    return HybridSettings.parse(values | ({} if backbone is None else {"backbone": backbone}))
