_target_: halves.Halves  # halves.py lies in the folder that --config-dir names

dim: 64
buckets: 8192
batch_sentences: 128

epochs: 2
max_steps: -1
optimizer: adam
learning_rate: 0.03
schedule: linear
max_gradient_norm: null
