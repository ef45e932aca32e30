"""medsyn learns from unlabelled clinical notes which phrases mean the same."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medsyn.api.cohort import Cohort, find_mentions
    from medsyn.data.records import Mention, Note
    from medsyn.eval.frame import load_results
    from medsyn.lexicon.index import Index, open_index
    from medsyn.lexicon.records import Synonym
    from medsyn.models.store import load_model
    from medsyn.support.errors import UserError

__all__ = [
    "Cohort",
    "Index",
    "Mention",
    "Note",
    "Synonym",
    "UserError",
    "find_mentions",
    "load_model",
    "load_results",
    "open_index",
]

_HOMES = {
    "Cohort": "api.cohort",
    "Index": "lexicon.index",
    "Mention": "data.records",
    "Note": "data.records",
    "Synonym": "lexicon.records",
    "UserError": "support.errors",
    "find_mentions": "api.cohort",
    "load_model": "models.store",
    "load_results": "eval.frame",
    "open_index": "lexicon.index",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `medsyn --help` does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'medsyn' has no attribute {name!r}")
    return getattr(import_module(f"medsyn.{_HOMES[name]}"), name)
