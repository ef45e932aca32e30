# @package _global_
# What `make demo` runs. The notes are synthetic, so its figures say nothing about quality.
defaults:
  - override /model: elmo
  - override /data: demo

model:
  epochs: 6
examples: 12
