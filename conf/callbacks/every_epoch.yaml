# Keeps a checkpoint of each epoch, beside the curves in OUT/training/*/logs.
every_epoch:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  save_top_k: -1
