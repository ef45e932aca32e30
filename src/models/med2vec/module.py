"""Med2vec as a LightningModule. It ranks a mention by its note's codes, whatever its words."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from medsyn.data.corpus.loader import TrainingData
from medsyn.data.records import Admission, Mention, Note
from medsyn.models.common.codes import known_rows, pool_rows
from medsyn.models.interface import View
from medsyn.models.med2vec.admission_batches import AdmissionBatch, AdmissionLoader
from medsyn.models.med2vec.network import Med2vecNetwork
from medsyn.models.neural import NeuralModel, NeuralSettings, Vocabularies
from medsyn.models.vectors import Vectors
from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

_VISIT_LAYER = 1
_NOTES_AT_ONCE = 1024


class Med2vecSettings(NeuralSettings):
    """The keys of conf/model/med2vec.yaml."""

    code_dim: PositiveInt
    visit_dim: PositiveInt
    window: PositiveInt
    demographics: bool
    group_labels: Literal["icd9", "icd10"] | None
    l2: NonNegativeFloat
    batch_admissions: int = Field(ge=2)


class Med2vec(NeuralModel):
    """Learns code and visit vectors from codes that co-occur in a visit or in nearby visits."""

    name = "med2vec"
    label = "Med2vec"
    reads_codes = True
    settings: Med2vecSettings
    moves_batches = False  # they hold little but codes
    training_settings = NeuralModel.training_settings | {"window", "l2", "batch_admissions"}

    def __init__(self, **settings: object) -> None:
        """Parse the settings. The network is created later, by `build`."""
        super().__init__()
        self.settings = Med2vecSettings.parse(settings, "model")

    @property
    def views(self) -> Sequence[View]:
        """Layer 0 (the code vectors) under each pooling, and layer 1 (the visit vector)."""
        return [View(0, "avg"), View(0, "max"), View(_VISIT_LAYER, "avg")]

    @property
    def codes(self) -> list[str]:
        """The clinical codes that the model has vectors for, in sorted order."""
        return self.vocabularies["codes"]

    def code_vectors(self, codes: Sequence[str]) -> Vectors:
        """Return the learned vector of each clinical code.

        Args:
            codes: Codes from `codes`, exactly as the training data wrote them.

        Returns:
            Non-negative vectors, (codes, code_dim).

        Raises:
            KeyError: If a code is unknown.
        """
        rows = [self._code_rows[code] for code in codes]
        return self.network.code_vectors()[rows].numpy(force=True)

    def check_fit_for(self, data: TrainingData) -> None:
        """Raise `UserError` if no admission has a code that this trained model knows."""
        if _codes_in(data).isdisjoint(self.codes):
            raise UserError(
                "No admission has a code that the model in start_from knows. Spell the codes as "
                "its were, or train a new model."
            )

    def prepare(self, data: TrainingData) -> None:
        """Build the network for the codes in the training admissions, which must have some."""
        codes = _codes_in(data)
        if not codes:
            raise UserError(
                "Med2vec trains on admissions' codes, and there are none. Give the notes in "
                "data.notes `codes`, or set data.admissions to MIMIC-III's tables."
            )
        if all(len(history) == 1 for history in data.histories):
            log.warning("No patient has two admissions: only layer 0 of Med2vec will learn.")
        self.build({"codes": sorted(codes), "labels": sorted(set(map(self._label_of, codes)))})

    def build(self, vocabularies: Vocabularies) -> None:
        """Map each code to its input row and its label's row, and create the network."""
        super().build(vocabularies)
        self._code_rows = {code: row for row, code in enumerate(vocabularies["codes"])}
        label_rows = {label: row for row, label in enumerate(vocabularies["labels"])}
        self._label_rows = {code: label_rows[self._label_of(code)] for code in self._code_rows}
        self.network = Med2vecNetwork(
            len(self._code_rows),
            len(label_rows),
            self.settings.code_dim,
            self.settings.visit_dim,
            demographics=3 if self.settings.demographics else 0,
        )

    def loader(self, data: TrainingData, seed: int) -> AdmissionLoader:
        """Return a loader of batches of the patients' admissions."""
        return AdmissionLoader(data.histories, self.settings.batch_admissions, seed)

    def loss(self, batch: AdmissionBatch) -> Tensor:
        """Return the sum of the visit loss, the code loss and an L2 penalty on the code weights."""
        network, admissions = self.network, batch.admissions
        codes = self._multi_hot(admissions, self._code_rows, len(self.codes))
        labels = self._multi_hot(admissions, self._label_rows, network.output.out_features)
        visits = network(codes, self._demographics(admissions))
        return (
            network.visit_loss(visits, labels, batch.patients.to(self.device), self.settings.window)
            + network.code_loss(codes)
            + self.settings.l2 * network.code_weight.square().sum()
        )

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Embed each mention by its note's codes: pooled at layer 0, as a visit vector at layer 1.

        A note with no known code gets zeros.
        """
        # Once for each distinct input, so that equal ones tie exactly.
        inputs = {self._input_of(mention.note): mention.note for mention in mentions}
        notes = [inputs[key] for key in sorted(inputs)]
        with self.inference():
            if view.layer == _VISIT_LAYER:
                vectors = self._visit_vectors(notes)
            else:
                bags = known_rows([note.codes for note in notes], self._code_rows)
                vectors = pool_rows(self.network.code_vectors(), bags, view.pooling)
        rows = {key: row for row, key in enumerate(sorted(inputs))}
        order = [rows[self._input_of(mention.note)] for mention in mentions]
        return np.asarray(vectors[order].numpy(force=True), dtype=np.float32)

    def _visit_vectors(self, notes: Sequence[Note]) -> Tensor:
        """Return each note's visit vector, or zeros if it has no known code."""
        vectors = torch.zeros(len(notes), self.settings.visit_dim, device=self.device)
        for start in range(0, len(notes), _NOTES_AT_ONCE):
            chunk = notes[start : start + _NOTES_AT_ONCE]
            codes = self._multi_hot(chunk, self._code_rows, len(self.codes))
            visits = self.network(codes, self._demographics(chunk))
            vectors[start : start + len(chunk)] = visits * codes.any(dim=1, keepdim=True)
        return vectors

    def _input_of(self, note: Note) -> tuple[tuple[int, ...], tuple[float, ...]]:
        """Return what the network reads of a note, as a key: known codes, age and sex."""
        return tuple(known_rows([note.codes], self._code_rows)[0]), self._age_and_sex(note)

    def _label_of(self, code: str) -> str:
        """Return the prediction target for a code: itself or, with `group_labels`, its category.

        A category is the first three characters, or four for ICD-9's E codes.
        """
        if self.settings.group_labels is None:
            return code
        system, colon, plain = code.replace(".", "").upper().rpartition(":")
        if system not in ("", "ICD10"):
            return code
        is_icd9 = self.settings.group_labels == "icd9" and not system
        return system + colon + plain[: 4 if is_icd9 and plain[:1] == "E" else 3]

    def _multi_hot(
        self, visits: Sequence[Admission | Note], rows: dict[str, int], width: int
    ) -> Tensor:
        """Encode each visit's codes as a row of zeros with a 1 in each column that `rows` gives."""
        multi_hot = np.zeros((len(visits), width), dtype=np.float32)
        for row, bag in zip(multi_hot, known_rows([v.codes for v in visits], rows), strict=True):
            row[bag] = 1
        return torch.from_numpy(multi_hot).to(self.device)

    def _demographics(self, visits: Sequence[Admission | Note]) -> Tensor:
        """Return each visit's age and sex as a tensor, without columns if switched off."""
        return torch.tensor([self._age_and_sex(visit) for visit in visits], device=self.device)

    def _age_and_sex(self, visit: Admission | Note) -> tuple[float, ...]:
        """Return (age / 100, is female, is male), or () if demographics are switched off.

        Unknown values are 0.
        """
        if not self.settings.demographics:
            return ()
        sex = (visit.sex or "").upper()
        return (visit.age or 0) / 100, float(sex in ("F", "FEMALE")), float(sex in ("M", "MALE"))


def _codes_in(data: TrainingData) -> set[str]:
    """Return every code that occurs in the training admissions."""
    return {code for history in data.histories for item in history for code in item.codes}
