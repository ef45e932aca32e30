# @package _global_
# The paper stops this one model early.
defaults:
  - /model/context2vec_med2vec@model
  - _self_

model:
  epochs: 6
