# Needs launcher=slurm, or torchrun on each node.
defaults:
  - multi_gpu

num_nodes: 2
