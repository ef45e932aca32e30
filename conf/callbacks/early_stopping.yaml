early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: tune/mrr
  mode: max
  patience: 3  # validations
  check_on_train_epoch_end: false
