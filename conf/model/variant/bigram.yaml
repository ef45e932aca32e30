# @package _global_
# Character bigrams.
defaults:
  - /model/ngram@model
  - _self_

model:
  n: 2
