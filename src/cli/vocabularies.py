"""`medsyn vocabularies`: lists the vocabularies at hand or those of an index, or fetches one."""

from pathlib import Path

from medsyn.lexicon.storage.folder import vocabularies_of
from medsyn.support.terminal import print_json, print_table
from medsyn.terminology import fetching
from medsyn.terminology.defaults import default_vocabularies
from medsyn.terminology.records import Vocabulary

_FIELDS = ("name", "version", "licence")


def vocabularies(index: Path | None, fetch: list[str], as_json: bool) -> None:
    """Print the available vocabularies or those of an index, or download the named ones."""
    if index:
        title, rows = f"Vocabularies of {index}", vocabularies_of(index)
    elif fetch:
        title = "Fetched"
        rows = [_row(fetching.fetch(name), is_default=False) for name in dict.fromkeys(fetch)]
    else:
        title = "Vocabularies"
        rows = [_row(vocabulary, is_default=True) for vocabulary in default_vocabularies()]
        rows += [_row(fetched, is_default=False) for fetched in fetching.fetched_vocabularies()]
    if as_json:
        print_json(rows)
    elif not rows:
        print(f"{index} was built without vocabularies.")
    else:
        print_table(title, list(rows[0]), (list(row.values()) for row in rows))
        if not index and not fetch:
            print(f"`--fetch NAME` downloads one of {', '.join(fetching.LICENCES)}.")


def _row(vocabulary: Vocabulary, is_default: bool) -> dict[str, str]:
    """Return a vocabulary's row in the listing: name, version, licence, and when it is used."""
    used = "by default" if is_default else f"with --vocabulary {vocabulary.name}"
    return {field: getattr(vocabulary, field) for field in _FIELDS} | {"used": used}
