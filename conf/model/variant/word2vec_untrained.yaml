# @package _global_
# A control with random weights.
defaults:
  - /model/word2vec@model
  - _self_

model:
  epochs: 0
