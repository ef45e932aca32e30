# @package _global_
# A control with random weights.
defaults:
  - /model/elmo@model
  - _self_

model:
  epochs: 0
