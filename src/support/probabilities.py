"""Two functions of `scipy.special`, which takes a query longer to import than to judge."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def expit(odds: NDArray[Any]) -> NDArray[Any]:
    """Return the probabilities that have some log odds.

    >>> expit(np.array([-1000.0, 0, 1000])).tolist()
    [0.0, 0.5, 1.0]
    """
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-odds.astype(float))), odds.dtype)


def softmax(scores: NDArray[Any], axis: int) -> NDArray[Any]:
    """Turn scores into probabilities that sum to 1 along an axis.

    >>> softmax(np.array([[1000.0, 1000, -np.inf]]), axis=1).tolist()
    [[0.5, 0.5, 0.0]]
    """
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))
