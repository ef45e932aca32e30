learning_rate:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
  logging_interval: step
