"""The judge: gives a pair of lemmas the probability that they are synonyms.

Its first stage sees the pair alone, and its second the pair among all that the first found likely.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from medsyn.lexicon.scoring.network import Network
from medsyn.lexicon.table.projection import Projection
from medsyn.support.arrays import Vectors
from medsyn.support.errors import UserError
from medsyn.support.storage import require_format, write_bytes

JUDGE_FORMAT = 1
"""Raise it when a feature changes its meaning. A feature may be added without that."""

SHIPPED = Path(__file__).with_name("judge.safetensors")
SECOND_STAGE_WEIGHT = 0.6
"""The weight of the second stage's logit. Alone it trusts chains of likely pairs too much."""


class Judge(NamedTuple):
    """The judge's learned parameters: a projection of vectors, and a network for each stage."""

    projection: Projection
    first: Network
    second: Network
    is_calibrated: bool
    """Whether it was fitted to a key, which alone shows how rare synonyms really are."""

    def logits(self, features: Mapping[str, Vectors]) -> Vectors:
        """Return each pair's log odds of being synonyms: a weighted mean of both stages' logits."""
        first, second = self.first.logits(features), self.second.logits(features)
        return np.asarray((1 - SECOND_STAGE_WEIGHT) * first + SECOND_STAGE_WEIGHT * second, "f4")

    def save(self, path: Path) -> None:
        """Write the judge's projection and two networks to one safetensors file."""
        arrays = {name: each.astype(np.float16) for name, each in self.projection._asdict().items()}
        metadata = {"format": str(JUDGE_FORMAT), "calibrated": json.dumps(self.is_calibrated)}
        for name, network in (("first", self.first), ("second", self.second)):
            arrays[f"{name}.hidden"] = np.ascontiguousarray(network.hidden, np.float32)
            arrays[f"{name}.output"] = np.ascontiguousarray(network.output, np.float32)
            metadata[name] = json.dumps(network.features)
        write_bytes(path, save(arrays, metadata))

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        """Read a judge from its file, by default the shipped one, or raise a UserError."""
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata()
                require_format(int(metadata["format"]), JUDGE_FORMAT, path)
                arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            first, second = (
                Network(
                    json.loads(metadata[name]), arrays[f"{name}.hidden"], arrays[f"{name}.output"]
                )
                for name in ("first", "second")
            )
            projection = Projection(arrays["matrix"], arrays["probe"])
            return cls(projection, first, second, json.loads(metadata["calibrated"]))
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise UserError(
                f"{path} is missing or no judge. Make one with `medsyn fit-judge`."
            ) from None
