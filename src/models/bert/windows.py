"""Cuts sentences into windows that fit the encoder, and locates mentions' wordpieces in them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal

from medsyn.data.contexts import find_contexts
from medsyn.data.records import Mention

Pieces = Literal["mention", "all", "first"]
"""Which wordpieces are pooled: the mention's, the whole window's, or its first, such as [CLS]."""

Windows = dict[tuple[int, ...], list[tuple[int, list[int]]]]
"""Each distinct window of token ids -> (mention index, positions to pool) for its mentions."""


def find_windows(
    mentions: Sequence[Mention], tokenizer: Any, max_length: int, pieces: Pieces
) -> Windows:
    """Cut a window of up to `max_length` tokens around each mention, from its sentence.

    Returns each distinct window's token ids, with its mentions and the positions to pool for each.
    """

    @lru_cache(maxsize=1)
    def tokenise(text: str) -> tuple[list[int], list[int], list[int], list[tuple[int, int]]]:
        """Split a text's token ids into leading special ones, its own, and trailing special ones.

        The fourth result is the character span of each of its own.
        """
        encoding = tokenizer(text, return_offsets_mapping=True, split_special_tokens=True)
        own = [index for index, part in enumerate(encoding.sequence_ids()) if part is not None]
        start, end = (own[0], own[-1] + 1) if own else (0, 0)
        ids = encoding["input_ids"]
        return ids[:start], ids[start:end], ids[end:], encoding["offset_mapping"][start:end]

    windows: Windows = defaultdict(list)
    for index, (mention, context) in enumerate(zip(mentions, find_contexts(mentions), strict=True)):
        offset, end = context.span
        opening, ids, closing, offsets = tokenise(_one_line(mention.note.text[offset:end]))
        covered = [
            position
            for position, (first, last) in enumerate(offsets)
            if any(first + offset < stop and start < last + offset for start, stop in mention.spans)
        ]
        width = max_length - len(opening) - len(closing)
        for start, run in _place_windows(covered, len(ids), width):
            window = (*opening, *ids[start : start + width], *closing)
            positions = {
                "mention": [len(opening) + position - start for position in run],
                "all": list(range(len(window))),
                "first": [0],
            }
            windows[window].append((index, positions[pieces]))
    return windows


def _place_windows(covered: list[int], length: int, width: int) -> Iterator[tuple[int, list[int]]]:
    """Yield the start of each window over a mention, with the mention's positions inside it.

    One centred window is enough, unless the mention's wordpieces span more than `width`.
    """
    while covered:
        run = [position for position in covered if position - covered[0] < width]
        spare = width - (run[-1] - run[0] + 1)
        yield max(0, min(run[0] - spare // 2, length - width)), run
        covered = covered[len(run) :]


def _one_line(text: str) -> str:
    """Replace line breaks with spaces, one for one, so that character offsets stay valid."""
    return text.replace("\r", " ").replace("\n", " ")
