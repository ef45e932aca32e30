# @package _global_
# A control with random word vectors. It keeps the backbone, the counts and the definitions.
defaults:
  - /model/hybrid@model
  - _self_

model:
  epochs: 0
