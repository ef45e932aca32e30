"""What MeSH's tree numbers, such as C14.907.489, say about their concepts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from medsyn.terminology.records import Parent, Scope, TermType

_TREE_NUMBER = re.compile(r"[A-Z]\d\d(\.\d{3})*")
_TOPIC = re.compile(r"F0[124]|[IMN]0\d")


def tree_type(numbers: Collection[str]) -> TermType | None:
    """Return "finding" if any MeSH tree number is a disease's or a mental disorder's, or None."""
    return "finding" if any(number.startswith(("C", "F03")) for number in numbers) else None


def entry_scope(scope: Scope, numbers: Collection[str]) -> Scope:
    """Return a name's scope, lowered from exact to close if its MeSH heading is only a topic.

    Headings on behaviour or society are topics: "Siblings" has "Brother" and "Sister".
    """
    is_topic = any(map(_TOPIC.match, numbers)) and not tree_type(numbers)
    return "close" if is_topic and scope == "exact" else scope


def tree_codes(trees: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Map each MeSH heading to a code made from a tree number, for sources whose ids are wrong.

    It is the first tree number that the heading alone has, or failing that the heading itself.
    """
    uses = Counter(number for numbers in trees.values() for number in set(numbers))
    return {
        heading: min(
            (f"MESH:{n}" for n in numbers if uses[n] == 1 and _TREE_NUMBER.fullmatch(n)),
            default=heading,
        )
        for heading, numbers in trees.items()
    }


def tree_parents(trees: Mapping[str, Collection[str]]) -> Iterator[Parent]:
    """Yield a link from each concept to those one level above it, going by MeSH's tree numbers."""
    owners = {number: concept for concept, numbers in trees.items() for number in numbers}
    for concept, numbers in trees.items():
        above = {n.rpartition(".")[0] for n in numbers if _TREE_NUMBER.fullmatch(n)}
        for parent in sorted({owners[number] for number in above if number in owners} - {concept}):
            yield Parent(concept, parent)
