"""Names the sources behind a link: which vocabulary, and which definition in which note."""

from collections.abc import Sequence

from medsyn.lexicon.table.table import Table
from medsyn.models.match_flags import MatchFlags

SOURCED = MatchFlags.VOCABULARY.value | MatchFlags.DEFINITION.value


def evidence_for(table: Table, first: int, second: int, flags: int) -> tuple[int, Sequence[str]]:
    """Return a pair's flags, and a line for each vocabulary or note that gives the pair.

    The flags gain `BRAND` if one of the two is a drug's brand name.
    """
    if not flags & SOURCED:
        return flags, ()
    knowledge, bags, lines = table.knowledge, table.lemmas.bags, []
    scopes = [knowledge.named.get(bags[row], {}) for row in (first, second)]
    for index in sorted(scopes[0].keys() & scopes[1].keys()):
        concept, both = knowledge.concepts[index], (scopes[0][index], scopes[1][index])
        if "close" not in both:
            lines.append(f"{concept.vocabulary}: both name {concept.code}")
            texts = (table.lemmas.rows[row].text for row in (first, second))
            if concept.type == "drug" and any(map(_is_brand, texts, both)):
                flags |= MatchFlags.BRAND.value
    for short, long in ((first, second), (second, first)):
        if listing := table.listed[short].get(bags[long]):
            lines.append(f"{listing.vocabulary}: {listing.short} is {listing.long}")
        if defined := table.defined[short].get(bags[long]):
            text = table.lemmas.rows[short].text
            lines.append(f"note {defined.note} defines {text} as {defined.long_form}")
    return flags, lines


def _is_brand(text: str, scope: str) -> bool:
    """Return whether a drug's name is a brand: listed as one, or written with a capital."""
    return scope == "brand" or (scope == "exact" and text.istitle())
