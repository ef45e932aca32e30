"""Runs a `Finder` over shards of notes, and keeps the finished ones for a run after a kill."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from medsyn.data.records import Note
from medsyn.lexicon.cohort.mentions import Finder, Hit
from medsyn.lexicon.terms.examples import Example
from medsyn.support.hashing import stable_hash
from medsyn.support.records_file import UNREADABLE, load_record, save_record
from medsyn.support.storage import fingerprint, source_hash
from medsyn.support.workers import Workers
from medsyn.text.assertion.cues import Attribute

SHARD_CHARACTERS = 1_000_000


class _Found(NamedTuple):
    hits: list[list[Hit]]
    """For each note."""
    in_other_senses: int


class Search:
    """`folder` takes the hits of each full shard, so it holds patient text until it is deleted."""

    def __init__(self, finder: Finder, workers: Workers, folder: Path) -> None:
        self._finder, self._workers, self._folder = finder, workers, folder
        self._code = source_hash("text/**/*.py", "lexicon/**/*.py")
        self.in_other_senses = 0
        """How many mentions were left out for their sense."""

    def hits(self, notes: Iterable[Note]) -> Iterator[tuple[Note, list[Hit]]]:
        waiting = deque[tuple[list[Note], Path | None, _Found | None]]()

        def unfinished() -> Iterator[list[Note]]:
            for shard, is_full in _shards(notes):
                path = self._path(shard) if is_full else None
                waiting.append((shard, path, earlier := _load(path) if path else None))
                yield [] if earlier else shard

        for new in self._workers.map(partial(_find, self._finder), unfinished(), in_python=True):
            shard, path, earlier = waiting.popleft()
            if path and not earlier:
                save_record(path, new)
            self.in_other_senses += (found := earlier or new).in_other_senses
            yield from zip(shard, found.hits, strict=True)

    def _path(self, shard: Sequence[Note]) -> Path:
        texts = [stable_hash(note.text) for note in shard]
        return self._folder / f"{fingerprint([self._code, self._finder.task, texts])}.npz"


def _shards(notes: Iterable[Note]) -> Iterator[tuple[list[Note], bool]]:
    shard, characters = list[Note](), 0
    for note in notes:
        shard.append(note)
        if (characters := characters + len(note.text)) >= SHARD_CHARACTERS:
            yield shard, True
            shard, characters = [], 0
    yield shard, False


def _find(finder: Finder, notes: Sequence[Note]) -> _Found:
    before = finder.in_other_senses
    return _Found(list(map(finder.hits, notes)), finder.in_other_senses - before)


def _load(path: Path) -> _Found | None:
    def typed(hit: Hit) -> Hit:
        span, attributes = (hit.span[0], hit.span[1]), Attribute(hit.attributes)
        return hit._replace(span=span, attributes=attributes, example=Example(*hit.example))

    with suppress(*UNREADABLE):
        hits, left_out = load_record(path, _Found)
        return _Found([[typed(Hit(*each)) for each in some] for some in hits], left_out)
    return None
