# On a few thousand admissions, the reference's optimiser hardly moves the weights.
code_dim: 64
visit_dim: 64
l2: 0.00001
epochs: 30
max_steps: 1000
optimizer: adam
learning_rate: 0.01
