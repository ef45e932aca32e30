# @package _global_
# An Optuna search for the settings with the highest tuning MRR. Needs medsyn's `optuna` extra.
# Give the space as overrides: 'model.dropout=interval(0,0.3)' 'model.num_layers=choice(1,2)'.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 2  # proposed at once, which a launcher then runs side by side
    max_failure_rate: 1.0  # a trial that diverges does not end the search
    sampler:
      seed: 0  # so that a rerun proposes the same trials, and reuses their trainings
