# @package _global_
# The hybrid, with example rankings. The notes are synthetic, so figures say nothing about quality.
defaults:
  - override /model: hybrid
  - override /data: demo

model:
  backbone: null
trainer:
  check_val_every_n_epoch: 10
examples: 12
