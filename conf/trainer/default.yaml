# Arguments of Lightning's Trainer. Add any other with +trainer.NAME=VALUE.
accelerator: auto
devices: 1  # on each node
num_nodes: 1
strategy: auto  # DDP, where there are several devices
precision: 32-true  # on a processor, a model's own `bfloat16` comes first
accumulate_grad_batches: 1  # an optimiser step takes this many batches from each device
# These two cap model.epochs and model.max_steps, for every neural model of a run or sweep.
max_epochs: null
max_steps: -1
max_time: null  # "DD:HH:MM:SS"
val_check_interval: 1.0  # the share of an epoch between two scorings of the tuning split
limit_val_batches: 50  # for the loss only: ranking always uses the whole split
num_sanity_val_steps: 0
log_every_n_steps: 10
enable_progress_bar: true
enable_model_summary: false
