"""All that a model of one's own imports. These names keep working in later releases."""

from medsyn.data.corpus.loader import Loader, TrainingData
from medsyn.data.corpus.prepared import Corpus
from medsyn.models.contract import check_model
from medsyn.models.interface import Model, Scorer, SelfTrainingModel, View
from medsyn.models.neural import NeuralModel, NeuralSettings
from medsyn.models.vectors import VectorModel
from medsyn.support.settings import Settings

__all__ = [
    "Corpus",
    "Loader",
    "Model",
    "NeuralModel",
    "NeuralSettings",
    "Scorer",
    "SelfTrainingModel",
    "Settings",
    "TrainingData",
    "VectorModel",
    "View",
    "check_model",
]
