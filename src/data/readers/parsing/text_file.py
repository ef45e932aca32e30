"""Opens input files as text, handling gzip and encodings for all readers."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TextIO, cast

import chardet
import ftfy.bad_codecs  # noqa: F401 (it registers the codec)

from medsyn.support.errors import Setting, UserError

MAX_NOTE_CHARACTERS = 5_000_000
_MAX_LINE_CHARACTERS = 10 * MAX_NOTE_CHARACTERS  # JSON's escapes and mentions need room
_SAMPLE_BYTES = 2**18
_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_WINDOWS = "sloppy-windows-1252"
"""ftfy's has a character for every byte, so that the cleaner can undo a misreading."""
_HEAD_CHARACTERS = 2**16


@dataclass(frozen=True)
class TextFile:
    """An input file, possibly gzipped, whose encoding is detected on first use."""

    path: Path
    named_encoding: str | None = None

    @property
    def suffix(self) -> str:
        """The file's suffix in lower case, ignoring a final .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def is_binary(self) -> bool:
        return self.suffix in (".parquet", ".xlsx", ".xlsm")

    @cached_property
    def head(self) -> str:
        """The start of the text, long enough to recognise its format."""
        if self.is_binary:
            return ""
        with self.open() as file:
            head = file.read(_HEAD_CHARACTERS)
        # Gzip, or UTF-16 without its byte-order mark.
        if head.startswith("\x1f") or head.count("\0") > len(head) / 4:
            raise UserError(
                f"{self.path} is not text in one known encoding. ", *self._other_remedies()
            )
        return head

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            with opener(self.path, "rb") as file:
                yield cast(IO[bytes], file)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UserError(
                f"{self.path} is not a whole gzip file. Copy it again, or drop the .gz if it is "
                "plain text."
            ) from None

    @contextmanager
    def open(self, newline: str | None = None) -> Iterator[TextIO]:
        try:
            with (
                self.open_bytes() as raw,
                io.TextIOWrapper(raw, self._encoding, newline=newline) as file,
            ):
                yield file
        except UnicodeError:
            raise self._undecodable() from None

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield the location (file and line number) and the text of each line that is not blank."""
        with self.open() as file:
            for number, line in self.numbered(file):
                if not line.isspace():
                    yield f"{self.path}, line {number}", line.removesuffix("\n")

    def numbered(self, file: TextIO) -> Iterator[tuple[int, str]]:
        """Yield the lines of this file, once opened, and refuse one that is past the limit."""
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == _MAX_LINE_CHARACTERS:
                raise too_long(f"{self.path}, line {number}")
            yield number, line

    def read_note(self) -> str:
        """Return the text with its line ends unchanged, since offsets may count them."""
        with self.open(newline="") as file:
            return file.read(MAX_NOTE_CHARACTERS + 1)

    @cached_property
    def _encoding(self) -> str:
        with self.open_bytes() as file:
            return encoding_of(file.read(_SAMPLE_BYTES), self.named_encoding)

    def _undecodable(self) -> UserError:
        with self.open_bytes() as raw, io.TextIOWrapper(raw, self._encoding, "replace") as file:
            blocks = iter(lambda: file.read(_SAMPLE_BYTES), "")
            line = 1
            for good, is_bad, _ in (block.partition("\ufffd") for block in blocks):
                line += good.count("\n")
                if is_bad:
                    break
        return UserError(
            f"{self.path}, line {line}: not text in one known encoding. Correct that line; "
            "`iconv -c -f utf-8 -t utf-8` drops stray bytes from UTF-8. ",
            *self._other_remedies(),
        )

    def _other_remedies(self) -> list[str]:
        flag = Setting("data.encoding=cp1252")
        return ["Name another encoding as in ", flag, ", or end a gzipped file's name in .gz."]


def encoding_of(sample: bytes, named: str | None) -> str:
    """UTF-8 or UTF-16 if the sample is that, or else the encoding that was named."""
    # A whole file gets a line end, or a last accent would pass for a character that was cut short.
    found = chardet.detect(
        sample + b"\n\n",
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_UNICODE,
        no_match_encoding=None,
    )
    return (named or "utf-8") if sample.isascii() else found["encoding"] or named or _WINDOWS


def too_long(location: str) -> UserError:
    """Return the error for a note that exceeds `MAX_NOTE_CHARACTERS`."""
    return UserError(
        f"{location}: the note is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters. "
        "Split it into several notes."
    )
