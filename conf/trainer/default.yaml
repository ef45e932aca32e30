# Arguments of Lightning's Trainer. Add any other with +trainer.NAME=VALUE.
accelerator: auto
devices: 1
precision: 32-true
max_epochs: ${oc.select:model.epochs,null}
max_steps: ${oc.select:model.max_steps,-1}
max_time: null  # "DD:HH:MM:SS"
val_check_interval: 1.0  # the share of an epoch between two scorings of the tuning split
limit_val_batches: 50  # for perplexity only: ranking always uses the whole split
num_sanity_val_steps: 0
log_every_n_steps: 10
enable_progress_bar: true
enable_model_summary: false
