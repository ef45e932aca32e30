defaults:
  - job
  - model: null  # one that needs no training, in place of a checkpoint
  - preset: laptop  # below `model`, which names it: Hydra resolves this list from the end
  - data: demo
  - logger: csv
  - launcher: null
  - _self_

checkpoint: null  # a model folder, or a .ckpt file
split: tune  # or test

hydra:
  job:
    name: evaluate
  help:
    header: "medsyn evaluate: rank a split, and write OUT/metrics.json and OUT/rankings.jsonl."
