# Needs medsyn's `tensorboard` extra. Any Lightning logger that takes a `save_dir` goes here likewise.
lightning:
  tensorboard:
    _target_: pytorch_lightning.loggers.TensorBoardLogger
    _partial_: true
    name: tensorboard
    default_hp_metric: false
