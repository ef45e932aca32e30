# @package _global_
# A sentence encoder on the mention's string alone. Its own output is layer 6, avg.
defaults:
  - /model/bert@model
  - _self_

model:
  pretrained: sentence-transformers/all-MiniLM-L6-v2
  pieces: all
with_sentence: false
