# @package _global_
# What `make demo` trains. The notes are synthetic, so its figures say nothing about quality.
defaults:
  - override /model: hybrid
  - override /data: demo

model:
  backbone: null
trainer:
  check_val_every_n_epoch: 10
examples: 12
