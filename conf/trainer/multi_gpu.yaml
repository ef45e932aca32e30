defaults:
  - gpu

devices: 4
