"""Parameters that a build fits to all its lemmas, and that an update applies to a few more."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray


class Fitted(dict[str, NDArray[Any]]):
    """Fitted arrays, by name."""

    def once(self, name: str, fit: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Return the array of that name, calling `fit` to make and keep it if it is missing."""
        if name not in self:
            self[name] = fit()
        return self[name]
