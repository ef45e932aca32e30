# The values here are the paper's (preset=original). The default preset overrides some of them.
defaults:
  - _self_
  - optional /preset/elmo@_here_: ${preset}

_target_: medsyn.models.elmo.module.Elmo

# An options.json and a weights.hdf5 to start from. Their sizes replace those below.
options: null
weights: null

# Word encoder
inputs: characters  # or words: a table in place of the convolutions
lowercase: false  # true reads A to Z as a to z, and predicts words without their case
character_dim: 16
max_characters: 50  # bytes a word, with its two markers
filters: [[1, 32], [2, 32], [3, 64], [4, 128], [5, 256], [6, 512], [7, 1024]]  # [width, count]
num_highways: 2
warm_start: null  # not in the paper: a `mimick` to train first, or its folder, to start the encoder from
warm_rate: 0.01  # a warm encoder's learning rate, as a share of the others'

# LSTMs
num_layers: 2
cell_dim: 4096
projection_dim: 512
cell_clip: 3.0
projection_clip: 3.0
skip_connections: true
dropout: 0.1

# Softmax. A word outside its vocabulary is <UNK> as a target, and still spelled out as an input.
min_count: 3
max_vocabulary: null
negatives: 8192
frequency_prior: false  # true starts the softmax's bias at the log of each word's frequency

# Training
epochs: 10  # 0 leaves the weights untrained
max_steps: -1  # stops sooner than `epochs`; -1 is no limit
# Embedding on the CPU takes four times as many, since it keeps far less of each.
batch_tokens: 7680  # padding included; the reference has 128 rows of 20 on each of 3 GPUs
optimizer: adagrad  # or adam
learning_rate: 0.2
schedule: constant  # or linear: a short warm-up, then down to zero
warmup: 0.02  # its share of the steps
loss_scale: 20.0  # the reference multiplies its loss by the unroll length
max_gradient_norm: 10.0
bfloat16: false  # true trains in mixed precision on a processor that has instructions for it
