"""The phrase vectors of the model that `medsyn build` trains, straight from its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from medsyn.models.embeddings import MAPS, PhraseVectors
from medsyn.models.quick.bert import QuickBert
from medsyn.models.quick.weights import mapped_weights
from medsyn.models.subwords import HALF_WEIGHT_FREQUENCY, gram_hashes
from medsyn.support.arrays import Vectors, unit
from medsyn.support.storage import file_sha256, file_xxh3, read_json
from medsyn.text.cleaning.version import CLEANER_VERSION
from medsyn.text.words import Phrase


class QuickPhrases:
    """The hybrid's phrase encoder in NumPy, which gives the vectors of `Hybrid.embed_phrases`."""

    def __init__(self, folder: Path, backbone: QuickBert | None) -> None:
        """Read a saved hybrid's n-gram vectors and word frequencies from `folder`."""
        self._backbone, words = backbone, read_json(folder / "vocabulary.json")["words"]
        weights = mapped_weights(folder / "weights.safetensors")
        self._grams = weights["encoder.network.grams"]
        shares = weights["encoder.usage.frequencies"].tolist()
        self._frequencies = dict(zip(words, shares, strict=True))
        self.folder = folder

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """Open a saved hybrid without torch, or return None if the folder needs `load_model`.

        That is so for another model, an unusual backbone, post-processing, or a folder that is
        damaged or from a newer medsyn.
        """
        try:
            manifest = read_json(folder / "medsyn.json")
            if (manifest["format"], manifest["model"], manifest["target"]) != (1, "hybrid", None):
                return None
            if MAPS in manifest["sha256"] or manifest.get("cleaner", 0) > CLEANER_VERSION:
                return None
            kind, checksum = ("xxh3", file_xxh3) if "xxh3" in manifest else ("sha256", file_sha256)
            if any(checksum(folder / name) != manifest[kind][name] for name in manifest["sha256"]):
                return None
            if not manifest["settings"]["backbone"]:
                return cls(folder, None)
            return cls(folder, bert) if (bert := QuickBert.open(folder / "backbone")) else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def embed_phrases(self, phrases: Sequence[Phrase]) -> PhraseVectors:
        """Return each phrase's learned vector and its backbone vector.

        Without a backbone, the learned vector serves as both.
        """
        nothing = np.zeros(self._grams.shape[1], dtype=np.float32)
        usage = unit(np.array([sum(map(self._word_vector, phrase), nothing) for phrase in phrases]))
        texts = list(map(" ".join, phrases))
        return PhraseVectors(usage, self._backbone(texts) if self._backbone else usage)

    def _word_vector(self, word: str) -> Vectors:
        """Return a word's unit vector from its character n-grams, scaled down if it is frequent."""
        [vector] = unit(self._grams[gram_hashes(word) % len(self._grams)].sum(axis=0)[None])
        return np.asarray(vector / (1 + self._frequencies.get(word, 0) / HALF_WEIGHT_FREQUENCY))
