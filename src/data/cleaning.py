"""Cleans notes, and carries their mentions over."""

from dataclasses import replace
from functools import lru_cache

from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import MAX_MENTION_CHARACTERS, Mention, Note
from medsyn.text.cleaning.cleaner import Cleaned, clean


def clean_note(note: Note, stats: ReadStats | None = None) -> Note:
    """Return a copy of the note with its text cleaned of markup and export damage, and count in
    `stats` what was removed.
    """
    cleaned = clean(note.text)
    if stats:
        stats.cleaned.update(f"note(s) of {kind}" for kind in cleaned.found)
    return replace(note, text=cleaned.text, is_clean=True)


def clean_mention(mention: Mention) -> Mention:
    """Return the mention in the cleaned text of its note, with its offsets moved to match.

    A mention that cleaning would remove, as one inside a tag, is returned as it is.
    """
    if mention.note.is_clean or not (cleaned := _clean_cached(mention.note.text)).rewrites:
        return mention
    moved = map(cleaned.from_source, mention.spans)
    spans = tuple((start, end) for start, end in moved if cleaned.text[start:end].strip())
    if not 0 < sum(end - start for start, end in spans) <= MAX_MENTION_CHARACTERS:
        return mention
    return Mention(replace(mention.note, text=cleaned.text, is_clean=True), spans)


@lru_cache(maxsize=1024)
def _clean_cached(text: str) -> Cleaned:
    """Clean a text, and cache the result for the note's other mentions."""
    return clean(text)
