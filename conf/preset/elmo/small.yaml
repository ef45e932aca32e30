# The size of the published small ELMo, 13.6M parameters, trained like the original.
cell_dim: 1024
projection_dim: 128
num_highways: 1
