# @package _global_
defaults:
  - default@trainer

trainer:
  accelerator: cuda
  precision: bf16-mixed  # 16-mixed on GPUs from before Ampere
gpus: ${trainer.devices}  # what a launcher asks for on each node
