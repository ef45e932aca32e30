"""The folder of shards. Each file is named by its content, so a rerun does only what is missing."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from medsyn.data.records import Note
from medsyn.lexicon.shards.cleaned import (
    Catalogue,
    Cleaned,
    Sentences,
    Texts,
    clean_batch,
    name_of,
)
from medsyn.support.errors import UserError
from medsyn.support.records_file import UNREADABLE, Record, load_record, save_record
from medsyn.support.storage import fingerprint, source_hash
from medsyn.support.workers import Workers

Item = TypeVar("Item")


class ShardStore:
    """Holds, under each name, one record of each of some kinds."""

    def __init__(self, folder: Path, workers: Workers) -> None:
        self.folder, self.workers = folder, workers

    def load(self, name: str, kind: type[Record], can_be_remade: bool = False) -> Record:
        try:
            return load_record(path := self._path(name, kind), kind)
        except UNREADABLE:
            if can_be_remade:
                path.unlink(missing_ok=True)
                raise UserError(f"{path} was damaged. Run the command again.") from None
            raise UserError(
                f"{path} is missing or damaged. Delete {self.folder}, and run `medsyn build` on "
                "all the notes, without --update."
            ) from None

    def cleaned(self, name: str) -> Cleaned:
        return Cleaned(
            self.load(name, Catalogue), self.load(name, Texts), self.load(name, Sentences)
        )

    def clean(self, batches: Iterable[Sequence[Note]]) -> list[str]:
        """Store each batch as a shard, and return their names."""
        named = ((name_of(batch, _cleaner()), batch) for batch in batches)
        return self.make(clean_batch, named, [Catalogue, Texts, Sentences])

    def add(self, shard: Cleaned, source: str) -> str:
        """Store a part of the shard named `source`."""
        self._save(name := fingerprint([source, shard.catalogue.hashes.tolist()]), shard)
        return name

    def make(
        self,
        step: Callable[[Item], Iterable[NamedTuple]],
        named: Iterable[tuple[str, Item]],
        kinds: Sequence[type],
        label: str | None = None,
        total: int | None = None,
    ) -> list[str]:
        """Store what `step` makes of each item, unless its name has all `kinds` already."""
        names: list[str] = []
        missing: list[str] = []

        def items() -> Iterator[Item]:
            for name, item in named:
                names.append(name)
                if not self.has(name, kinds):
                    missing.append(name)
                    yield item

        for number, records in enumerate(self.workers.map(step, items(), label, total, True)):
            self._save(missing[number], records)
        return names

    def has(self, name: str, kinds: Sequence[type]) -> bool:
        return all(self._path(name, kind).exists() for kind in kinds)

    def keep_only(self, names: Collection[str]) -> None:
        for path in self.folder.glob("*.npz*"):
            if path.name.partition(".")[0] not in names:
                path.unlink()

    def _save(self, name: str, records: Iterable[NamedTuple]) -> None:
        for record in records:
            save_record(self._path(name, type(record)), record)

    def _path(self, name: str, kind: type) -> Path:
        return self.folder / f"{Path(name).name}.{kind.__name__.lower()}.npz"


def _cleaner() -> str:
    return source_hash("text/**/*.py", "lexicon/shards/*.py")
