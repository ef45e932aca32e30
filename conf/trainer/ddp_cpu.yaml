# Two processes on the CPU: the code path of several GPUs, on any machine.
defaults:
  - cpu

devices: 2
