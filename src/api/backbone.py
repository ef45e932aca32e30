"""Makes sure of the backbone before a command spends long on the notes. It imports no torch."""

from medsyn.api.own_hydra import compose
from medsyn.models.hub import folder_of


def require_backbone(given: str | None) -> None:
    """Download the given pretrained encoder, or else the default one, unless it is at hand."""
    source = given or compose("train", ["model=hybrid"]).model.backbone
    if source.lower() != "none":
        folder_of(source, "model.backbone")
