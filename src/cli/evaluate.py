"""`medsyn evaluate`: rank an evaluation split with a saved model, or one that needs no training."""

from medsyn.jobs.evaluation import EVALUATE

main = EVALUATE.main
