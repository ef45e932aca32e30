_target_: medsyn.jobs.wandb_tracking.WandbTracker
project: medsyn
entity: null
group: null  # null draws a name for each `out`
offline: false
