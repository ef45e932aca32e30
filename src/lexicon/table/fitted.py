"""What a build fits to all its lemmas, and an update applies to some more."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray


class Fitted(dict[str, NDArray[Any]]):
    """Arrays by name."""

    def once(self, name: str, fit: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        if name not in self:
            self[name] = fit()
        return self[name]
