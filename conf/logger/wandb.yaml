_target_: medsyn.jobs.wandb_tracking.WandbTracker
project: medsyn
entity: null
group: null  # null names each `out` by when it was first used
offline: false
public_data: false  # true also sends the report, which quotes the mentions: never for patients' notes
