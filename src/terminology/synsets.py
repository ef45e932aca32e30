"""Vocabularies as sets of synonyms to learn from."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from medsyn.terminology.records import Name, Parent, Vocabulary
from medsyn.text.lemmas import bag_of

_MAX_NAMES = 1_000_000  # of one vocabulary


class Synset(NamedTuple):
    """One concept's exact names."""

    code: str
    names: list[Name]
    parent: str


def synsets_of(
    vocabularies: Iterable[Vocabulary],
    keep: Callable[[Name], bool],
    key: Callable[[str], str] = bag_of,
) -> list[Synset]:
    """Group the vocabularies' exact names by concept, as sets of synonyms to train on.

    Only names that pass `keep` are taken. Names with one `key` count once: by default, whatever
    their inflection and word order.
    """
    names: dict[str, dict[str, Name]] = defaultdict(dict)
    parents: dict[str, str] = {}
    for vocabulary in vocabularies:
        for entry in islice(vocabulary.entries(), _MAX_NAMES):
            if isinstance(entry, Parent):
                parents.setdefault(entry.concept, entry.parent)
            elif isinstance(entry, Name) and entry.scope != "close" and keep(entry):
                known = names[entry.concept].get(bag := key(entry.text))
                if known is None or ("," in known.text and "," not in entry.text):
                    names[entry.concept][bag] = entry
    return [Synset(code, list(names[code].values()), parents.get(code, "")) for code in names]
