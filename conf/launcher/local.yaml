# @package _global_
# Each job in a process of its own, on this machine. Logs are in OUT/.submitit.
defaults:
  - override /hydra/launcher: submitit_local

jobs: 2  # how many run at once
hydra:
  mode: MULTIRUN
  launcher:
    timeout_min: 525600  # submitit needs a limit
