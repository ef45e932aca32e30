defaults:
  - job
  - model: elmo
  - preset: laptop  # below `model`, which names it: Hydra resolves this list from the end
  - data: demo
  - trainer: default
  - logger: csv
  - _self_
  - experiment: null

seed: 0
checkpoint_minutes: 2  # how often last.ckpt is written, which a rerun resumes from

hydra:
  job:
    name: train
  help:
    header: "medsyn train: train a model, save it to OUT/model, and score it on the tuning split."
