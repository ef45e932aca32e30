"""The base of every model that Lightning trains: optimiser, schedule, safeguards and storage."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.optim import Optimizer

from medsyn.data.batches import MIN_BATCH_TOKENS
from medsyn.data.corpus import Corpus
from medsyn.data.vocabulary import Vocabulary
from medsyn.models.vectors import VectorModel
from medsyn.support.errors import UserError
from medsyn.support.settings import Settings
from medsyn.support.storage import read_json, write_json

CHECKPOINT_FORMAT = 1
_WARMUP_SHARE = 0.02


class NeuralSettings(Settings):
    epochs: NonNegativeInt
    max_steps: int = Field(ge=-1)
    batch_tokens: int = Field(ge=MIN_BATCH_TOKENS)
    optimizer: Literal["adagrad", "adam"]
    learning_rate: PositiveFloat
    schedule: Literal["constant", "linear"]
    max_gradient_norm: PositiveFloat | None


class NeuralModel(VectorModel, LightningModule):
    settings: NeuralSettings
    vocabulary: Vocabulary

    @abstractmethod
    def choose_vocabulary(self, corpus: Corpus) -> Vocabulary: ...

    def set_vocabulary(self, vocabulary: Vocabulary) -> None:
        """Extend this to build the layers whose size depends on the vocabulary."""
        self.vocabulary = vocabulary

    @contextmanager
    def inference(self) -> Iterator[None]:
        """No dropout and no gradients, even in the middle of training."""
        was_training = self.training
        self.eval()
        try:
            with torch.inference_mode():
                yield
        finally:
            self.train(was_training)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        rate = self.settings.learning_rate
        optimizer: Optimizer
        if self.settings.optimizer == "adagrad":
            # ELMo's value. From torch's 0, the first step would move every weight by the full rate.
            optimizer = torch.optim.Adagrad(self.parameters(), rate, initial_accumulator_value=1.0)
        else:
            optimizer = torch.optim.Adam(self.parameters(), rate, fused=True)
        if self.settings.schedule == "constant":
            return optimizer
        steps = max(1, self.trainer.estimated_stepping_batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (_WARMUP_SHARE * steps), 1 - step / steps)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        self.clip_gradients(optimizer, self.settings.max_gradient_norm, "norm")

    def on_before_backward(self, loss: Tensor) -> None:
        if not loss.isfinite():
            raise UserError(
                f"The loss is not finite at step {self.global_step}; earlier checkpoints are "
                "intact. Lower model.learning_rate or model.max_gradient_norm."
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["medsyn"] = {
            "format": CHECKPOINT_FORMAT,
            "model": self.name,
            "settings": self.settings.model_dump(mode="json"),
            "vocabulary": self.vocabulary.words,
            "random_state": torch.get_rng_state(),
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        torch.set_rng_state(checkpoint["medsyn"]["random_state"])

    def save_state(self, folder: Path) -> None:
        write_json(folder / "vocabulary.json", self.vocabulary.words)
        save_file(self.state_dict(), folder / "weights.safetensors")

    def load_state(self, folder: Path) -> None:
        self.set_vocabulary(Vocabulary(read_json(folder / "vocabulary.json")))
        self.load_state_dict(load_file(folder / "weights.safetensors"))
