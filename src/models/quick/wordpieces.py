"""Loads a saved tokeniser with only those wordpieces that a few texts can have.

Loading all 30,000 takes twice as long as running the encoder.
"""

import json
from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer


def tokenizer_for(texts: Sequence[str], saved: bytes) -> Tokenizer | None:
    """Return a tokeniser that cuts these texts as a saved one does, or None if that is unusual."""
    if not _is_plain(settings := json.loads(saved)):
        return None
    model = settings["model"]
    pieces, prefix = model["vocab"], model["continuing_subword_prefix"]
    special = (model["unk_token"], *(each["content"] for each in settings["added_tokens"]))
    model["vocab"] = {piece: pieces[piece] for piece in special}
    text = Tokenizer.from_str(json.dumps(settings)).normalizer.normalize_str(" ".join(texts))
    model["vocab"] |= {
        piece: number for piece, number in pieces.items() if piece.removeprefix(prefix) in text
    }
    return Tokenizer.from_str(json.dumps(settings))


def _is_plain(settings: dict[str, Any]) -> bool:
    """Return whether a tokeniser is BERT's own, whose pieces are parts of the normalised text.

    A token that was added later is numbered from the vocabulary's size, which must then stay.
    """
    steps = (settings.get(step) or {} for step in ("normalizer", "pre_tokenizer", "model"))
    kinds = [step.get("type") for step in steps]
    return kinds == ["BertNormalizer", "BertPreTokenizer", "WordPiece"] and all(
        each["content"] in settings["model"]["vocab"] for each in settings["added_tokens"]
    )
