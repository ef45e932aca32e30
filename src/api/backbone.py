"""Makes sure of the backbone before a command spends long on the notes. It imports no torch."""

from hydra import compose, initialize_config_module

from medsyn.models.hub import folder_of


def require_backbone(given: str | None) -> None:
    """Download the given pretrained encoder, or else the default one, unless it is at hand."""
    with initialize_config_module("medsyn.conf", version_base="1.3"):
        source = given or compose("train", ["model=hybrid"]).model.backbone
    if source.lower() != "none":
        folder_of(source, "model.backbone")
