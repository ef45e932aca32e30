"""A small classifier over named features, in NumPy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Vectors

Columns = Mapping[str, NDArray[np.floating]]
"""Features by name, each (pairs,)."""


class Network(NamedTuple):
    """A logistic regression on the features and on one hidden layer of them."""

    features: Sequence[str]
    hidden: Vectors
    """(features + 1, units), with the biases last."""
    output: Vectors
    """(units + features + 1,)"""

    def logits(self, features: Columns) -> Vectors:
        """Return the network's log odds for each pair, from the pairs' named features."""
        return self.last_layer(features) @ self.output

    def last_layer(self, features: Columns) -> Vectors:
        """Return what the output weights multiply: the hidden units, the features and a 1."""
        columns = [features[name] for name in self.features]
        inputs = np.array([*columns, np.ones_like(columns[0])], dtype=np.float32).T
        return np.hstack([np.maximum(inputs @ self.hidden, 0), inputs])
