# @package model
# The paper's ELMo, with 93.6M parameters below the softmax.
cell_dim: 4096
projection_dim: 512
num_highways: 2
