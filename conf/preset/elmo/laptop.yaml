# For a CPU. max_steps bounds the training time, however large the corpus.
lowercase: true
filters: [[1, 16], [2, 32], [3, 64], [4, 64], [5, 80]]
num_highways: 1
cell_dim: 256
projection_dim: 128
max_vocabulary: 30000
negatives: 1024
epochs: 4
max_steps: 3200
batch_tokens: 1024
optimizer: adam
learning_rate: 0.004
schedule: linear
loss_scale: 1.0
max_gradient_norm: 1.0
