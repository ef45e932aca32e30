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
        inputs, units = self._inputs(features), self.hidden.shape[1]
        hidden = inputs @ self.hidden
        np.maximum(hidden, 0, out=hidden)
        return np.asarray(hidden @ self.output[:units] + inputs @ self.output[units:])

    def last_layer(self, features: Columns) -> Vectors:
        """Return what the output weights multiply: the hidden units, the features and a 1."""
        inputs = self._inputs(features)
        return np.hstack([np.maximum(inputs @ self.hidden, 0), inputs])

    def _inputs(self, features: Columns) -> Vectors:
        """Return the network's features and a 1 as one matrix, (pairs, features + 1)."""
        columns = [features[name] for name in self.features]
        return np.array([*columns, np.ones_like(columns[0])], dtype=np.float32).T
