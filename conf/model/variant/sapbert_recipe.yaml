# @package _global_
# Fine-tuning with the loss, mining, batch and rate of SapBERT (Liu et al. 2021).
defaults:
  - /model/contrastive@model
  - _self_

model:
  loss: multi_similarity
  dropout: 0.1
  batch_pairs: 256
  learning_rate: 0.00002
  embedding_rate: 1
  epochs: 1
