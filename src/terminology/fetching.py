"""Open ontologies that can be downloaded from their publishers, and then used by name."""

from dataclasses import replace
from pathlib import Path

from medsyn.support.errors import UserError
from medsyn.support.storage import NO_CACHE, atomic_file, cache_folder, lock
from medsyn.terminology.readers.files import VocabularyFile
from medsyn.terminology.readers.formats import open_vocabulary
from medsyn.terminology.readers.obo import is_obo, open_obo
from medsyn.terminology.records import Vocabulary

ADDRESS = "https://purl.obolibrary.org/obo/{name}.obo"
LICENCES = {
    "hp": "https://hpo.jax.org/app/license",
    "doid": "CC0 1.0",
    "mondo": "CC BY 4.0",
    "symp": "CC0 1.0",
    "uberon": "CC BY 3.0",
}
_SECONDS = (10, 60)  # to connect, which a firewall may never let happen, and then to answer


def fetched_path(name: str) -> Path:
    """Return the path in the user's cache at which a downloaded ontology is kept."""
    return cache_folder() / "vocabularies" / f"{name}.obo"


def fetched_vocabularies() -> list[Vocabulary]:
    """Open every ontology that has already been downloaded to the cache."""
    return [open_fetched(name) for name in LICENCES if fetched_path(name).is_file()]


def open_fetched(name: str) -> Vocabulary:
    """Open a downloaded ontology by its name. Raise a UserError if it has not been downloaded."""
    path = fetched_path(name)
    if not path.is_file():
        raise UserError(f"{name} has not been fetched. Run `medsyn vocabularies --fetch {name}`.")
    return replace(open_obo(VocabularyFile(path)), name=name, licence=LICENCES[name])


def fetch(name: str) -> Vocabulary:
    """Download an ontology's current release to the cache, and return it as a vocabulary.

    An earlier copy stays until the new one has been read. Any failure raises a UserError.
    """
    import pooch  # slow to import

    if name not in LICENCES:
        raise UserError(f"{name} cannot be fetched. Choose from {', '.join(LICENCES)}.")
    if cache_folder() == NO_CACHE:
        raise UserError(f"You have no home folder to keep {name} in. Set MEDSYN_CACHE to a folder.")
    url, path = ADDRESS.format(name=name), fetched_path(name)
    by_hand = "Try again, or download it yourself and give `build --vocabulary` the file."
    with lock(path), atomic_file(path) as partial:
        try:
            pooch.HTTPDownloader(timeout=_SECONDS)(url, str(partial), None)
        except OSError as error:
            raise UserError(f"Could not download {url} ({error}). {by_hand}") from None
        try:
            is_sound = is_obo(VocabularyFile(partial)) and open_vocabulary(partial)
        except UserError:
            is_sound = False
        if not is_sound:
            raise UserError(f"What came from {url} is not a valid OBO file. {by_hand}")
    return open_fetched(name)
