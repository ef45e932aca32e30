"""Keeps Lightning's banners, tips and advice from users, who cannot act on them."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from lightning_fabric.utilities.warnings import PossibleUserWarning

_BANNER_LOGGERS = (
    "lightning_fabric.utilities.distributed",
    "lightning_fabric.utilities.rank_zero",
    "pytorch_lightning.accelerators.cuda",
    "pytorch_lightning.utilities.rank_zero",
)


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Within the block, hide Lightning's banners and its warnings for authors of training code."""
    with warnings.catch_warnings(), ExitStack() as undo:
        for logger in map(logging.getLogger, _BANNER_LOGGERS):
            undo.callback(logger.setLevel, logger.level)
        silence_lightning()
        yield


def silence_lightning() -> None:
    """Hide Lightning's banners and its warnings for authors of training code, in this process."""
    for name in _BANNER_LOGGERS:
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", "Be aware that when using `ckpt_path`")
    warnings.filterwarnings("ignore", "You have overridden `transfer_batch_to_device`")
    warnings.filterwarnings("ignore", ".*LeafSpec.* is deprecated")
