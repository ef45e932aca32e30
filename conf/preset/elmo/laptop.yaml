# For a CPU. max_steps bounds the training time, however large the corpus.
defaults:
  - /model/mimick@warm_start
  - _self_

# The word encoder gets most of the budget: a narrower one cannot hold what words mean.
lowercase: true
filters: [[1, 32], [2, 96], [3, 256], [4, 320], [5, 320]]
num_highways: 1
cell_dim: 256
projection_dim: 128
warm_start:
  lowercase: ${..lowercase}
  character_dim: ${..character_dim}
  max_characters: ${..max_characters}
  filters: ${..filters}
  num_highways: ${..num_highways}
  projection_dim: ${..projection_dim}
  bfloat16: ${..bfloat16}

max_vocabulary: 30000
negatives: 1024
frequency_prior: true
epochs: 4
max_steps: 1500
batch_tokens: 1024
optimizer: adam
learning_rate: 0.004
schedule: linear
loss_scale: 1.0
max_gradient_norm: 1.0
bfloat16: true
