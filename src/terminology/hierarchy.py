"""Walks a vocabulary's hierarchy of concepts."""

from collections import defaultdict
from collections.abc import Iterable


def descendants(links: Iterable[tuple[str, str]], roots: set[str]) -> set[str]:
    """Return `roots` and every concept below them, given (concept, parent) pairs."""
    children = defaultdict(list)
    for concept, parent in links:
        children[parent].append(concept)
    found, level = set(roots), roots
    while level := {child for parent in level for child in children[parent]} - found:
        found |= level
    return found
