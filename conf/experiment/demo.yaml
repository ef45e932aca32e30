# @package _global_
# What `make demo` runs. The notes are synthetic, so its figures say nothing about quality.
defaults:
  - override /model: elmo
  - override /data: demo

model:
  filters: [[2, 16], [3, 32], [4, 32]]
  cell_dim: 64
  projection_dim: 48
  epochs: 5
  batch_tokens: 512
  learning_rate: 0.01
examples: 12
