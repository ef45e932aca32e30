# @package _global_
# The paper's second ablation. It shares the plain ELMo's training.
defaults:
  - /model/elmo@model
  - _self_

with_sentence: false
