_target_: medsyn.models.hybrid.module.Hybrid

# A Hugging Face name or a folder. It is copied into the model. null learns from the notes alone.
backbone: ${oc.select:backbone,sentence-transformers/all-MiniLM-L6-v2}

dim: 128
buckets: 65536  # rows that the character n-grams are hashed into
max_tokens: 10000000  # of distinct sentences; a larger corpus is sampled
window: 5
gloss_weight: 0.3  # of pairs such as "dyspnea (shortness of breath)", beside neighbouring words

epochs: 20  # 0 leaves the weights untrained
max_steps: 800  # stops sooner than `epochs`; -1 is no limit
batch_pairs: 2048
optimizer: adam
learning_rate: 0.03
schedule: linear
max_gradient_norm: null

# How a match is scored: see docs/hybrid.md. A weight of 0 drops that term from the sum.
expand_abbreviations: true
weights:
  learned: 0.38
  backbone: 0.32
  alignment: 0.3
  contrast: 0.07
  hubness: 0.5
  topic: 0.4
  same_note: 0.16
  glossed: 0.16
  listed: 0.07
