# @package _global_
# The paper's first ablation: word inputs in place of characters.
defaults:
  - /model/elmo@model
  - _self_

model:
  inputs: words
