"""A sentence-transformers model, run by that library with its own pooling and similarity."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from medsyn.data.records import Mention
from medsyn.models.bert.pretrained import folder_or_name, silence_transformers
from medsyn.models.hub import folder_of
from medsyn.models.interface import View
from medsyn.models.vectors import VectorModel, Vectors
from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.support.settings import Settings
from medsyn.support.storage import file_sha256, files_in, fingerprint

_STRINGS_AT_ONCE, _BATCH = 2048, 128


class SentenceSettings(Settings):
    """The keys of conf/model/sentence_transformer.yaml."""

    pretrained: str
    prompt: str | None


class SentenceEncoder(VectorModel):
    """A frozen sentence encoder, which sees a mention's string and not its note."""

    name = "sentence_transformer"
    label = "Sentence encoder"
    settings: SentenceSettings

    def __init__(self, **settings: object) -> None:
        """Parse the settings, and name the pretrained encoder, which loads on first use."""
        self.settings = SentenceSettings.parse(settings, "model")
        self._source = folder_or_name(self.settings.pretrained)

    @property
    def title(self) -> str:
        """The name in tables: "Sentence encoder", with the pretrained model's name in brackets."""
        return f"{self.label} ({Path(self.settings.pretrained).name})"

    def origin(self) -> str:
        """Return a hash of the pretrained model's files, or else its hub commit."""
        if (folder := Path(self._source)).is_dir():  # its pooling is set in a subfolder
            return fingerprint(list(map(file_sha256, files_in(folder))))
        return self._folder().name  # snapshots/COMMIT

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Encode each mention's string, without its sentence, with sentence-transformers."""
        strings = sorted({mention.text for mention in mentions}, key=lambda s: (len(s), s))
        encoder, vectors = self._encoder.to(self.device_name), dict[str, Vectors]()
        for start in progress(range(0, len(strings), _STRINGS_AT_ONCE), "Embedding", "blocks"):
            some = strings[start : start + _STRINGS_AT_ONCE]
            found = encoder.encode(
                some, prompt=self.settings.prompt, batch_size=_BATCH, show_progress_bar=False
            )
            vectors.update(zip(some, found, strict=True))
        rows = np.array([vectors[mention.text] for mention in mentions], dtype=np.float32)
        return rows.reshape(len(mentions), encoder.get_embedding_dimension())

    def save_state(self, folder: Path) -> None:
        """Copy the sentence-transformers model into the model folder."""
        with silence_transformers():
            self._encoder.save(str(folder / "encoder"), create_model_card=False)

    def load_state(self, folder: Path) -> None:
        """Switch to the copy of the encoder in the model folder, which loads on first use."""
        self._source = str(folder.absolute() / "encoder")

    def _folder(self) -> Path:
        """Return the local folder with the model's files, downloading them if not cached."""
        return folder_of(self._source, "model.pretrained", with_modules=True)

    @cached_property
    def _encoder(self) -> Any:
        """The `SentenceTransformer`, loaded on first use.

        Raises `UserError` if it cannot be opened, or compares vectors by anything but cosine.
        """
        from sentence_transformers import SentenceTransformer

        try:
            with silence_transformers():
                encoder = SentenceTransformer(
                    str(self._folder()),
                    device="cpu",
                    local_files_only=True,
                    trust_remote_code=False,
                )
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not open {self._source} ({str(error).strip().splitlines()[0]}). Set "
                "model.pretrained to the Hugging Face name or the folder of a sentence encoder."
            ) from None
        is_normalised = type(encoder[-1]).__name__ == "Normalize"
        if (similarity := encoder.similarity_fn_name) != "cosine" and not (
            similarity == "dot" and is_normalised
        ):
            raise UserError(
                f"{self._source} compares by {similarity}, and medsyn only by cosine. Choose "
                "another model.pretrained."
            )
        return encoder
