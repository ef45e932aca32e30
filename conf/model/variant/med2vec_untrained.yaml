# @package _global_
# A control with random weights.
defaults:
  - /model/med2vec@model
  - _self_

model:
  epochs: 0
