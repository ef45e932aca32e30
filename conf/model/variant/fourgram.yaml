# @package _global_
# Character four-grams.
defaults:
  - /model/ngram@model
  - _self_

model:
  n: 4
