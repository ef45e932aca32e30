"""Has a build's terms embedded in another process while the build goes on. It imports no torch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from medsyn.models.manifest import MANIFEST
from medsyn.models.quick.bert import QuickBert
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.support.arrays import Vectors
from medsyn.support.records_file import UNREADABLE, save_array
from medsyn.support.sidecar import Sidecar
from medsyn.support.storage import atomic_file, file_sha256, fingerprint, source_hash
from medsyn.text.words import Phrase

if TYPE_CHECKING:
    from medsyn.models.quick.bulk import BulkBert

_TEXTS_IN_A_PART = 4096
_WORDS_KEPT = 2**15


class BulkPhrases(QuickPhrases):
    """`QuickPhrases` for thousands of phrases, which it is told of beforehand."""

    def __init__(self, folder: Path, backbone: QuickBert | None) -> None:
        """Open a saved hybrid, and remember the vectors of recent words."""
        super().__init__(folder, backbone)
        self._remembered = lru_cache(_WORDS_KEPT)(super()._word_vector)
        self._ahead: _BertAhead | None = None

    def work_with(self, sidecar: Sidecar, scratch: Path, threads: int) -> None:
        """Let a sidecar run the backbone. Its vectors stay in `scratch`, in case of a kill."""
        if self._backbone:
            code = source_hash("models/quick/*.py")
            name = f"vectors-{fingerprint([code, file_sha256(self.folder / MANIFEST)])}"
            self._backbone = self._ahead = _BertAhead(
                self.folder / "backbone", sidecar, scratch / name, threads
            )

    def expect(self, phrases: Sequence[Phrase]) -> None:
        """Start on the phrases that will be asked for, in that order. Call this once."""
        if self._ahead:
            self._ahead.expect(list(map(" ".join, phrases)))

    def _word_vector(self, word: str) -> Vectors:
        """Return a word's weighted vector, which is worked out once for all its phrases."""
        return self._remembered(word)


class _BertAhead(QuickBert):
    """Reads the vectors of expected texts from files, which a sidecar writes with `BulkBert`."""

    def __init__(self, folder: Path, sidecar: Sidecar, scratch: Path, threads: int) -> None:
        super().__init__(folder)
        self._sidecar, self._scratch = sidecar, scratch
        self._write = partial(_write_vectors, folder, threads)
        self._parts, self._places = list[Callable[[], Path]](), dict[str, int]()

    def expect(self, texts: Sequence[str]) -> None:
        """Queue the texts in parts, after which the sidecar ends."""
        texts = list(dict.fromkeys(texts))
        self._places = {text: at for at, text in enumerate(texts)}
        for start in range(0, len(texts), _TEXTS_IN_A_PART):
            some = texts[start : start + _TEXTS_IN_A_PART]
            work = partial(self._write, some, self._scratch / f"{fingerprint(some)}.npy")
            self._parts.append(self._sidecar.submit(work))
        self._sidecar.rest()

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """Return each text's vector, waiting for an expected one, and embedding any other here."""
        places = np.array([self._places.get(text, -1) for text in texts], dtype=np.int64)
        parts, rows = np.divmod(places, _TEXTS_IN_A_PART)
        vectors = np.empty((len(texts), self._config["hidden_size"]), dtype=np.float32)
        for part in np.unique(parts).tolist():
            some = np.flatnonzero(parts == part)
            if part < 0:
                vectors[some] = super().__call__([texts[at] for at in some.tolist()])
            else:
                vectors[some] = np.load(self._parts[part](), mmap_mode="r")[rows[some]]
        return vectors


def load_backbone(model: Path) -> None:
    """Load a saved hybrid's BERT, if it has a plain one, so that this process has it ready."""
    if (model / "backbone").exists() and QuickBert.open(model / "backbone"):
        _bulk_bert(model / "backbone", file_sha256(model / MANIFEST))


def _write_vectors(bert: Path, threads: int, texts: list[str], path: Path) -> Path:
    """Embed texts into a file, unless an earlier build has, and return its path."""
    with suppress(*UNREADABLE):
        if len(np.load(path, mmap_mode="r")) == len(texts):
            return path
    vectors = _bulk_bert(bert, file_sha256(bert.parent / MANIFEST))(texts, threads)
    with atomic_file(path) as partial_file:
        save_array(partial_file, vectors.astype(np.float16))
    return path


@lru_cache(1)
def _bulk_bert(folder: Path, checksum: str) -> "BulkBert":
    """Load a BERT, or return the last one if its folder and its model's checksum are the same."""
    from medsyn.models.quick.bulk import BulkBert

    return BulkBert(folder)
