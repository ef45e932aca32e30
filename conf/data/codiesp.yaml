# CodiEsp's Spanish clinical cases (Miranda-Escalada et al. 2020), as JSONL: see docs/data.md.
defaults:
  - files
  - _self_

root: null
folder: codiesp  # used if data.root holds it
notes:
  - ${data.root}/train.jsonl.gz
  - ${data.root}/unlabelled.jsonl.gz
tune: ${data.root}/dev.jsonl.gz
