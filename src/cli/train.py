"""`medsyn train`: train a model, save it, and score it on the tuning split."""

from medsyn.training.job import TRAIN

main = TRAIN.main
