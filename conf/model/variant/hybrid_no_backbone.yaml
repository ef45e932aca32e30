# @package _global_
# The hybrid from the notes alone.
defaults:
  - /model/hybrid@model
  - _self_

model:
  backbone: null
