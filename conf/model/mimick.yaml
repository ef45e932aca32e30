# ELMo's word encoder alone, trained to copy Word2vec. It is the warm start of ELMo's laptop preset.
defaults:
  - word2vec@word2vec  # its settings, or the folder of a trained one
  - _self_

_target_: medsyn.models.elmo.mimick.Mimick

word2vec:
  dim: ${..projection_dim}
  lowercase: ${..lowercase}
  max_tokens: ${oc.select:teacher_tokens,12000000}

# As in elmo.yaml
lowercase: true
character_dim: 16
max_characters: 50
filters: [[1, 32], [2, 96], [3, 256], [4, 320], [5, 320]]
num_highways: 1
projection_dim: 128

max_vocabulary: 8000  # the commonest words are copied
epochs: 6  # 0 leaves the weights untrained
max_steps: 1800  # stops sooner than `epochs`; -1 is no limit
batch_words: 256
optimizer: adam
learning_rate: 0.003
schedule: linear
warmup: 0.02  # its share of the steps
max_gradient_norm: null
bfloat16: true  # trains in mixed precision on a processor that has instructions for it
