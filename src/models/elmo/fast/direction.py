"""The weights and clipping bounds that the fast LSTM implementations take."""

from typing import NamedTuple

from torch import Tensor


class Direction(NamedTuple):
    """The weights and initial state of one direction of an LSTM layer."""

    input_weight: Tensor  # (input_dim, 4 * cell_dim)
    hidden_weight: Tensor  # (projection_dim, 4 * cell_dim)
    projection: Tensor  # (cell_dim, projection_dim)
    bias: Tensor  # (4 * cell_dim,), with the forget gate's +1
    start_hidden: Tensor  # (1, projection_dim)
    start_cell: Tensor  # (1, cell_dim)

    def unstack(self) -> list["Direction"]:
        """Split the stacked weights of both LSTM directions into a `Direction` for each."""
        return list(map(Direction._make, zip(*self, strict=True)))


class Clips(NamedTuple):
    """The bounds on the absolute values of the cell state and of the projected output."""

    cell: float
    projection: float
