# What the studies in experiment/ share: a sweep over model, layer and pooling, then its report.
hydra:
  mode: MULTIRUN
  callbacks:
    report:
      _target_: medsyn.jobs.sweep.SweepReport
