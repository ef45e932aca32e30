"""`medsyn import`: an existing list of synonyms, or a vocabulary's class, as concepts."""

import sys
from pathlib import Path

from medsyn.cli.review import reviewer_named
from medsyn.lexicon.index import open_index
from medsyn.lexicon.lists.importing import import_concepts, of_class
from medsyn.lexicon.lists.reading import read_list
from medsyn.support.errors import UserError
from medsyn.support.text import one_line
from medsyn.terminology.classes import find_class
from medsyn.terminology.sources import choose_vocabularies

_TERMS_NAMED = 20


def import_(
    index: Path, file: Path | None, under: list[str], reviewer: str | None, encoding: str | None
) -> None:
    opened = open_index(index)
    if under:
        vocabularies = choose_vocabularies(["none", str(file)] if file else [])
        concepts = [of_class(opened, find_class(vocabularies, each)) for each in under]
        for concept in concepts:
            members = [text for text, verdict in concept.terms.items() if verdict == "narrower"]
            print(one_line(f"Below {concept.name}: {_some(members) or 'nothing'}."))
    elif file:
        concepts = read_list(file, encoding)
    else:
        raise UserError("Give a FILE, or a vocabulary's class with --under.")
    imported = import_concepts(opened, concepts, reviewer_named(reviewer))
    if imported.kept:
        print(f"Warning: the review's verdicts stay for {_some(imported.kept)}.", file=sys.stderr)
    print(f"Added {imported.terms:,} terms to {imported.concepts:,} concepts.")
    texts = {text for concept in concepts for text in (concept.name, *concept.terms)}
    if uncounted := sum(not opened.store.find(text) for text in texts):
        print(
            f"{uncounted:,} are not among the index's terms. The next `medsyn build` counts them."
        )


def _some(terms: list[str]) -> str:
    more = f" and {len(terms) - _TERMS_NAMED:,} more" if len(terms) > _TERMS_NAMED else ""
    return ", ".join(terms[:_TERMS_NAMED]) + more
