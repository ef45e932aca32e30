"""Large lists and dictionaries in one SQLite file, of which a reader decodes only what it asks for.

Each is cut into pages of about 16 items, in MessagePack: a list in order, and a dictionary by the
hashes of its keys. A row for each item would take several times as long to write. Pages have
checksums.
"""

import sqlite3
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, overload
from zlib import crc32

import msgpack

Key = TypeVar("Key", bound=str | tuple[str | int, ...])
Item = TypeVar("Item")
Paged = Sequence[Any] | Mapping[Any, Any]

_ITEMS_EACH = 16
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE pages (number INTEGER PRIMARY KEY, checksum INTEGER, items BLOB);
"""
_CONTENTS = 0  # the page that has each collection's name, first page and size
_ANY_TEXT = "surrogatepass"


def save_pages(path: Path, collections: Mapping[str, Paged]) -> None:
    """Write named lists and dictionaries to a new file. A key is a string or a flat tuple."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_TABLES)
        first, contents = _CONTENTS + 1, []
        for name, items in collections.items():
            _insert(database, first, _cut(items))
            contents.append((name, first, len(items)))
            first += _pages_for(len(items))
        _insert(database, _CONTENTS, [contents])


def _insert(database: sqlite3.Connection, first: int, pages: Sequence[Any]) -> None:
    """Add some consecutive pages. A checksum covers its page's number too."""
    encoded = enumerate(map(msgpack.Packer(unicode_errors=_ANY_TEXT).pack, pages), start=first)
    rows = ((number, crc32(items, number), items) for number, items in encoded)
    database.executemany("INSERT INTO pages VALUES (?, ?, ?)", rows)


def _as_it_is(item: Any) -> Any:
    """Return an item as it was unpacked."""
    return item


class Pages:
    """A file that `save_pages` wrote. Whatever is wrong with it is raised as `if_damaged`."""

    def __init__(self, path: Path, if_damaged: Exception) -> None:
        """Open the file for reading only, and read its table of contents."""
        self._if_damaged = if_damaged
        try:
            address = f"{path.absolute().as_uri()}?immutable=1&mode=ro"
            self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        except sqlite3.DatabaseError:
            raise if_damaged from None
        self._contents = {name: (first, size) for name, first, size in self.read(_CONTENTS)}

    def rows(self, name: str, decode: Callable[[Any], Item] = _as_it_is) -> Sequence[Item]:
        """Return a stored list. `decode` makes an item from its data, where tuples are lists."""
        return _PagedRows(self, *self._place_of(name), decode)

    def mapping(self, name: str, decode: Callable[[Any], Item] = _as_it_is) -> Mapping[Any, Item]:
        """Return a stored dictionary, whose order is lost. `decode` makes a value from its data."""
        return _PagedMapping(self, *self._place_of(name), decode)

    def read(self, first: int, count: int = 1) -> list[Any]:
        """Return the items of some consecutive pages, as one list."""
        query = "SELECT checksum, items FROM pages WHERE number >= ? AND number < ? ORDER BY number"
        try:
            found = enumerate(self._database.execute(query, (first, first + count)), start=first)
            sound = [items for at, (checksum, items) in found if crc32(items, at) == checksum]
            if len(sound) == count:
                pages = (msgpack.unpackb(each, unicode_errors=_ANY_TEXT) for each in sound)
                return list(chain.from_iterable(pages))
        except (sqlite3.DatabaseError, ValueError, TypeError):
            pass
        raise self._if_damaged from None

    def _place_of(self, name: str) -> tuple[int, int]:
        """Return the first page and the number of items of a stored collection."""
        if name not in self._contents:
            raise self._if_damaged
        return self._contents[name]


class _PagedRows(Sequence[Item]):
    """A stored list. It keeps the items that it has read."""

    def __init__(self, file: Pages, first: int, size: int, decode: Callable[[Any], Item]) -> None:
        self._file, self._first, self._numbers, self._decode = file, first, range(size), decode
        page = cache(lambda number: file.read(first + number))
        self._item = cache(lambda row: decode(page(row // _ITEMS_EACH)[row % _ITEMS_EACH]))

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._whole)

    @overload
    def __getitem__(self, row: int) -> Item: ...

    @overload
    def __getitem__(self, row: slice) -> list[Item]: ...

    def __getitem__(self, row: int | slice) -> Item | list[Item]:
        return self._whole[row] if isinstance(row, slice) else self._item(self._numbers[row])

    @cached_property
    def _whole(self) -> list[Item]:
        """All the items, read in one go."""
        items = self._file.read(self._first, _pages_for(len(self)))
        return items if self._decode is _as_it_is else list(map(self._decode, items))


class _PagedMapping(Mapping[Key, Item]):
    """A stored dictionary. It keeps the pages that it has read."""

    def __init__(self, file: Pages, first: int, size: int, decode: Callable[[Any], Item]) -> None:
        self._file, self._first, self._size, self._decode = file, first, size, decode
        self._count, self._page = _pages_for(size), cache(self._read_page)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Key]:
        return (key for number in range(self._count) for key in self._page(number))

    def __getitem__(self, key: Key) -> Item:
        return self._decode(self._page(_page_of(key, self._count))[key])

    def __contains__(self, key: object) -> bool:
        return key in self._page(_page_of(key, self._count))

    def get(self, key: Key, default: Any = None) -> Any:
        """Return a key's value or else the default, without the cost of an exception."""
        page = self._page(_page_of(key, self._count))
        return self._decode(page[key]) if key in page else default

    def items(self) -> ItemsView[Key, Item]:
        """Return all the keys with their values, read in one go."""
        whole = _as_dictionary(self._file.read(self._first, self._count))
        return dict(zip(whole, map(self._decode, whole.values()), strict=True)).items()

    def _read_page(self, number: int) -> dict[Any, Any]:
        """Return one page's keys, with their values as they were unpacked."""
        return _as_dictionary(self._file.read(self._first + number))


def _as_dictionary(items: list[Any]) -> dict[Any, Any]:
    """Make a dictionary of a list in which each key is followed by its value."""
    keys = items[::2]
    if keys and isinstance(keys[0], list):
        keys = list(map(tuple, keys))
    return dict(zip(keys, items[1::2], strict=True))


def _cut(items: Paged) -> list[Any]:
    """Cut a list or a dictionary into pages. A dictionary's have each key and then its value."""
    count = _pages_for(len(items))
    if not isinstance(items, Mapping):
        return [items[at * _ITEMS_EACH : (at + 1) * _ITEMS_EACH] for at in range(count)]
    pages: list[list[Any]] = [[] for _ in range(count)]
    for item in items.items():
        pages[_page_of(item[0], count)] += item
    return pages


def _pages_for(size: int) -> int:
    """Return how many pages so many items take. Even none take one."""
    return 1 + size // _ITEMS_EACH


def _page_of(key: Any, count: int) -> int:
    """Return the page of a key, by a hash that is the same in every process."""
    text = key if isinstance(key, str) else " ".join(map(str, key))
    return crc32(text.encode(errors=_ANY_TEXT)) % count
