"""What the judge learns from vocabularies. A fifth of HPO is kept back, to test on."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable

from medsyn.terminology.records import Abbreviation, Vocabulary
from medsyn.terminology.synsets import Synset, synsets_of
from medsyn.text.lemmas import bag_of

_PLAIN_SHORT_FORM = re.compile("[A-Za-z]{2,6}|[a-z]/[a-z]")


def read_synsets(vocabularies: Iterable[Vocabulary]) -> list[Synset]:
    """Group the vocabularies' names by concept, leaving out drugs."""
    return synsets_of(vocabularies, lambda name: name.type != "drug")


def is_withheld(code: str) -> bool:
    """Return whether a code is in the fifth of HPO that is kept out of fitting, for testing."""
    return code.startswith("HP:") and zlib.crc32(code.encode()) % 5 == 0


def withheld_bags(synsets: Iterable[Synset]) -> set[str]:
    """Return the normalised names of the withheld concepts, which no fitting may use."""
    return {bag_of(name.text) for each in synsets if is_withheld(each.code) for name in each.names}


def usual_short_forms(vocabularies: Iterable[Vocabulary]) -> dict[str, str]:
    """Map each listed long form to a short form of which it is the only or the usual sense."""
    senses: dict[str, dict[str, float]] = defaultdict(dict)
    for entry in (entry for vocabulary in vocabularies for entry in vocabulary.entries()):
        if isinstance(entry, Abbreviation) and _PLAIN_SHORT_FORM.fullmatch(entry.short):
            shares, long = senses[entry.short.casefold()], entry.long.casefold()
            shares[long] = max(shares.get(long, 0), entry.share or 0)
    return {
        long: short
        for short, shares in sorted(senses.items())
        for long, share in shares.items()
        if (share > 0.5 or len(shares) == 1) and len(long) > len(short) + 2
    }
