_target_: medsyn.jobs.tracking.wandb_logger
project: medsyn
entity: null
group: null
offline: false
