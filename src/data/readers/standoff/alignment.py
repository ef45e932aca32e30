"""Aligns labels with their note's text, and checks each span against its quote.

Offsets usually count characters, but a file that went through Windows may or may not count its
carriage returns, and some tools count bytes. The convention that fits the most labels is used.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from medsyn.data.annotations import AnnotatedNote, Annotation, canonical_concept
from medsyn.data.readers.documents import Document, Label, ReadStats
from medsyn.data.readers.options import ReadOptions
from medsyn.data.records import Mention
from medsyn.support.errors import UserError
from medsyn.text.sentences import Span

_OffsetMap = Callable[[int], int]
"""Maps an offset in a file to one in the note's text, whose line ends are line feeds."""


def annotate(document: Document, options: ReadOptions, stats: ReadStats) -> AnnotatedNote:
    """Turn a document's labels into annotations, aligning their offsets with the note's text and
    checking their quotes.

    A label that does not fit is an error, or is counted and skipped, as `options.on_mismatch` says.
    """
    note = document.note
    offset_map: _OffsetMap = _identity
    if not document.exact:
        _, offset_map = best_offset_map(note.text, document.labels)
        note = replace(note, text=with_line_feeds(note.text))
    annotations = []
    for label in document.labels:
        try:
            mention = Mention(note, _spans(label, offset_map))
            if label.quote is not None and not _same_letters(mention.text, label.quote):
                raise UserError(
                    f"Note {note.id!r} has another text at these offsets than the one quoted. "
                    "Correct the offsets or the text."
                )
        except UserError as error:
            if options.on_mismatch == "stop":
                raise UserError(
                    f"{label.location}: {error} data.on_mismatch=skip leaves such mentions out."
                ) from None
            stats.skipped["mention(s) whose offsets do not fit the text"] += 1
            continue
        if label.quote is not None and label.quote.split() != mention.text.split():
            stats.remarks["mention(s) quoted with other symbols"] += 1
        annotations.append(Annotation(mention, canonical_concept(label.concept), label.type))
    return AnnotatedNote(note, tuple(annotations), document.location)


def best_offset_map(raw: str, labels: Sequence[Label]) -> tuple[int, _OffsetMap]:
    """Find the way of counting offsets that fits the most labels, and return how many still do not
    fit, and its conversion function.

    A tie goes to plain character offsets.
    """
    text = with_line_feeds(raw)
    best: tuple[int, _OffsetMap] = (len(labels) + 1, _identity)
    for offset_map in _offset_maps(raw, any(label.quote for label in labels)):
        misses = sum(not _fits(text, _spans(label, offset_map), label.quote) for label in labels)
        best = min(best, (misses, offset_map), key=lambda pair: pair[0])
        if not misses:
            break
    return best


def _offset_maps(raw: str, has_quotes: bool) -> Iterator[_OffsetMap]:
    """Yield a conversion function for each way in which a file may count offsets: characters,
    characters with carriage returns, or bytes.
    """
    yield _identity
    if "\r\n" in raw:
        yield lambda offset: offset - raw.count("\r\n", 0, offset + 1)
    if has_quotes and not raw.isascii():
        for text in dict.fromkeys([with_line_feeds(raw), raw]):
            yield _from_bytes(text.encode())


def _from_bytes(encoded: bytes) -> _OffsetMap:
    """Return a function that converts an offset in UTF-8 bytes to one in characters, with line
    feeds as line ends.
    """
    return lambda offset: len(with_line_feeds(encoded[:offset].decode(errors="ignore")))


def _identity(offset: int) -> int:
    """Return the offset unchanged."""
    return offset


def _spans(label: Label, offset_map: _OffsetMap) -> tuple[Span, ...]:
    """Return a label's distinct spans in order, with their offsets converted to those of the note's
    text.
    """
    return tuple(sorted({(offset_map(start), offset_map(end)) for start, end in label.spans}))


def with_line_feeds(text: str) -> str:
    """Convert CRLF and CR line ends to LF."""
    return re.sub("\r\n?", "\n", text)


def _fits(text: str, spans: Sequence[Span], quote: str | None) -> bool:
    """Return whether the text at some spans matches the quote, or without a quote, whether they
    start and end at word boundaries.
    """
    fragments = [text[start:end] for start, end in spans]
    if quote is not None:
        return _same_letters(" ".join(fragments), quote)
    # With nothing to compare, a span should at least start and end with a word.
    cuts = (text[max(0, edge - 1) : edge + 1] for span in spans for edge in span)
    splits_a_word = any(len(cut) == 2 and cut.isalnum() for cut in cuts)
    return not splits_a_word and all(part and part == part.strip() for part in fragments)


def _same_letters(found: str, quote: str) -> bool:
    """Return whether the text found matches its quote, allowing for white space and for symbols
    that an export replaced.

    Exports replace Greek letters and quote marks, but never an ASCII letter or digit.
    """
    if found.split() == quote.split():
        return True
    if len(found) != len(quote):
        return False
    differing = [actual for actual, quoted in zip(found, quote, strict=True) if actual != quoted]
    # At most half, or any text in another script would pass.
    return 2 * len(differing) <= len(found) and not re.search("[A-Za-z0-9]", "".join(differing))
