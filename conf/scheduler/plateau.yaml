_target_: torch.optim.lr_scheduler.ReduceLROnPlateau
mode: max
factor: 0.5
patience: 1
# For Lightning, which otherwise calls a scheduler at each step.
interval: epoch
monitor: tune/mrr
